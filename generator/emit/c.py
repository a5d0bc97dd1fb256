"""Prints a scheduled kernel as C.

Variables are reused as their values die, so that even an unoptimised build has a small frame.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator

from ..ir import INDEX, Address, Block, Buffer, Call, Kernel, Loop, Node, Predicate, Scalar, Type
from ..ir.names import letter
from ..ir.operations import PAIRS
from ..passes.liveness import Liveness
from .head import head
from .intrinsics import Wrapper, wrap
from .link import Unit
from .names import Names
from .overlaps import stores_may_straddle
from .render import render


def prototype(symbol: str, kernel: Kernel) -> str:
    params = []
    for param in kernel.params:
        if isinstance(param, Buffer):
            params.append(f"{'const ' * (param.role == 'in')}void *{param.name}_")
        else:
            params.append(f"{'size_t' if param.type == INDEX else 'uint64_t'} {param.name}_")
    returns = "void" if kernel.result is None else "int"
    return f"{returns} {symbol}({', '.join(params) or 'void'})"


class CKernel:
    def __init__(self, unit: Unit) -> None:
        self.unit, self.kernel = unit, unit.kernel
        self.types = self.kernel.types()
        self.names = {param.id: f"(uint64_t){param.name}_" for param in self.kernel.params}
        self.constants: list[str] = []
        self._names = Names()
        self.counts: dict[Type, int] = {}
        self._free: defaultdict[Type, list[int]] = defaultdict(list)
        self._number: dict[int, int] = {}
        self._live = Liveness(self.kernel)
        self._deaths: dict[int, list[int]] = {}
        self._now = 0
        self._steps = {""}
        self._used: set[int] = set()
        self._wrappers: dict[Wrapper, None] = {}
        self._forms: dict[object, tuple[str, int]] = {}
        self._temporaries = 0  # bytes, in an unoptimised build
        self._extra = "NULL"  # where the first operation of a pair wants its result
        self.body = list(self._block(self.kernel.body, "    "))

    def text(self) -> str:
        unit, kernel = self.unit, self.kernel
        variables = [
            (self._c_type(kind), [f"{letter(kind)}{i}" for i in range(count)])
            for kind, count in self.counts.items()
        ]
        return render(
            "kernel.c.j2",
            head=head(unit, assembly=False),
            unit=unit,
            prototype=prototype(unit.symbol, kernel),
            callees=[prototype(callee.symbol, callee.kernel) for callee in unit.callees.values()],
            buffers=[p for p in kernel.params if isinstance(p, Buffer) and p.id in self._used],
            unused=[p for p in kernel.params if not self._live.uses[p.id]],
            scratch=[buffer for buffer in kernel.locals if buffer.role == "scratch"],
            constants=sorted(self.constants),
            straddles=stores_may_straddle(kernel),
            wrappers=list(self._wrappers),
            variables=variables,
            body=self.body,
            result=None if kernel.result is None else self.names[kernel.result],
        )

    def frame_bytes(self, optimised: bool) -> int:
        """A bound with room to spare. Unoptimised, each call has its own temporaries."""
        scratch = sum(b.size or 0 for b in self.kernel.locals if b.role == "scratch")
        variables = sum(kind.size * count for kind, count in self.counts.items())
        dialect = self.unit.target.dialect
        if optimised or (dialect and dialect.optimised_only):
            return scratch + 4 * variables + 512
        calls = sum(line.count("OPAQUE") + line.count("STORE(") for line in self.body) * 16
        return scratch + 4 * variables + self._temporaries + calls + 512

    def _c_type(self, kind: Type) -> str:
        dialect = self.unit.target.dialect
        return dialect.types[kind] if dialect and kind.is_vector else "uint64_t"

    def _define(self, value: int, until: int = 0) -> str:
        kind = self.types[value]
        free = self._free[kind]
        if not free:
            free.append(self.counts.get(kind, 0))
            self.counts[kind] = free[0] + 1
        self._number[value] = heapq.heappop(free)
        uses = self._live.uses[value]
        last = max(until, self._now + 1, uses[-1] if uses else 0)
        self._deaths.setdefault(last, []).append(value)
        self.names[value] = f"{letter(kind)}{self._number[value]}"
        return self.names[value]

    def _release(self) -> None:
        for value in self._deaths.pop(self._now, ()):
            heapq.heappush(self._free[self.types[value]], self._number[value])

    def _operand(self, operand: Address | int) -> str:
        if isinstance(operand, int):
            return self.names[operand]
        self._used.add(operand.buffer.id)
        base = self.unit.tables.get(operand.buffer.name, f"{operand.buffer.name}_p")
        if operand.index_id is None:
            return f"{base} + {operand.offset}" if operand.offset else base
        offset = (
            f" {'-' if operand.offset < 0 else '+'} {abs(operand.offset)}" if operand.offset else ""
        )
        return f"{base} + (size_t)({self.names[operand.index_id]}{offset})"

    def _constant(self, node: Node) -> None:
        value = node.imm[0]
        if not node.type.is_vector:
            self.names[node.id] = f"UINT64_C({value if value < 2**20 else hex(value)})"
            return
        name = self.names[node.id] = f"c{self._names.constant(value)}"
        words = ((value >> at) & (2**64 - 1) for at in range(0, node.type.bits, 64))
        parts = ", ".join(f"(long long){word:#x}ull" for word in words)
        self.constants.append(f"static const {self._c_type(node.type)} {name} = {{{parts}}};")

    def _block(self, block: Block, indent: str) -> Iterator[str]:
        for statement in block:
            self._now += 1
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
                self._extra = "&" + self._define(statement.id)
            else:
                yield indent + self._node(statement)
            self._release()

    def _call(self, call: Call) -> str:
        args = []
        for param, arg in zip(call.callee.params, call.args, strict=True):
            is_count = isinstance(param, Scalar) and param.type == INDEX
            args.append(f"(size_t){self._operand(arg)}" if is_count else self._operand(arg))
        text = f"{self.unit.callees[call.callee.name].symbol}({', '.join(args)});"
        return text if call.result is None else f"{self._define(call.result)} = (uint64_t){text}"

    def _condition(self, loop: Loop) -> str:
        assert loop.predicate is not None
        signed = loop.predicate in (Predicate.NEGATIVE, Predicate.NONNEGATIVE)
        return f"{'(int64_t)' if signed else ''}{self.names[loop.tested]} {loop.predicate.value}"

    def _form(self, node: Node, first: Type | None) -> tuple[str, int]:
        """The text of an operation, and the stack that each use takes in an unoptimised build."""
        form, operand = self.unit.target.form(node, first), first or node.type
        assert form is not None
        wrapper, slots = wrap(form.c, self._c_type(node.type), self._c_type(operand))
        if wrapper:
            self._wrappers[wrapper] = None
        return form.c, slots * max(node.type.size, operand.size)

    def _node(self, node: Node) -> str:
        operand = self.types[node.args[0]] if node.args else None
        key = node.op, node.type, operand, node.imm, node.address and node.address.size
        if key not in self._forms:
            self._forms[key] = self._form(node, operand)
        form, temporaries = self._forms[key]
        self._temporaries += temporaries
        text = form.format(
            *map(self.names.__getitem__, node.args),
            a=node.address and self._operand(node.address),
            n=node.imm[-1] if node.imm else None,
            h=self._extra,
        )
        self._extra = "NULL"
        if node.op == "store" or (node.op in PAIRS.values() and not self._live.uses[node.id]):
            return text + ";"
        self._release()
        return f"{self._define(node.id)} = {text};"

    def _loop(self, loop: Loop, indent: str) -> Iterator[str]:
        end = self._live.loops[loop.counter].end
        for variable in loop.variables:
            yield f"{indent}{self._define(variable.id, end)} = {self.names[variable.first]};"
        if loop.is_branch:
            yield f"{indent}if ({self._condition(loop)}) {{"
        else:
            i = self._define(loop.counter, end)
            test = f"{i} < {self.names[loop.stop]}"
            if loop.predicate:
                test += f" && {self._condition(loop)}"
            yield f"{indent}for ({i} = 0; {test}; {i} += {loop.stride}) {{"
        self._release()
        yield from self._block(loop.body, indent + "    ")
        self._now += 1
        changed = [variable for variable in loop.variables if variable.next != variable.id]
        ids = {variable.id for variable in changed}
        following = {variable.id: self.names[variable.next] for variable in changed}
        for number, variable in enumerate(c for c in changed if c.next in ids):
            following[variable.id] = f"old{number}"
            c_type = self._c_type(variable.type)
            yield f"{indent}    {c_type} old{number} = {self.names[variable.next]};"
        for variable in changed:
            yield f"{indent}    {self.names[variable.id]} = {following[variable.id]};"
        yield indent + "}"
