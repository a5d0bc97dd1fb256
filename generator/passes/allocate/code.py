"""An allocated kernel is a flat list of actions on registers, stack slots and memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...ir import Address, Buffer, Call, Kernel, Loop, Node, Type
from ...targets import Instruction

# These operations need no instruction if their value can stay in its register.
RENAMES = ("resize", "declassify")


class Register(str):
    """A register is its name, so that comparing and hashing them is quick."""


@dataclass(frozen=True, slots=True)
class Slot:
    """A slot is a place in the frame.

    Its series is "index" or "word" for a general register's value, or else the class's name.
    """

    series: str
    number: int


@dataclass(frozen=True, slots=True)
class Constant:
    type: Type
    value: int


@dataclass(frozen=True, slots=True)
class TableStart:
    """The address of a table is needed in a register when an index is added to it."""

    buffer: Buffer


@dataclass(frozen=True, slots=True)
class MemoryOperand:
    """This is an address with the places of its parts. Scratch and plain tables need no base."""

    address: Address
    base: Register | Slot | None
    index: Register | Slot | Constant | None


Operand = Register | Slot | Constant | TableStart | MemoryOperand


class Move(NamedTuple):
    """A move copies, spills or reloads. One from memory repeats the `instruction` of the load."""

    to: Register | Slot
    source: Operand
    type: Type
    instruction: Instruction | None = None


class Compute(NamedTuple):
    """This does a node's work. Operands may be swapped if it commutes. A store has `at`.

    An operand in memory that is shorter than its type is broadcast.
    """

    node: Node
    instruction: Instruction
    to: Register | None
    operands: tuple[Operand, ...]
    at: MemoryOperand | None = None
    second: Register | None = None  # takes the high word of a full product

    def is_idle(self, types: Mapping[int, Type]) -> bool:
        """Tells whether it only renames or narrows a value in its register, and is not printed."""
        node = self.node
        return (
            node.op in RENAMES
            and self.operands == (self.to,)
            and node.type.bits <= types[node.args[0]].bits
        )


class Deferred(NamedTuple):
    """This marks where a load or constant stands in the IR. It emits nothing; its users fetch it.

    The first operation of a pair emits nothing either: the second does the work of both.
    """

    node: Node


class LoopStart(NamedTuple):
    """This zeroes the counter. `places` says where each loop variable stands on every trip.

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
    """This fills the argument registers one after another, and calls. No register survives.

    The call's result, if it has one, is then in the result register of the calling convention.
    """

    call: Call
    operands: tuple[Operand, ...]


Action = Move | Compute | Deferred | LoopStart | LoopEnd | Invoke


@dataclass(frozen=True, eq=False)
class Allocation:
    kernel: Kernel
    code: tuple[Action, ...]
    slots: dict[str, int]  # how many each series has

    @cached_property
    def spills(self) -> int:
        """The number of instructions that store a data value to the frame."""
        moves = (action for action in self.code if isinstance(action, Move))
        return sum(isinstance(move.to, Slot) and move.to.series != "index" for move in moves)
