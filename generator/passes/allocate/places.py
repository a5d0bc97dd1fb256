"""Tracks where each value is, and emits the moves that change that.

A value may be in a register, in a slot of the frame, or both. It need not be spilled if it can be
rematerialised: a constant is made again, and a value is read again from the memory that it was
loaded from or stored to.
"""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ...ir import INDEX, Address, Kernel
from ...targets import Instruction, RegisterClass, Target
from ..liveness import Liveness, address_parts
from .code import Action, Constant, MemoryOperand, Move, Operand, Register, Slot, TableStart

NEVER = 1 << 60


class Timeline:
    """The timeline knows the present statement, and when each value is needed next."""

    def __init__(self, live: Liveness) -> None:
        self.live = live
        self.now = 0
        self.deadline: dict[int, int] = {}  # a loop variable's later uses are of another trip's

    def next_use(self, value: int, skip: int = 0) -> int:
        """Returns the time of the first use from `skip` statements on, or NEVER."""
        uses = self.live.uses[value]
        i = bisect_left(uses, self.now + skip)
        return uses[i] if i < len(uses) and uses[i] <= self.deadline.get(value, NEVER) else NEVER

    def is_last_use(self, value: int) -> bool:
        """Tells whether nothing after the present statement needs the value."""
        return self.next_use(value, 1) == NEVER


class SlotPool:
    """The pool hands out the slots of the frame, and takes them back."""

    def __init__(self) -> None:
        self.counts: dict[str, int] = {}  # by series
        self.reserved: set[Slot] = set()  # for the variables of the loops that are open
        self._free: dict[str, list[Slot]] = {}

    def take(self, series: str) -> Slot:
        if free := self._free.setdefault(series, []):
            return free.pop()
        self.counts[series] = self.counts.get(series, 0) + 1
        return Slot(series, self.counts[series] - 1)

    def release(self, slot: Slot) -> None:
        if slot not in self.reserved:
            self._free[slot.series].append(slot)

    def release_all_but(self, taken: Iterable[Slot]) -> None:
        kept = self.reserved.union(taken)
        for series, count in self.counts.items():
            slots = (Slot(series, number) for number in reversed(range(count)))
            self._free[series] = [slot for slot in slots if slot not in kept]


class Reload(NamedTuple):
    """A reload says how to rematerialise a value from the kernel's own memory."""

    address: Address
    load: Instruction
    whole: bool  # the memory holds exactly the value
    repeated: bool = False  # the memory holds one lane of it, and all lanes are equal

    def can_be_operand_of(self, instruction: Instruction) -> bool:
        broadcast = self.repeated and self.address.size == instruction.broadcast
        return not instruction.aligned and (self.whole or broadcast)


@dataclass
class Locations:
    """These are the places of the values at one point of the code."""

    register: dict[int, Register] = field(default_factory=dict)
    slot: dict[int, Slot] = field(default_factory=dict)
    reload: dict[int, Reload] = field(default_factory=dict)

    def copy(self) -> "Locations":
        return Locations(dict(self.register), dict(self.slot), dict(self.reload))


