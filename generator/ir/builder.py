"""Builds a kernel from ordinary Python. It records what it is told; the passes improve it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter

from .check import check
from .program import (
    INDEX,
    W64,
    Address,
    Buffer,
    Call,
    Carry,
    Kernel,
    Loop,
    Node,
    Role,
    Scalar,
    Statement,
    Table,
    Type,
    unique,
)
from .values import Index, Pointer, Value

MAX_PARAMS = 6  # all arguments travel in registers
_ID = attrgetter("id")


@dataclass
class Carried:
    """Values that a loop keeps in registers. Assign to `values` in the body; read them after."""

    values: list[Value]


class Builder:
    """Declare the arguments in the order of the C function, compute, then `finish`.

    Keyword arguments become the headings of the file's head: `layout=`, `method=`.
    """

    def __init__(self, name: str, computes: str, **notes: str) -> None:
        self.name, self.computes = name, computes
        self.notes = [(heading.capitalize(), text) for heading, text in notes.items()]
        self.params: list[Buffer | Scalar] = []
        self.locals: list[Buffer] = []
        self.leaks: list[str] = []
        self.current_step = ""
        self.next_id = 0
        self._block: list[Statement] = []

    def _fresh(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def pointer(self, buffer: Buffer) -> Pointer:
        return Pointer(buffer, Index(self, ()))

    def _buffer(self, name: str, role: Role, size: int | None, alias: Pointer | None) -> Pointer:
        buffer = Buffer(self._fresh(), name, role, size, alias.buffer.group if alias else name)
        (self.locals if role == "scratch" else self.params).append(buffer)
        return self.pointer(buffer)

    def input(self, name: str, size: int | None, alias: Pointer | None = None) -> Pointer:
        """`alias` is a buffer that the caller may pass here too: read before overwriting it."""
        return self._buffer(name, "in", size, alias)

    def output(self, name: str, size: int | None, alias: Pointer | None = None) -> Pointer:
        return self._buffer(name, "out", size, alias)

    def inout(self, name: str, size: int | None, alias: Pointer | None = None) -> Pointer:
        return self._buffer(name, "inout", size, alias)

    def scratch(self, name: str, size: int) -> Pointer:
        """Stack space, 32-byte aligned, wiped on return."""
        return self._buffer(name, "scratch", size, None)

    def shared_scratch(self, name: str, size: int) -> Pointer:
        """The same buffer each time, to serve all of a kernel's calls."""
        found = [buffer for buffer in self.locals if buffer.name == name]
        return self.pointer(found[0]) if found else self.scratch(name, size)

    def table(self, table: Table) -> Pointer:
        for buffer in self.locals:
            if buffer.table == table:
                return self.pointer(buffer)
        buffer = Buffer(self._fresh(), table.name, "table", len(table.data), table.name, table)
        self.locals.append(buffer)
        return self.pointer(buffer)

    def _scalar(self, name: str, kind: Type) -> Value:
        self.params.append(Scalar(self._fresh(), name, kind))
        return Value(self, self.params[-1].id, kind)

    def count(self, name: str) -> Index:
        """A public size_t argument."""
        return Index.of(self._scalar(name, INDEX))

    def word(self, name: str) -> Value:
        """A secret uint64_t argument."""
        return self._scalar(name, W64)

    def emit(
        self,
        op: str,
        kind: Type,
        args: Sequence[Value] = (),
        imm: tuple[int, ...] = (),
        address: Address | None = None,
    ) -> Value:
        number = self.next_id
        self.next_id += 1
        ids = tuple(map(_ID, args))
        # The hottest line of the generator: Node(...) would add a call in Python.
        self._block.append(
            tuple.__new__(Node, (number, op, kind, ids, imm, address, self.current_step))
        )
        return Value(self, number, kind)

    def const(self, kind: Type, value: int) -> Value:
        return self.emit("const", kind, imm=(value & kind.ones,))

    def index(self, value: Index | int) -> Index:
        return Index(self, ()) + value

    def declassify(self, value: Value, reason: str) -> Index:
        """Makes a data word public. The reason lands in the manifest."""
        if reason not in self.leaks:
            self.leaks.append(reason)
        return Index.of(self.emit("declassify", INDEX, (value.resize(W64),)))

    def xor_all(self, values: Iterable[Value], kind: Type | None = None) -> Value:
        """The sum, taken as the values come. With `kind`, an empty sum is its zero."""
        total = None
        for value in values:
            total = value if total is None else total ^ value
        if total is not None:
            return total
        if kind is None:
            raise ValueError("an empty sum needs a type")
        return self.const(kind, 0)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Names a part of the derivation. The name becomes a comment in the output."""
        outer, self.current_step = self.current_step, name
        yield
        self.current_step = outer

    def loop(
        self, stop: Index | int, carried: Carried | None = None, stride: int = 1
    ) -> Iterator[Index]:
        """`for i in k.loop(n)` builds its body once, as a loop over range(0, stop, stride).

        Values made in the body leave it only through memory or `carried`. A stop of 0 or 1 that
        is known at run time makes a public branch.
        """
        stop = self.index(stop)
        if not stop.terms and stop.constant <= stride:
            if stop.constant > 0:
                yield self.index(0)
            return
        carried = carried or Carried([])
        limit, counter, firsts = stop.value(), self._fresh(), list(carried.values)
        variables = [Value(self, self._fresh(), first.type) for first in firsts]
        carried.values = list(variables)
        outer, step, self._block = self._block, self.current_step, []
        yield Index.of(Value(self, counter, INDEX))
        carries = tuple(
            Carry(variable.id, variable.type, first.id, following.id)
            for variable, first, following in zip(variables, firsts, carried.values, strict=True)
        )
        outer.append(Loop(counter, limit.id, stride, carries, tuple(self._block), step))
        self._block, carried.values = outer, variables

    def pieces(self, size: int, word: Type) -> Iterator[tuple[Index, int]]:
        """Offsets and lengths that cover `size` bytes: a loop over whole words, then the rest."""
        whole = size - size % word.size
        for at in self.loop(whole, stride=word.size):
            yield at, word.size
        if size > whole:
            yield self.index(whole), size - whole

    def clear(self, at: Pointer, size: int, word: Type) -> None:
        """Stores `size` zero bytes."""
        for offset, length in self.pieces(size, word):
            (at + offset).store(self.const(word, 0), length)

    def call(self, callee: Kernel, *args: Pointer | Index | Value | int) -> None:
        """A call clobbers every register, so give the callee some hundreds of operations."""
        passed: list[Address | int] = []
        for param, arg in zip(callee.params, args, strict=True):
            if isinstance(param, Buffer) and isinstance(arg, Pointer):
                if param.role != "in" and arg.buffer.role in ("in", "table"):
                    raise TypeError(f"{callee.name} writes {arg.buffer.name}, which is read-only")
                passed.append(arg.address())
            elif isinstance(param, Scalar) and isinstance(arg, Index | int):
                value = self.index(arg).value()
                passed.append(value.id if param.type == INDEX else value.resize(W64).id)
            elif isinstance(param, Scalar) and isinstance(arg, Value) and arg.type == param.type:
                passed.append(arg.id)
            else:
                raise TypeError(f"{callee.name}: wrong kind of argument for {param.name}")
        self._block.append(Call(callee, tuple(passed), self.current_step))

    def finish(self, result: Value | None = None) -> Kernel:
        """Returns the kernel, or raises KernelError if it breaks a rule of the IR."""
        return check(self._unchecked(result))

    def _unchecked(self, result: Value | None) -> Kernel:
        if len(self.params) > MAX_PARAMS:
            raise ValueError(f"{self.name} has more than {MAX_PARAMS} arguments")
        returned = None if result is None else result.resize(W64).id
        kernel = Kernel(
            self.name,
            self.computes,
            tuple(self.params),
            tuple(self.locals),
            tuple(self._block),
            returned,
            tuple(self.notes),
            tuple(self.leaks),
        )
        return unique(kernel)
