"""Prints a scheduled kernel as C.

Variables are reused as their values die, so that even an unoptimised build has a small frame.
"""

from collections.abc import Iterator

from ...ir import INDEX, Address, Block, Buffer, Call, Kernel, Loop, Node, Predicate, Scalar, Type
from ...ir.names import NumberPool, letter
from ...ir.operations import PAIRS
from ...passes.liveness import Liveness
from ...targets import Target
from ...targets.model import Wrapper
from ..head import head
from ..link import Unit
from ..render import render
from .frame import frame_alignment
from .labels import Labels
from .overlaps import stores_may_straddle
from .printed import Printed, plus

# The bounds on a frame have room to spare.
_COPIES = 4  # of each variable, which a compiler may spill
_HELPER_BYTES = 16  # for each use of a helper of words.h in an unoptimised build
_FIXED_BYTES = 512


def prototype(symbol: str, kernel: Kernel) -> str:
    params = []
    for param in kernel.params:
        if isinstance(param, Buffer):
            params.append(f"{'const void' if param.role == 'in' else 'void'} *{param.name}_")
        else:
            params.append(f"{'size_t' if param.type == INDEX else 'uint64_t'} {param.name}_")
    returns = "void" if kernel.result is None else "int"
    return f"{returns} {symbol}({', '.join(params) or 'void'})"


def _c_type(kind: Type, target: Target) -> str:
    if not kind.is_vector:
        return "uint64_t"
    if target.dialect is None or kind not in target.dialect.types:
        raise ValueError(f"{target.name} has no C type for {kind.name}")
    return target.dialect.types[kind]


def print_c(unit: Unit) -> Printed:
    kernel, target = unit.kernel, unit.target
    variables = _Variables(kernel)
    writer = _BodyWriter(unit, variables)
    body = list(writer.block(kernel.body, "    "))
    scratch = [buffer for buffer in kernel.locals if buffer.role == "scratch"]
    counts = variables.pool.counts
    text = render(
        "kernel.c.j2",
        head=head(unit, assembly=False),
        unit=unit,
        prototype=prototype(unit.symbol, kernel),
        callees=[prototype(callee.symbol, callee.kernel) for callee in unit.callees.values()],
        buffers=[p for p in kernel.params if isinstance(p, Buffer) and p.id in writer.buffers],
        unused=[p for p in kernel.params if not variables.live.uses[p.id]],
        scratch=scratch,
        alignment=frame_alignment(target),
        constants=sorted(writer.constants),
        straddles=stores_may_straddle(kernel),
        wrappers=list(writer.wrappers),
        variables=[
            (_c_type(kind, target), [f"{letter(kind)}{i}" for i in range(count)])
            for kind, count in counts.items()
        ],
        body=body,
        result=None if kernel.result is None else variables.names[kernel.result],
    )
    frame = sum(buffer.size or 0 for buffer in scratch) + _FIXED_BYTES
    frame += _COPIES * sum(kind.size * count for kind, count in counts.items())
    if target.dialect and not target.dialect.wrapping:  # it is never built unoptimised
        return Printed("c", text, frame, frame)
    helpers = sum(line.count("OPAQUE") + line.count("STORE(") for line in body)
    return Printed("c", text, frame, frame + writer.temporaries + _HELPER_BYTES * helpers)


class _Variables:
    """This names the values, and gives a dead value's C variable to a later one."""

    def __init__(self, kernel: Kernel) -> None:
        self.types, self.live, self.pool = kernel.types(), Liveness(kernel), NumberPool()
        self.names = {param.id: f"(uint64_t){param.name}_" for param in kernel.params}
        self.now = 0  # on the clock of Liveness
        self._deaths: dict[int, list[int]] = {}

    def define(self, value: int, until: int = 0) -> str:
        kind, uses = self.types[value], self.live.uses[value]
        last = max(until, self.now + 1, uses[-1] if uses else 0)
        self._deaths.setdefault(last, []).append(value)
        self.names[value] = f"{letter(kind)}{self.pool.take(value, kind)}"
        return self.names[value]

    def release_dead(self) -> None:
        self.pool.release(self._deaths.pop(self.now, ()))


