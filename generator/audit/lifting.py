"""What reading assembly and reading C have in common: turning statements back into IR.

Each register, slot or variable holds an IR value, a pointer, or nothing usable. Every value is
known to be public or secret, so that a secret in an address or a trip count is found as it is read.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..ir import (
    INDEX,
    W64,
    Address,
    Buffer,
    Builder,
    Carried,
    Index,
    Kernel,
    Pointer,
    Scalar,
    Type,
    Value,
)


class UnreadableError(Exception):
    """The text is not in the language that our printers write."""


class UnsafeError(Exception):
    """The text was read, and breaks a promise that every kernel makes."""


class Symbols(NamedTuple):
    """What a kernel's file may name: its own symbol, its callees and its tables."""

    own: str
    callees: Mapping[str, Kernel]
    tables: Mapping[str, str]  # symbol to name


class Reading(NamedTuple):
    """A file as IR. Only assembly has spills and a frame of its own."""

    kernel: Kernel
    leaking_lines: list[int]  # where a secret forms an address or a trip count
    spills: int = 0
    stack: int = 0


@dataclass(frozen=True)
class Preserved:
    """What the caller left in a register that it expects back."""

    register: str


Held = Value | Pointer | Preserved


def same(a: Held | None, b: Held | None) -> bool:
    return a.id == b.id if isinstance(a, Value) and isinstance(b, Value) else a == b


class Lifter(Builder):
    """Builds a kernel with the arguments and local buffers of `model`."""

    def __init__(self, model: Kernel, symbols: Symbols) -> None:
        super().__init__(model.name, model.computes)
        self.model, self.symbols = model, symbols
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

    def finish(self, result: Value | None = None) -> Kernel:
        """Returns the kernel unchecked, since text has no index type: `public` judges its use."""
        return self._unchecked(result)

    def unreadable(self, what: str) -> UnreadableError:
        return UnreadableError(f"line {self.line}: {what}")

    def unsafe(self, what: str) -> UnsafeError:
        return UnsafeError(f"line {self.line}: {what}")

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
        loaded = address is not None and address.buffer.role != "table"
        if loaded or any(arg.id in self.secret for arg in args):
            self.secret.add(value.id)
        if op == "const":
            self._known[value.id] = imm[0]
        return value

    def known(self, held: Held | None) -> int | None:
        return self._known.get(held.id) if isinstance(held, Value) else None

    def read(self, place: Hashable, kind: Type) -> Value:
        held = self.state.get(place)
        if not isinstance(held, Value):
            raise self.unsafe(f"{place} holds no data here")
        return held.resize(kind)

    def public(self, value: Value) -> Index:
        """A value where only a public one may stand."""
        if value.id in self.secret:
            self.leaking_lines[self.line] = None
        number = self.known(value)
        if number is not None:
            return self.index((number + 2**63) % 2**64 - 2**63)
        return Index.of(super().emit("declassify", INDEX, (value,)))

    def checked(self, at: Pointer, size: int) -> Pointer:
        limit, start = at.buffer.size, at.offset.constant
        if not at.offset.terms and (start < 0 or (limit is not None and start + size > limit)):
            raise self.unsafe(f"an access outside {at.buffer.name}")
        return at

    def write(self, at: Pointer, value: Value, size: int) -> None:
        if at.buffer.role in ("in", "table"):
            raise self.unsafe(f"a store to {at.buffer.name}, which is read-only")
        self.checked(at, size).store(value, size)

    def invoke(self, symbol: str, args: Sequence[Held | None]) -> None:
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
            self.call(callee, *passed)
        except TypeError as error:
            raise self.unsafe(str(error)) from None

    def counted_loop(
        self, counter: Hashable, stop: Callable[[], Value], stride: int, body: Callable[[], None]
    ) -> None:
        """Reads the body until it is known which places change on a trip, and which turn secret."""
        line, entry, mark = self.line, dict(self.state), len(self._block)
        variables = self._variables.setdefault(line, {})
        while True:
            del self._block[mark:]
            self.line, self.state = line, dict(entry)
            if self._try_loop(counter, stop, stride, body, variables):
                return

    def _try_loop(
        self,
        counter: Hashable,
        stop: Callable[[], Value],
        stride: int,
        body: Callable[[], None],
        variables: dict[Hashable, tuple[Type | None, bool]],
    ) -> bool:
        """`variables` has each changing place's type (None if unusable) and secrecy; it grows."""
        limit = stop()
        self.state.pop(counter, None)
        firsts = {}
        for place, (kind, _) in variables.items():
            held = self.state.pop(place, None)
            if kind is not None and isinstance(held, Value):
                firsts[place] = held.resize(kind)
        carried, settled = Carried(list(firsts.values())), True
        self.depth += 1
        for index in self.loop(Index.of(self.public(limit).value()), carried, stride):
            for (place, first), variable in zip(firsts.items(), carried.values, strict=True):
                self.state[place] = variable
                if variables[place][1] or first.id in self.secret:
                    self.secret.add(variable.id)
            head = dict(self.state)
            self.state[counter] = count = index.data()
            body()
            for place, before in head.items():
                after = self.state.get(place)
                if place in firsts or not same(before, after):
                    found = self._variable(before, after)
                    settled &= variables.get(place) == found
                    variables[place] = found
            if settled:
                unchanged = (
                    same(stop(), limit) or self.known(stop()) == self.known(limit) is not None
                )
                if not (unchanged and same(self.state.get(counter), count)):
                    raise self.unsafe("the loop changes its counter or its bound")
                carried.values = [self.read(place, first.type) for place, first in firsts.items()]
        self.depth -= 1
        self.state = head
        return settled

    def _variable(self, before: Held, after: Held | None) -> tuple[Type | None, bool]:
        if not (isinstance(before, Value) and isinstance(after, Value)):
            return None, False
        kind = max(before.type, after.type, key=lambda kind: kind.bits)
        return kind, before.id in self.secret or after.id in self.secret
