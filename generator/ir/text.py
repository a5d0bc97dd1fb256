"""A kernel as text, one statement a line.

A name is used again once its value is dead, and a constant is named for its value. So one more
operation renames few others, and a diff stays local.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from zlib import crc32

from .names import NumberPool, letter
from .program import (
    INDEX,
    Address,
    Block,
    Buffer,
    Call,
    Kernel,
    Loop,
    Node,
    Scalar,
    Statement,
    Type,
)


def to_text(kernel: Kernel) -> str:
    return "\n".join(_Printer().kernel(kernel)) + "\n"


def _declaration(item: Buffer | Scalar) -> str:
    if isinstance(item, Scalar):
        return f"{item.type.name} {item.name}"
    size = "" if item.size is None else item.size
    alias = "" if item.group == item.name else f" alias {item.group}"
    return f"{item.role} {item.name}[{size}]{alias}{' of indexes' if item.has_indexes else ''}"


def _reads(statement: Statement) -> Iterable[int]:
    """A loop needs its variables, and all that its body reads, until it ends."""
    if not isinstance(statement, Loop):
        return statement.reads
    values = [value for variable in statement.variables for value in (variable.id, variable.next)]
    return [*statement.reads, *values, *(value for s in statement.body for value in _reads(s))]


class _Printer:
    def __init__(self) -> None:
        self.names: dict[int, str] = {}
        self.name = self.names.__getitem__
        self.pool = NumberPool()
        self.counts: Counter[str] = Counter()  # of the constants that hash to each name

    def define(self, value: int, kind: Type) -> str:
        self.names[value] = f"%{letter(kind)}_{self.pool.take(value, kind)}"
        return self.names[value]

    def define_constant(self, node: Node) -> str:
        name = f"%c_{crc32(f'{node.type.name} {node.imm[0]:x}'.encode()) % 2**16:04x}"
        self.counts[name] += 1
        self.names[node.id] = name + "_" * (self.counts[name] - 1)
        return self.names[node.id]

    def operand(self, operand: Address | int) -> str:
        if isinstance(operand, int):
            return self.name(operand)
        index_id = "" if operand.index_id is None else f"{self.name(operand.index_id)} + "
        size = f" : {operand.size}" if operand.size else ""
        return f"{operand.buffer.name}[{index_id}{operand.offset}{size}]"

    def kernel(self, kernel: Kernel) -> Iterator[str]:
        self.names.update({param.id: f"%{param.name}" for param in kernel.params})
        yield f"kernel {kernel.name}({', '.join(map(_declaration, kernel.params))})"
        yield from (f"  {_declaration(local)}" for local in kernel.locals)
        yield from self.block(kernel.body, "  ", [] if kernel.result is None else [kernel.result])
        if kernel.result is not None:
            yield f"  return {self.name(kernel.result)}"

    def block(self, block: Block, indent: str, kept: Iterable[int]) -> Iterator[str]:
        """`kept` are the values that are needed after it."""
        last = {value: i for i, statement in enumerate(block) for value in _reads(statement)}
        last.update(dict.fromkeys((*kept, *self.pool.living), len(block)))
        dying = defaultdict(list)
        for value, i in last.items():
            dying[i].append(value)
        for i, statement in enumerate(block):
            if isinstance(statement, Loop):
                yield from self.loop(statement, indent)
            elif isinstance(statement, Call):
                args = ", ".join(map(self.operand, statement.args))
                text = f"call {statement.callee.name}({args})"
                if statement.result is not None:
                    text = f"{self.define(statement.result, statement.callee.result_type)} = {text}"
                yield indent + text
            else:
                self.pool.release(dying.pop(i, ()))
                yield indent + self.node(statement)
            self.pool.release(dying.pop(i, ()))

    def loop(self, loop: Loop, indent: str) -> Iterator[str]:
        outer = {*self.pool.living, *(variable.id for variable in loop.variables)}
        stop = self.name(loop.stop)
        expected = "" if loop.expected is None else f" expect {float(loop.expected)}"
        if loop.predicate and loop.is_branch:
            yield f"{indent}if {stop} {loop.predicate.value}{expected}"
        else:
            counter = self.define(loop.counter, INDEX)
            yield f"{indent}loop {counter} < {stop} by {loop.stride}{expected}"
        for variable in loop.variables:
            name = self.define(variable.id, variable.type)
            yield f"{indent}  {name} = carry {variable.type.name} {self.name(variable.first)}"
        if loop.predicate and not loop.is_branch:
            yield f"{indent}  while {self.name(loop.tested)} {loop.predicate.value}"
        nexts = [variable.next for variable in loop.variables]
        yield from self.block(loop.body, indent + "  ", nexts)
        for variable in loop.variables:
            yield f"{indent}  next {self.name(variable.id)} {self.name(variable.next)}"
        yield f"{indent}end"
        self.pool.release(self.pool.living.keys() - outer)

    def node(self, node: Node) -> str:
        number, op, kind, args, imm, address, _ = node
        words = [op, kind.name, self.operand(address)] if address else [op, kind.name]
        words += map(self.name, args)
        if imm:
            words += map(hex if op == "const" else str, imm)
        text = " ".join(words)
        if op == "store":
            return text
        name = self.define_constant(node) if op == "const" else self.define(number, kind)
        return f"{name} = {text}"