class _BodyWriter:
    """The writer spells each statement, and notes what the file must declare for it."""

    def __init__(self, unit: Unit, variables: _Variables) -> None:
        self.unit, self.variables, self.names = unit, variables, variables.names
        self.constants: list[str] = []
        self.buffers: set[int] = set()
        self.wrappers: dict[Wrapper, None] = {}
        self.temporaries = 0  # bytes, in an unoptimised build
        self._labels = Labels()
        self._steps = {""}
        self._templates: dict[object, tuple[str, int]] = {}
        self._extra = "NULL"  # where the first operation of a pair wants its result

    def _operand(self, operand: Address | int) -> str:
        if isinstance(operand, int):
            return self.names[operand]
        self.buffers.add(operand.buffer.id)
        base = self.unit.tables.get(operand.buffer.name, f"{operand.buffer.name}_p")
        if operand.index_id is None:
            return base + plus(operand.offset)
        return f"{base} + (size_t)({self.names[operand.index_id]}{plus(operand.offset)})"

    def _constant(self, node: Node) -> None:
        value = node.imm[0]
        if not node.type.is_vector:
            self.names[node.id] = f"UINT64_C({value if value < 2**20 else hex(value)})"
            return
        name = self.names[node.id] = f"c{self._labels.constant(value)}"
        parts = ", ".join(f"(long long){word:#x}ull" for word in node.type.words(value))
        c_type = _c_type(node.type, self.unit.target)
        self.constants.append(f"static const {c_type} {name} = {{{parts}}};")

    def block(self, block: Block, indent: str) -> Iterator[str]:
        for statement in block:
            self.variables.now += 1
            if statement.step not in self._steps:
                self._steps.add(statement.step)
                yield f"{indent}/* {statement.step} */"
            if isinstance(statement, Loop):
                yield from self._loop(statement, indent)
            elif isinstance(statement, Call):
                yield indent + self._call(statement)
            elif statement.op == "const":
                self._constant(statement)
            elif statement.op in PAIRS:
                self._extra = "&" + self.variables.define(statement.id)
            else:
                yield indent + self._node(statement)
            self.variables.release_dead()

    def _call(self, call: Call) -> str:
        args = []
        for param, arg in zip(call.callee.params, call.args, strict=True):
            is_count = isinstance(param, Scalar) and param.type == INDEX
            args.append(f"(size_t){self._operand(arg)}" if is_count else self._operand(arg))
        text = f"{self.unit.callees[call.callee.name].symbol}({', '.join(args)});"
        if call.result is None:
            return text
        return f"{self.variables.define(call.result)} = (uint64_t){text}"

    def _condition(self, loop: Loop) -> str:
        assert loop.predicate is not None
        signed = loop.predicate in (Predicate.NEGATIVE, Predicate.NONNEGATIVE)
        return f"{'(int64_t)' if signed else ''}{self.names[loop.tested]} {loop.predicate.value}"

    def _template(self, node: Node, first: Type | None) -> tuple[str, int]:
        """Returns an operation's text, and the stack that each use takes if not optimised."""
        target, operand = self.unit.target, first or node.type
        instruction = target.instruction(node, first)
        assert instruction is not None
        if not (target.dialect and target.dialect.wrapping):
            return instruction.c, 0
        types = _c_type(node.type, target), _c_type(operand, target)
        wrapper, slots = target.dialect.wrapping(instruction.c, *types)
        if wrapper:
            self.wrappers[wrapper] = None
        return instruction.c, slots * max(node.type.size, operand.size)

    def _node(self, node: Node) -> str:
        operand = self.variables.types[node.args[0]] if node.args else None
        key = node.op, node.type, operand, node.imm, node.address and node.address.size
        if key not in self._templates:
            self._templates[key] = self._template(node, operand)
        template, temporaries = self._templates[key]
        self.temporaries += temporaries
        text = template.format(
            *map(self.names.__getitem__, node.args),
            a=node.address and self._operand(node.address),
            n=node.imm[-1] if node.imm else None,
            h=self._extra,
        )
        self._extra = "NULL"
        if node.id in self.unit.kernel.revealed:
            text = f"REVEALED({text})"
        is_unused_half = node.op in PAIRS.values() and not self.variables.live.uses[node.id]
        if node.op == "store" or is_unused_half:
            return text + ";"
        self.variables.release_dead()
        return f"{self.variables.define(node.id)} = {text};"

    def _loop(self, loop: Loop, indent: str) -> Iterator[str]:
        end = self.variables.live.loops[loop.counter].end
        for variable in loop.variables:
            name = self.variables.define(variable.id, end)
            yield f"{indent}{name} = {self.names[variable.first]};"
        if loop.is_branch:
            yield f"{indent}if ({self._condition(loop)}) {{"
        else:
            i = self.variables.define(loop.counter, end)
            test = f"{i} < {self.names[loop.stop]}"
            if loop.predicate:
                test += f" && {self._condition(loop)}"
            yield f"{indent}for ({i} = 0; {test}; {i} += {loop.stride}) {{"
        self.variables.release_dead()
        yield from self.block(loop.body, indent + "    ")
        self.variables.now += 1
        changed = [variable for variable in loop.variables if variable.next != variable.id]
        ids = {variable.id for variable in changed}
        following = {variable.id: self.names[variable.next] for variable in changed}
        for number, variable in enumerate(c for c in changed if c.next in ids):
            following[variable.id] = f"old{number}"
            c_type = _c_type(variable.type, self.unit.target)
            yield f"{indent}    {c_type} old{number} = {self.names[variable.next]};"
        for variable in changed:
            yield f"{indent}    {self.names[variable.id]} = {following[variable.id]};"
        yield indent + "}"
