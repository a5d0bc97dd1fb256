"""The allocator's books: where each value is now, and the moves that change that.

A value may be in a register, in a slot of the frame, and at a *home* that costs nothing to keep:
the constant it is, or the memory it was loaded from or stored to.
"""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ...ir import INDEX, Address, Kernel, Type
from ...targets import Form, Machine
from ..liveness import Liveness, address_parts
from .code import Constant, Instruction, Memory, Move, Operand, Register, Slot, TableStart

NEVER = 1 << 60


class Cell(NamedTuple):
    """A home in memory, and the load that reads it."""

    address: Address
    form: Form
    whole: bool  # holds exactly the value, so that it can be an instruction's operand


@dataclass
class Places:
    register: dict[int, Register] = field(default_factory=dict)
    slot: dict[int, Slot] = field(default_factory=dict)
    cell: dict[int, Cell] = field(default_factory=dict)

    def copy(self) -> "Places":
        return Places(dict(self.register), dict(self.slot), dict(self.cell))


class RegisterBook:
    def __init__(self, kernel: Kernel, machine: Machine) -> None:
        self.types = kernel.types()
        self.live = Liveness(kernel)
        self.now = 0
        self.code: list[Instruction] = []
        self.at = Places()
        self.fixed: dict[int, Constant | TableStart] = {
            **{v: Constant(self.types[v], n) for v, n in kernel.constants().items()},
            **{b.id: TableStart(b) for b in kernel.locals if b.table},
        }
        self.files = {
            False: [Register(name) for name in machine.general],
            True: [Register(name) for name in machine.vector],
        }
        self.holder: dict[str, int] = {}
        self.locked: set[int] = set()  # values that the current instruction needs in registers
        self.deadline: dict[int, int] = {}  # a carried value's later uses are of another trip's
        self.reserved: set[Slot] = set()
        self.slot_counts: dict[str, int] = {}
        self._free_slots: dict[str, list[Slot]] = {}

    def next_use(self, value: int, skip: int = 0) -> int:
        uses = self.live.uses[value]
        i = bisect_left(uses, self.now + skip)
        return uses[i] if i < len(uses) and uses[i] <= self.deadline.get(value, NEVER) else NEVER

    def bind(self, value: int, register: Register) -> None:
        self.at.register[value], self.holder[register.name] = register, value

    def unbind(self, value: int) -> None:
        if value in self.at.register:
            del self.holder[self.at.register.pop(value).name]

    def forget(self, value: int) -> None:
        self.unbind(value)
        self.at.cell.pop(value, None)
        slot = self.at.slot.pop(value, None)
        if slot is not None and slot not in self.reserved:
            self._free_slots[slot.series].append(slot)

    def retire(self, values: Iterable[int]) -> None:
        """Forgets those that nothing after the current statement needs."""
        for value in values:
            if self.next_use(value, 1) == NEVER:
                self.forget(value)

    def restore(self, places: Places) -> None:
        self.at = places.copy()
        self.holder = {register.name: value for value, register in places.register.items()}
        taken = self.reserved | set(places.slot.values())
        for series, count in self.slot_counts.items():
            slots = (Slot(series, number) for number in reversed(range(count)))
            self._free_slots[series] = [slot for slot in slots if slot not in taken]

    def new_slot(self, kind: Type) -> Slot:
        series = "vector" if kind.is_vector else "index" if kind == INDEX else "word"
        free = self._free_slots.setdefault(series, [])
        if free:
            return free.pop()
        self.slot_counts[series] = self.slot_counts.get(series, 0) + 1
        return Slot(series, self.slot_counts[series] - 1)

    def is_saved(self, value: int) -> bool:
        return value in self.at.slot or value in self.at.cell or value in self.fixed

    def evict(self, value: int) -> None:
        if not self.is_saved(value) and self.next_use(value) != NEVER:
            slot = self.at.slot[value] = self.new_slot(self.types[value])
            self.code.append(Move(slot, self.at.register[value], self.types[value]))
        self.unbind(value)

    def free_register(self, vector: bool) -> Register | None:
        for register in self.files[vector]:
            if register.name not in self.holder:
                return register
        return None

    def victim(self, vector: bool) -> int:
        """The value needed last. One that needs no store counts as twice as far."""
        held = (self.holder[register.name] for register in self.files[vector])
        return max(
            (value for value in held if value not in self.locked),
            key=lambda value: (self.next_use(value) - self.now) << self.is_saved(value),
        )

    def take_register(self, vector: bool, wish: Register | None = None) -> Register:
        if wish is not None and wish.name not in self.holder:
            return wish
        register = self.free_register(vector)
        if register is None:
            value = self.victim(vector)
            register = self.at.register[value]
            self.evict(value)
        return register

    def memory(self, address: Address) -> Memory:
        base, index_id = (
            None if p is None else self.in_register(p) for p in address_parts(address)
        )
        return Memory(address, base, index_id)

    def source(self, value: int) -> Operand:
        """The best place to read a value from."""
        place = self.at.register.get(value) or self.fixed.get(value) or self.at.slot.get(value)
        return place or self.memory(self.at.cell[value].address)

    def move_into(self, register: Register, value: int, source: Operand) -> None:
        form = self.at.cell[value].form if isinstance(source, Memory) else None
        self.code.append(Move(register, source, self.types[value], form))

    def in_register(self, value: int, wish: Register | None = None) -> Register:
        """Loads a value if need be, and locks it until the next instruction."""
        if value not in self.at.register:
            source = self.source(value)
            register = self.take_register(self.types[value].is_vector, wish)
            self.move_into(register, value, source)
            self.bind(value, register)
        self.locked.add(value)
        return self.at.register[value]

    def leave_home(self, value: int) -> None:
        """Gives up a home in memory, first fetching the value if it is nowhere else."""
        if value not in self.at.slot and value not in self.fixed and self.next_use(value) != NEVER:
            locked = set(self.locked)
            self.in_register(value)
            self.locked = locked
        del self.at.cell[value]

    def before_writing(self, addresses: Iterable[Address]) -> None:
        for address in addresses:
            for value in [
                v for v, cell in self.at.cell.items() if cell.address.may_overlap(address)
            ]:
                self.leave_home(value)
