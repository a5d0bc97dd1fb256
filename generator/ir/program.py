"""What a kernel is: SSA nodes in flat blocks, with loops, branches and calls around them.

Values are numbered. An *index* value comes from constants, counts and loop counters, and only
index values form addresses, trip counts and conditions. All others are *data*, and may be secret.
Memory is bytes, read and written little-endian on every machine.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from enum import Enum
from functools import cache, cached_property
from operator import attrgetter
from typing import Final, Literal, NamedTuple, Protocol
from weakref import WeakValueDictionary


class Type:
    """A type is the width of a value. Operations that work lane by lane name their own lanes.

    Each type exists once, so types compare by identity. `word_type` gives that of any width.
    """

    __slots__ = ("bits", "is_vector", "name", "ones", "size")

    def __init__(self, name: str, bits: int) -> None:
        self.name: Final = name
        self.bits: Final = bits
        self.size: Final = bits // 8
        self.ones: Final = (1 << bits) - 1
        self.is_vector: Final = bits > 64

    def __repr__(self) -> str:
        return self.name

    @property
    def half(self) -> Type:
        """The type of a vector's low or high half."""
        return word_type(self.bits // 2)

    def words(self, value: int) -> list[int]:
        """Returns the 64-bit words of a constant, the lowest first."""
        return [(value >> at) & W64.ones for at in range(0, self.bits, 64)]

    def repeat(self, value: int, lane: int) -> int:
        """Returns the constant that has `value` in each lane."""
        lane_ones = (1 << lane) - 1
        return (value & lane_ones) * (self.ones // lane_ones)


@cache
def word_type(bits: int, /) -> Type:
    """Returns the type of data with that many bits: a word of 64, or a vector of any more."""
    if bits < 64 or bits.bit_count() != 1:
        raise ValueError(f"no type has {bits} bits")
    return Type("w64" if bits == 64 else f"v{bits}", bits)


INDEX = Type("index", 64)
CARRY = Type("carry", 64)  # 0 or 1, kept in a flag; see carries.py
W64, V128, V256, V512 = map(word_type, (64, 128, 256, 512))


def type_named(name: str) -> Type:
    """Returns the type of that name, or raises ValueError."""
    kind = {"index": INDEX, "carry": CARRY}.get(name) or word_type(int(name[1:]))
    if kind.name != name:
        raise ValueError(f"no type is named {name}")
    return kind


class Table(NamedTuple):
    """A table is constant bytes, emitted once however many kernels read them."""

    name: str
    data: bytes
    doc: str

    @staticmethod
    def of_numbers(name: str, numbers: Iterable[int], size: int, doc: str) -> Table:
        """Returns the table of these unsigned numbers, each in `size` little-endian bytes."""
        return Table(name, b"".join(number.to_bytes(size, "little") for number in numbers), doc)


Role = Literal["in", "out", "inout", "scratch", "table"]


class Buffer(NamedTuple):
    """A buffer is memory that a kernel may address.

    Buffers are disjoint, except that those of one `group` may be the very same address.
    Scratch lies on the stack and is wiped on return. `size` is None if a count decides it.
    An input `has_indexes` if its caller promises that nothing in it is secret.
    """

    id: int
    name: str
    role: Role
    size: int | None
    group: str
    table: Table | None = None
    has_indexes: bool = False

    @property
    def is_public(self) -> bool:
        return self.role == "table" or self.has_indexes


class Scalar(NamedTuple):
    """A scalar is an argument passed by value: a public count (INDEX) or a secret word (W64)."""

    id: int
    name: str
    type: Type


class Address(NamedTuple):
    """An address is `size` bytes at buffer + offset + the value numbered `index_id`, if any.

    In a call, size 0 leaves the end open.
    """

    buffer: Buffer
    offset: int
    index_id: int | None
    size: int

    def may_overlap(self, other: Address) -> bool:
        if self.buffer.group != other.buffer.group:
            return False
        if self.index_id != other.index_id or not self.size or not other.size:
            return True
        return self.offset < other.offset + other.size and other.offset < self.offset + self.size


class Node(NamedTuple):
    """A node is one operation of `operations.py`. A store has the type of what it stores."""

    id: int
    op: str
    type: Type
    args: tuple[int, ...] = ()
    imm: tuple[int, ...] = ()
    address: Address | None = None
    step: str = ""

    @property
    def reads(self) -> tuple[int, ...]:
        if self.address is None or self.address.index_id is None:
            return self.args
        return (*self.args, self.address.index_id)


class LoopVariable(NamedTuple):
    """The value `id` is `first`, then each trip's `next`, and keeps the last after the loop."""

    id: int
    type: Type
    first: int
    next: int


class Predicate(Enum):
    """A predicate is what a branch asks of an index value, which it reads as signed."""

    ZERO = "== 0"
    NONZERO = "!= 0"
    NEGATIVE = "< 0"
    NONNEGATIVE = ">= 0"

    def holds(self, value: int) -> bool:
        if self in (Predicate.ZERO, Predicate.NONZERO):
            return (value % 2**64 == 0) == (self is Predicate.ZERO)
        return (value % 2**64 >= 2**63) == (self is Predicate.NEGATIVE)

    @property
    def opposite(self) -> Predicate:
        return {
            Predicate.ZERO: Predicate.NONZERO,
            Predicate.NONZERO: Predicate.ZERO,
            Predicate.NEGATIVE: Predicate.NONNEGATIVE,
            Predicate.NONNEGATIVE: Predicate.NEGATIVE,
        }[self]


class Loop(NamedTuple):
    """Runs `body` for counter = 0, stride, 2 stride, ... while counter < the value `stop`.

    With a `predicate`, it also ends before any trip on which that fails for its first variable.

    A branch is a loop of no trip or one: it runs if the predicate holds for the value `stop`.
    Its `counter` is no value, and only names it.

    `expected` is the mean number of trips, if the builder stated it. Only costs depend on it.
    """

    counter: int
    stop: int
    stride: int
    variables: tuple[LoopVariable, ...]
    body: Block
    step: str = ""
    predicate: Predicate | None = None
    is_branch: bool = False
    expected: float | None = None

    @property
    def reads(self) -> tuple[int, ...]:
        return (self.stop, *(variable.first for variable in self.variables))

    @property
    def tested(self) -> int:
        """The value that the predicate is asked of."""
        return self.stop if self.is_branch else self.variables[0].id

    def counters(self, values: Mapping[int, int]) -> Iterator[int]:
        """Yields each trip's counter. The caller updates the variables in `values` meanwhile."""
        for counter in range(0, 1 if self.is_branch else values[self.stop], self.stride):
            if self.predicate and not self.predicate.holds(values[self.tested]):
                return
            yield counter


class Call(NamedTuple):
    """Runs another kernel, with an address for each buffer and a value for each scalar.

    `result`, if any, is a new value: the int that the callee returns, extended with its sign.
    """

    callee: Kernel
    args: tuple[Address | int, ...]
    step: str = ""
    result: int | None = None

    @property
    def reads(self) -> tuple[int, ...]:
        used = (arg.index_id if isinstance(arg, Address) else arg for arg in self.args)
        return tuple(value for value in used if value is not None)

    @property
    def written(self) -> tuple[Address, ...]:
        return tuple(
            arg
            for arg, param in zip(self.args, self.callee.params, strict=True)
            if isinstance(arg, Address) and isinstance(param, Buffer) and param.role != "in"
        )


Statement = Node | Loop | Call
Block = tuple[Statement, ...]


class Contract(Hashable, Protocol):
    """A contract says what a kernel computes. contracts/ has the kinds that `verify` proves."""

    @property
    def sentence(self) -> str: ...


@dataclass(frozen=True, eq=False, repr=False)
class Kernel:
    """A kernel is one function of the output. C sees its `result`, a W64 or an INDEX, as an int.

    `notes` are (heading, text) pairs for the head of its file; `leaks` are the reasons given
    for each `declassify`. `computes` is the sentence of its `contract`, if it has one.
    """

    name: str
    computes: str
    params: tuple[Buffer | Scalar, ...]
    locals: tuple[Buffer, ...]
    body: Block
    result: int | None = None
    notes: tuple[tuple[str, str], ...] = ()
    leaks: tuple[str, ...] = ()
    contract: Contract | None = None

    @cached_property
    def statements(self) -> Block:
        """Every statement in order, a loop before its body."""
        return tuple(walk(self.body))

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        return tuple([s for s in self.statements if isinstance(s, Node)])

    @cached_property
    def loops(self) -> tuple[Loop, ...]:
        """Every loop and branch, the outer ones first."""
        return tuple([s for s in self.statements if isinstance(s, Loop)])

    @cached_property
    def callees(self) -> tuple[Kernel, ...]:
        return tuple(dict.fromkeys([s.callee for s in self.statements if isinstance(s, Call)]))

    @cached_property
    def declassifies(self) -> bool:
        return any(node.op == "declassify" for node in self.nodes)

    @cached_property
    def revealed(self) -> frozenset[int]:
        """The `declassify` nodes of results of calls, which no driver can have made public."""
        results = {s.result for s in self.statements if isinstance(s, Call)}
        return frozenset(n.id for n in self.nodes if n.op == "declassify" and n.args[0] in results)

    @property
    def result_type(self) -> Type:
        if self.result is None:
            raise TypeError(f"{self.name} returns nothing")
        return self._types[self.result]

    def types(self) -> dict[int, Type]:
        """Returns the type of every value. A buffer's address counts as an index."""
        return self._types.copy()

    def constants(self) -> dict[int, int]:
        return self._constants.copy()

    @cached_property
    def _types(self) -> dict[int, Type]:
        types = {p.id: p.type if isinstance(p, Scalar) else INDEX for p in self.params}
        types.update((buffer.id, INDEX) for buffer in self.locals)
        for statement in self.statements:
            if isinstance(statement, Node):
                types[statement.id] = statement.type
            elif isinstance(statement, Loop):
                types[statement.counter] = INDEX
                types.update((variable.id, variable.type) for variable in statement.variables)
            elif statement.result is not None:
                types[statement.result] = statement.callee.result_type
        return types

    @cached_property
    def _constants(self) -> dict[int, int]:
        return {node.id: node.imm[0] for node in self.nodes if node.op == "const"}


def as_signed(number: int, bits: int = 64) -> int:
    """Returns the low bits of a number, read as signed."""
    half = 1 << (bits - 1)
    return (number + half) % (2 * half) - half


def as_c_int(value: int) -> int:
    """Returns what C sees of a kernel's result: the low 32 bits, as a signed number."""
    return as_signed(value, 32)


_ALIVE: WeakValueDictionary[object, Kernel] = WeakValueDictionary()


def unique(kernel: Kernel) -> Kernel:
    """Returns the one living kernel with this content.

    Kernels compare by identity. Builders return unique ones, so a cache that is keyed by a kernel
    serves every kernel that was built alike, whichever target or set asked for it.
    """
    return _ALIVE.setdefault(_content(kernel), kernel)


_content = attrgetter(*(field.name for field in fields(Kernel)))


def walk(block: Block) -> Iterator[Statement]:
    """Yields every statement in order, a loop before its body."""
    for statement in block:
        yield statement
        if isinstance(statement, Loop):
            yield from walk(statement.body)


def written_by(block: Block) -> list[Address]:
    """Lists every address that a block may write."""
    written: list[Address] = []
    for statement in walk(block):
        if isinstance(statement, Call):
            written += statement.written
        elif isinstance(statement, Node) and statement.op == "store" and statement.address:
            written.append(statement.address)
    return written
