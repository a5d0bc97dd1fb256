"""Turns statements back into IR, for the readers of both assembly and C.

Each register, slot or variable holds an IR value, a pointer, or nothing usable. Every value is
known to be public or secret, so that a secret in an address or a branch is found as it is read.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...ir import (
    INDEX,
    W64,
    Address,
    Buffer,
    Builder,
    Carried,
    Index,
    Kernel,
    Loop,
    Node,
    Pointer,
    Predicate,
    Scalar,
    Type,
    Value,
)
from ...ir.program import as_signed


class UnreadableError(Exception):
    """The text is not in the language that our printers write."""


class UnsafeError(Exception):
    """The text was read, and breaks a promise that every kernel makes."""


class Symbols(NamedTuple):
    """A kernel's file may name only its own symbol, its callees and its tables."""

    own: str
    callees: Mapping[str, Kernel]
    tables: Mapping[str, str]  # symbol to name
    retired: bool = False  # whether it may use the instructions of earlier releases too


class Reading(NamedTuple):
    """A reading is a file as IR. Only assembly has spills and a frame of its own."""

    kernel: Kernel
    leaking_lines: list[int]  # where a secret forms an address, a trip count or a condition
    spills: int = 0
    stack: int = 0
    unwiped: frozenset[int] = frozenset()  # values that stay on the stack, and come from secrets
    unwindable: bool = True  # whether a debugger can find the caller from inside it


@dataclass(frozen=True)
class Preserved:
    """This stands for what the caller left in a register, and expects back."""

    register: str


class Control(NamedTuple):
    """A control decides a body's trips. Its functions read the state as it is when called.

    A branch has no `counter`, and its `stop` is what it tests.
    """

    counter: Hashable | None
    stop: Callable[[], Value]
    stride: int = 1
    predicate: Predicate | None = None
    tested: Callable[[], Value] | None = None  # by a loop, before each trip


Held = Value | Pointer | Preserved


def _same(a: Held | None, b: Held | None) -> bool:
    return a.id == b.id if isinstance(a, Value) and isinstance(b, Value) else a == b


def is_immediate(node: Node, last: int) -> bool:
    """Tells whether a number can be the immediate that a table leaves out of a node.

    It is a distance within a lane, or where lanes are single bits a truth table.
    """
    lane = node.imm[0] if node.imm else 1
    return 0 < last < lane if lane > 1 else 0 <= last < 256


