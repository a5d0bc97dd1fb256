"""An allocated kernel: a flat list of instructions on registers, stack slots and memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

from ...ir import Address, Buffer, Call, Kernel, Loop, Node, Type
from ...targets import Form


class Register:
    """There is one object for each name, so that comparing and hashing them is quick."""

    __slots__ = __match_args__ = ("name",)
    _known: ClassVar[dict[str, "Register"]] = {}
    name: str

    def __new__(cls, name: str) -> "Register":
        if name not in cls._known:
            cls._known[name] = super().__new__(cls)
            cls._known[name].name = name
        return cls._known[name]

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Slot:
    """A place in the frame. Vectors, data words and index values each have their own series."""

    series: str
    number: int


@dataclass(frozen=True, slots=True)
class Constant:
    type: Type
    value: int


def is_small(operand: object) -> bool:
    """Whether it is a constant that fits an instruction's signed 32 bits."""
    return isinstance(operand, Constant) and (operand.value + 2**31) % 2**64 < 2**32


@dataclass(frozen=True, slots=True)
class TableStart:
    """The address of a table, needed in a register when an index is added to it."""

    buffer: Buffer


@dataclass(frozen=True, slots=True)
class Memory:
    """An address with the places of its parts. Scratch and unindexed tables need no base."""

    address: Address
    base: Register | Slot | None
    index_id: Register | Slot | Constant | None


Operand = Register | Slot | Constant | TableStart | Memory


class Move(NamedTuple):
    """A copy, spill or reload. One from Memory repeats the load `form`."""

    to: Register | Slot
    source: Operand
    type: Type
    form: Form | None = None


class Compute(NamedTuple):
    """The operands may be the node's in reverse, if it commutes. A store has only `at`."""

    node: Node
    form: Form
    to: Register | None
    operands: tuple[Operand, ...]
    at: Memory | None = None
    second: Register | None = None  # takes the high word of a full product


def is_idle(compute: Compute, types: Mapping[int, Type]) -> bool:
    """Whether it only renames or narrows a value that stays in its register. It is not printed."""
    node = compute.node
    return (
        node.op in ("resize", "declassify")
        and compute.operands == (compute.to,)
        and node.type.bits <= types[node.args[0]].bits
    )


class Deferred(NamedTuple):
    """Where a load or constant stands in the IR. It emits nothing; its users fetch it.

    The first operation of a pair emits nothing either: the second does the work of both.
    """

    node: Node


class LoopStart(NamedTuple):
    """Zeroes the counter. `places` says where each carried value stands on every trip.

    A branch has no counter, and jumps past its LoopEnd unless its predicate holds.
    """

    loop: Loop
    counter: Register | None
    stop: Register | Slot | Constant
    places: tuple[Register | Slot, ...]

    @property
    def tested(self) -> Operand:
        """The place of the value that the predicate is asked of."""
        return self.stop if self.loop.is_branch else self.places[0]


class LoopEnd(NamedTuple):
    start: LoopStart


class Invoke(NamedTuple):
    """Fills the argument registers one after another, and calls. No register survives.

    The call's result, if it has one, is then in the machine's result register.
    """

    call: Call
    operands: tuple[Operand, ...]


Instruction = Move | Compute | Deferred | LoopStart | LoopEnd | Invoke


@dataclass(frozen=True, eq=False)
class Allocation:
    kernel: Kernel
    code: tuple[Instruction, ...]
    slots: dict[str, int]

    @cached_property
    def spills(self) -> int:
        """Instructions that store a data value to the frame."""
        moves = (i for i in self.code if isinstance(i, Move))
        return sum(isinstance(move.to, Slot) and move.to.series != "index" for move in moves)
