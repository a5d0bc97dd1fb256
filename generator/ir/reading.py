"""Reads the text form back. Callees are looked up by name; tables come without their bytes."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import cast

from .program import (
    Address,
    Block,
    Buffer,
    Call,
    Kernel,
    Loop,
    LoopVariable,
    Node,
    Predicate,
    Role,
    Scalar,
    Statement,
    Table,
    type_named,
)

_BUFFER = re.compile(r"(in|out|inout|scratch|table) (\w+)\[(\d*)\](?: alias (\w+))?( of indexes)?")
_OPERAND = re.compile(r"(\w+)\[(?:(%\w+) \+ )?(-?\d+)(?: : (\d+))?\]|%\w+|-?\w+")


def from_text(text: str, callee: Callable[[str], Kernel], tables: Mapping[str, bytes]) -> Kernel:
    """Raises ValueError for text that `to_text` could not have written."""
    try:
        return _Reader(text, callee, tables).kernel()
    except (KeyError, IndexError, StopIteration, RuntimeError) as error:
        raise ValueError(f"this is not IR text ({error!r})") from None


class _Reader:
    def __init__(
        self, text: str, callee: Callable[[str], Kernel], tables: Mapping[str, bytes]
    ) -> None:
        self.lines = [line.strip() for line in reversed(text.splitlines()) if line.strip()]
        self.callee, self.tables = callee, tables
        self.ids: dict[str, int] = {}
        self.unused = count()
        self.buffers: dict[str, Buffer] = {}

    def value(self, name: str) -> int:
        """Returns a new value, which the name stands for until it is given to another."""
        self.ids[name] = next(self.unused)
        return self.ids[name]

    def declaration(self, text: str) -> Buffer | Scalar:
        if match := _BUFFER.fullmatch(text):
            role, name, size, alias, indexes = match.groups()
            table = Table(name, self.tables.get(name, b""), "") if role == "table" else None
            length = int(size) if size else None
            self.buffers[name] = Buffer(
                self.value(name),
                name,
                cast(Role, role),
                length,
                alias or name,
                table,
                bool(indexes),
            )
            return self.buffers[name]
        kind, name = text.split()
        return Scalar(self.value(f"%{name}"), name, type_named(kind))

    def kernel(self) -> Kernel:
        name, _, listed = self.lines.pop().removeprefix("kernel ").removesuffix(")").partition("(")
        params = tuple(self.declaration(text) for text in listed.split(", ") if text)
        while self.lines and _BUFFER.fullmatch(self.lines[-1]):
            self.declaration(self.lines.pop())
        local = tuple(buffer for buffer in self.buffers.values() if buffer not in params)
        body = self.block()
        result = self.ids[self.lines.pop().removeprefix("return ")] if self.lines else None
        return Kernel(name, "", params, local, body, result)

    def operands(self, text: str) -> Iterator[Address | int | str]:
        """Yields addresses, value ids, and the text of immediates."""
        for match in _OPERAND.finditer(text):
            buffer, index_id, offset, size = match.groups()
            if buffer:
                index = self.ids[index_id] if index_id else None
                yield Address(self.buffers[buffer], int(offset), index, int(size or 0))
            else:
                yield self.ids[match[0]] if match[0][0] == "%" else match[0]

    def block(self) -> Block:
        statements = []
        while self.lines and self.lines[-1].split()[0] not in ("next", "end", "return"):
            statements.append(self.statement(self.lines.pop()))
        return tuple(statements)

    def statement(self, line: str) -> Statement:
        if line.startswith(("loop ", "if ")):
            return self.loop(line)
        target, _, text = line.rpartition(" = ")
        if text.startswith("call "):
            name, _, listed = text.removeprefix("call ").partition("(")
            args = tuple(arg for arg in self.operands(listed) if not isinstance(arg, str))
            return Call(self.callee(name), args, result=self.value(target) if target else None)
        op, kind, rest = f"{text} ".split(" ", 2)
        operands = list(self.operands(rest))
        return Node(
            self.value(target),
            op,
            type_named(kind),
            tuple(operand for operand in operands if isinstance(operand, int)),
            tuple(int(operand, 0) for operand in operands if isinstance(operand, str)),
            next((operand for operand in operands if isinstance(operand, Address)), None),
        )

    def loop(self, line: str) -> Loop:
        line, _, expected = line.partition(" expect ")
        if line.startswith("if "):
            _, tested, predicate = line.split(maxsplit=2)
            loop = Loop(next(self.unused), self.ids[tested], 1, (), (), is_branch=True)
            loop = loop._replace(predicate=Predicate(predicate))
        else:
            _, name, _, stop, _, stride = line.split()
            loop = Loop(self.value(name), self.ids[stop], int(stride), (), ())
        starts = []
        # A variable has five words. The operation of the same name has more.
        while " = carry " in self.lines[-1] and len(self.lines[-1].split()) == 5:
            variable, _, _, kind, first = self.lines.pop().split()
            starts.append((self.value(variable), type_named(kind), self.ids[first]))
        if not loop.is_branch and self.lines[-1].startswith("while "):
            _, tested, predicate = self.lines.pop().split(maxsplit=2)
            if self.ids[tested] != starts[0][0]:
                raise KeyError(tested)
            loop = loop._replace(predicate=Predicate(predicate))
        body = self.block()
        variables = tuple(
            LoopVariable(*start, self.ids[self.lines.pop().split()[2]]) for start in starts
        )
        if self.lines.pop() != "end":
            raise KeyError("end")
        mean = float(expected) if expected else None
        return loop._replace(variables=variables, body=body, expected=mean)