class Lifter(Builder):
    """Builds a kernel with the arguments and local buffers of `model`."""

    def __init__(
        self, model: Kernel, symbols: Symbols, source_line: Callable[[int], int] = int
    ) -> None:
        """In machine code `line` is an offset, which `source_line` turns into a line's number."""
        super().__init__(model.name, model.computes)
        self.model, self.symbols, self._source_line = model, symbols, source_line
        self.params, self.locals = list(model.params), list(model.locals)
        declared: list[Buffer | Scalar] = [*model.params, *model.locals]
        self.next_id = 1 + max((item.id for item in declared), default=0)
        self.named = {buffer.name: self.pointer(buffer) for buffer in model.locals}
        self.state: dict[Hashable, Held] = {}
        self.secret = {p.id for p in model.params if isinstance(p, Scalar) and p.type == W64}
        self.leaking_lines: dict[int, None] = {}
        self.line = 0
        self.depth = 0
        self._known: dict[int, int] = {}
        self._variables: dict[int, dict[Hashable, tuple[Type | None, bool]]] = {}

    def finish(self, result: Value | Index | None = None) -> Kernel:
        """Returns the kernel unchecked, since text has no index type: `public` judges its use."""
        if isinstance(result, Value) and self.model.result_type is INDEX:
            result = self.public(result)  # callers branch on it
        return self._unchecked(result)

    def unreadable(self, what: str) -> UnreadableError:
        return UnreadableError(f"line {self._source_line(self.line)}: {what}")

    def unsafe(self, what: str) -> UnsafeError:
        return UnsafeError(f"line {self._source_line(self.line)}: {what}")

    def argument(self, param: Buffer | Scalar) -> Value | Pointer:
        if isinstance(param, Buffer):
            return self.pointer(param)
        return Value(self, param.id, param.type).resize(W64)

    def emit(
        self,
        op: str,
        kind: Type,
        args: Sequence[Value] = (),
        imm: tuple[int, ...] = (),
        address: Address | None = None,
    ) -> Value:
        value = super().emit(op, kind, args, imm, address)
        loaded = address is not None and not address.buffer.is_public
        if loaded or any(arg.id in self.secret for arg in args):
            self.secret.add(value.id)
        if op == "const":
            self._known[value.id] = imm[0]
        return value

    def operation(self, node: Node, kind: Type, args: Sequence[Value], last: int | None) -> Value:
        """Emits a node of the target's table, with the last immediate that the table left out."""
        if last is None:
            return self.emit(node.op, kind, args, node.imm)
        if not is_immediate(node, last):
            raise self.unreadable(f"{node.op} with the immediate {last}, which the IR cannot have")
        return self.emit(node.op, kind, args, (*node.imm, last))

    def known(self, held: Held | None) -> int | None:
        return self._known.get(held.id) if isinstance(held, Value) else None

    def equal(self, a: Held | None, b: Held | None) -> bool:
        """Tells whether two things are the same value or pointer, or equal constants."""
        return _same(a, b) or (self.known(a) is not None and self.known(a) == self.known(b))

    def put(self, place: Hashable, held: Held | None) -> None:
        """Sets what a register, slot or variable holds. None makes it unusable."""
        self.state.pop(place, None)
        if held is not None:
            self.state[place] = held

    def read(self, place: Hashable, kind: Type) -> Value:
        held = self.state.get(place)
        if not isinstance(held, Value):
            raise self.unsafe(f"{place} holds no data here")
        return held.resize(kind)

    def public(self, value: Value) -> Index:
        """Uses a value where only a public one may stand, and notes the line if it is secret."""
        if value.id in self.secret:
            self.leaking_lines[self.line] = None
        number = self.known(value)
        if number is not None:
            return self.index(as_signed(number))
        return Index.of(super().emit("declassify", INDEX, (value,)))

    def checked(self, at: Pointer, size: int) -> Pointer:
        limit, start = at.buffer.size, at.offset.constant
        if not at.offset.terms and (start < 0 or (limit is not None and start + size > limit)):
            raise self.unsafe(f"an access outside {at.buffer.name}")
        return at

    def load_like(self, node: Node, at: Pointer) -> Value:
        """Emits the load that a node of the target's table stands for."""
        size = node.imm[0]
        return self.emit(node.op, node.type, address=self.checked(at, size).address(size))

    def write(self, at: Pointer, value: Value, size: int) -> None:
        if at.buffer.role in ("in", "table"):
            raise self.unsafe(f"a store to {at.buffer.name}, which is read-only")
        self.checked(at, size).store(value, size)

    def invoke(self, symbol: str, args: Sequence[Held | None], to: Hashable | None = None) -> None:
        """Reads a call. Its result goes to the place `to`, if there is one."""
        callee = self.symbols.callees.get(symbol)
        if callee is None or len(args) < len(callee.params):
            raise self.unsafe(f"a call of {symbol} that the IR does not have")
        passed: list[Pointer | Index | Value] = []
        for param, arg in zip(callee.params, args, strict=False):
            if isinstance(param, Buffer) and isinstance(arg, Pointer):
                passed.append(arg)
            elif isinstance(param, Scalar) and isinstance(arg, Value):
                passed.append(self.public(arg) if param.type == INDEX else arg)
            else:
                raise self.unsafe(f"the wrong kind of argument for {param.name}")
        try:
            if to is None:
                self.call(callee, *passed)
                return
            result = self.call_value(callee, *passed)
        except TypeError as error:
            raise self.unsafe(str(error)) from None
        if result.type is not INDEX:
            self.secret.add(result.id)
        self.state[to] = result.resize(W64)

    def controlled(self, control: Control, body: Callable[[], None]) -> None:
        """Reads the body until it is known which places change on a trip, and which turn secret."""
        line, entry, mark = self.line, dict(self.state), len(self._block)
        variables = self._variables.setdefault(line, {})
        while True:
            del self._block[mark:]
            self.line, self.state = line, dict(entry)
            if self._try_loop(control, body, variables):
                return

    def _try_loop(
        self,
        control: Control,
        body: Callable[[], None],
        variables: dict[Hashable, tuple[Type | None, bool]],
    ) -> bool:
        """`variables` has each changing place's type (None if unusable) and secrecy; it grows."""
        counter, stop, stride, predicate, tested = control
        line, limit = self.line, stop()
        self.state.pop(counter, None)

        def conditions() -> list[Value]:
            self.line = line
            return [] if tested is None else [self.public(tested()).value()]

        opening = conditions()
        firsts = {}
        for place, (kind, _) in variables.items():
            held = self.state.pop(place, None)
            if kind is not None and isinstance(held, Value):
                firsts[place] = held.resize(kind)
        carried, settled = Carried([*opening, *firsts.values()]), True
        shape = Loop(
            0, self.public(limit).value().id, stride, (), (), "", predicate, counter is None
        )
        self.depth += 1
        for index in self.nested(shape, carried):
            own = carried.values[len(opening) :]
            for (place, first), variable in zip(firsts.items(), own, strict=True):
                self.state[place] = variable
                if variables[place][1] or first.id in self.secret:
                    self.secret.add(variable.id)
            head = dict(self.state)
            count = None
            if counter is not None:
                self.state[counter] = count = index.data()
            body()
            for place, before in head.items():
                after = self.state.get(place)
                if place in firsts or not _same(before, after):
                    found = self._variable(before, after)
                    settled &= variables.get(place) == found
                    variables[place] = found
            counts = settled and counter is not None
            if counts and not (self.equal(stop(), limit) and _same(self.state.get(counter), count)):
                raise self.unsafe("the loop changes its counter or its bound")
            if settled:
                following = [self.read(place, first.type) for place, first in firsts.items()]
                carried.values = [*conditions(), *following]
        self.depth -= 1
        self.state = head
        return settled

    def _variable(self, before: Held, after: Held | None) -> tuple[Type | None, bool]:
        if not (isinstance(before, Value) and isinstance(after, Value)):
            return None, False
        kind = max(before.type, after.type, key=lambda kind: kind.bits)
        return kind, before.id in self.secret or after.id in self.secret
