"""A kernel as text, one statement a line. Values are numbered in order of appearance."""

from collections.abc import Iterator

from .program import Address, Block, Buffer, Call, Kernel, Loop, Node, Scalar


def to_text(kernel: Kernel) -> str:
    return "\n".join(_Printer().kernel(kernel)) + "\n"


def _declaration(item: Buffer | Scalar) -> str:
    if isinstance(item, Scalar):
        return f"{item.type.name} {item.name}"
    size = "" if item.size is None else item.size
    alias = "" if item.group == item.name else f" alias {item.group}"
    return f"{item.role} {item.name}[{size}]{alias}"


class _Names(dict[int, str]):
    def __missing__(self, value: int) -> str:
        name = self[value] = f"%{len(self)}"
        return name


class _Printer:
    def __init__(self) -> None:
        self.names = _Names()
        self.name = self.names.__getitem__

    def operand(self, operand: Address | int) -> str:
        if isinstance(operand, int):
            return self.name(operand)
        via = "" if operand.via is None else f"{self.name(operand.via)} + "
        size = f" : {operand.size}" if operand.size else ""
        return f"{operand.buffer.name}[{via}{operand.offset}{size}]"

    def kernel(self, kernel: Kernel) -> Iterator[str]:
        self.names.update({param.id: f"%{param.name}" for param in kernel.params})
        yield f"kernel {kernel.name}({', '.join(map(_declaration, kernel.params))})"
        yield from (f"  {_declaration(local)}" for local in kernel.locals)
        yield from self.block(kernel.body, "  ")
        if kernel.result is not None:
            yield f"  return {self.name(kernel.result)}"

    def block(self, block: Block, indent: str) -> Iterator[str]:
        for statement in block:
            if isinstance(statement, Loop):
                yield from self.loop(statement, indent)
            elif isinstance(statement, Call):
                args = ", ".join(map(self.operand, statement.args))
                yield f"{indent}call {statement.callee.name}({args})"
            else:
                yield indent + self.node(statement)

    def loop(self, loop: Loop, indent: str) -> Iterator[str]:
        yield f"{indent}loop {self.name(loop.counter)} < {self.name(loop.stop)} by {loop.stride}"
        for carry in loop.carries:
            first = self.name(carry.first)
            yield f"{indent}  {self.name(carry.id)} = carry {carry.type.name} {first}"
        yield from self.block(loop.body, indent + "  ")
        for carry in loop.carries:
            yield f"{indent}  next {self.name(carry.id)} {self.name(carry.next)}"
        yield f"{indent}end"

    def node(self, node: Node) -> str:
        number, op, kind, args, imm, address, _ = node
        words = [op, kind.name, self.operand(address)] if address else [op, kind.name]
        words += map(self.name, args)
        if imm:
            words += map(hex if op == "const" else str, imm)
        text = " ".join(words)
        return text if op == "store" else f"{self.names[number]} = {text}"