class RegisterPlacement:
    """The placement puts values in registers on demand, and appends its moves to `code`."""

    def __init__(self, kernel: Kernel, target: Target, time: Timeline) -> None:
        assert target.assembly is not None
        self.time, self.slots, self.assembly = time, SlotPool(), target.assembly
        self.types = kernel.types()
        self.general = target.isa.registers[0]
        self.registers = {c: [*map(Register, c.allocatable)] for c in target.isa.registers}
        classes = {kind: target.register_class(kind) for kind in set(self.types.values())}
        self.class_of = {value: classes[kind] for value, kind in self.types.items()}
        self.constants: dict[int, Constant | TableStart] = {
            **{v: Constant(self.types[v], n) for v, n in kernel.constants().items()},
            **{b.id: TableStart(b) for b in kernel.locals if b.table},
        }
        self.code: list[Action] = []
        self.at = Locations()
        self.holder: dict[Register, int] = {}
        self.locked: set[int] = set()  # values that the present instruction needs in registers
        self.hints: dict[int, Register] = {}  # where a value would save a move, if that is free
        self.flags_needed_until = 0

    def is_general(self, value: int) -> bool:
        return self.class_of[value] is self.general

    def is_immediate(self, value: int) -> bool:
        """Tells whether the value is a constant whose low word fits an instruction."""
        constant = self.constants.get(value)
        return isinstance(constant, Constant) and self.assembly.is_immediate(constant.value)

    def is_saved(self, value: int) -> bool:
        """Tells whether the value could leave its register without a spill."""
        return value in self.at.slot or value in self.at.reload or value in self.constants

    def bind(self, value: int, register: Register) -> None:
        self.at.register[value], self.holder[register] = register, value

    def unbind(self, value: int) -> None:
        if value in self.at.register:
            del self.holder[self.at.register.pop(value)]

    def forget(self, value: int) -> None:
        self.unbind(value)
        self.at.reload.pop(value, None)
        if value in self.at.slot:
            self.slots.release(self.at.slot.pop(value))

    def retire(self, values: Iterable[int]) -> None:
        """Forgets those of the values that nothing after the present statement needs."""
        for value in values:
            if self.time.is_last_use(value):
                self.forget(value)

    def unbind_dying(self, values: Iterable[int]) -> None:
        """Frees their registers for the instruction's result. Their slots may still be read."""
        for value in values:
            if self.time.is_last_use(value):
                self.unbind(value)

    def restore(self, locations: Locations) -> None:
        self.at = locations.copy()
        self.holder = {register: value for value, register in locations.register.items()}
        self.slots.release_all_but(locations.slot.values())

    def new_slot(self, value: int) -> Slot:
        if not self.is_general(value):
            return self.slots.take(self.class_of[value].name)
        return self.slots.take("index" if self.types[value] is INDEX else "word")

    def evict(self, value: int) -> None:
        if not self.is_saved(value) and self.time.next_use(value) != NEVER:
            slot = self.at.slot[value] = self.new_slot(value)
            self.code.append(Move(slot, self.at.register[value], self.types[value]))
        self.unbind(value)

    def free_register(self, kind: RegisterClass) -> Register | None:
        for register in self.registers[kind]:
            if register not in self.holder:
                return register
        return None

    def victim(self, kind: RegisterClass) -> int:
        """Returns the value to evict by Belady's rule: the one whose next use is furthest.

        One that needs no spill counts as twice as far.
        """
        held = (self.holder[register] for register in self.registers[kind])
        next_use, now = self.time.next_use, self.time.now
        return max(
            (value for value in held if value not in self.locked),
            key=lambda value: (next_use(value) - now) * (2 if self.is_saved(value) else 1),
        )

    def take_register(self, kind: RegisterClass, hint: Register | None = None) -> Register:
        if hint is not None and hint not in self.holder:
            return hint
        register = self.free_register(kind)
        if register is None:
            value = self.victim(kind)
            register = self.at.register[value]
            self.evict(value)
        return register

    def register_for(self, value: int) -> Register:
        """Takes a register for a value that is about to be computed."""
        return self.take_register(self.class_of[value], self.hints.get(value))

    def memory(self, address: Address) -> MemoryOperand:
        base, index = (None if p is None else self.in_register(p) for p in address_parts(address))
        return MemoryOperand(address, base, index)

    def source(self, value: int) -> Operand:
        """Returns the best place to read a value from."""
        place = self.at.register.get(value) or self.constants.get(value) or self.at.slot.get(value)
        return place or self.memory(self.at.reload[value].address)

    def move_into(self, register: Register, value: int, source: Operand) -> None:
        kind, instruction = self.types[value], None
        if isinstance(source, MemoryOperand):
            instruction = self.at.reload[value].load
        elif self.time.now <= self.flags_needed_until and source == Constant(kind, 0):
            instruction = self.assembly.zero_keeping_flags if self.is_general(value) else None
        self.code.append(Move(register, source, kind, instruction))

    def in_register(self, value: int, hint: Register | None = None) -> Register:
        """Loads a value if need be, and locks it until the next instruction."""
        if value not in self.at.register:
            source = self.source(value)
            register = self.take_register(self.class_of[value], hint)
            self.move_into(register, value, source)
            self.bind(value, register)
        self.locked.add(value)
        return self.at.register[value]

    def drop_reload(self, value: int) -> None:
        """Stops relying on memory for a value, after fetching it if it is nowhere else."""
        elsewhere = value in self.at.slot or value in self.constants
        if not elsewhere and self.time.next_use(value) != NEVER:
            locked = set(self.locked)
            self.in_register(value)
            self.locked = locked
        del self.at.reload[value]

    def before_writing(self, addresses: Iterable[Address]) -> None:
        """Drops the reloads that a write to these addresses could spoil."""
        for address in addresses:
            reloads = self.at.reload.items()
            for value in [v for v, reload in reloads if reload.address.may_overlap(address)]:
                self.drop_reload(value)
