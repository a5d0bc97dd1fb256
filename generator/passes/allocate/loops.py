"""Registers at the edges of a loop.

A loop starts every trip with its values in the same places, and ends with the moves that put them
back. A branch is a loop without a counter, so both of its ways end with the same places.
"""

from ...ir import INDEX, Kernel, Loop, Node
from ...ir.operations import LOADS
from ...targets import Machine
from ..liveness import LoopFacts
from .carries import CarryBook
from .code import Constant, LoopStart, Move, Register, Slot, is_small
from .places import NEVER, Places

_SPARE = 3  # registers that no loop may pin: one instruction can need that many


class LoopBook(CarryBook):
    def __init__(self, kernel: Kernel, machine: Machine) -> None:
        super().__init__(kernel, machine)
        nodes = (s for s in kernel.statements if isinstance(s, Node))
        self.deferred = {n.id for n in nodes if n.op == "const" or n.op in LOADS}
        self.deferred -= self.live.eager_loads

    def residents(self, loop: Loop, facts: LoopFacts, vector: bool) -> list[int]:
        """The outer values that stay in registers: the most used, in the room the body leaves."""
        if facts.calls or loop.is_branch:
            return []
        own = {v for v in facts.made if self.types[v].is_vector == vector}
        counted = {v for v in own if v not in self.deferred or len(self.live.uses[v]) > 1}
        room = len(self.files[vector]) - self.live.pressure(facts, counted) - 1
        wanted = [
            value
            for value, _ in facts.invariants.most_common()
            if self.types[value].is_vector == vector
            and (vector or not is_small(self.fixed.get(value)))
        ]
        if not vector:  # addresses are worth more than any data
            wanted.sort(key=lambda value: self.types[value] != INDEX)
            room = max(room, min(4, sum(self.types[value] == INDEX for value in wanted)))
        reserved = 2 if loop.predicate and not vector else 1  # the counter, and what is tested
        room = min(room, len(self.files[vector]) - _SPARE - reserved)
        return wanted[: max(room, 0)]

    def enter(self, loop: Loop, facts: LoopFacts) -> LoopStart:
        stay = self.residents(loop, facts, True) + self.residents(loop, facts, False)
        for value in (loop.stop, *(v for v in stay if not self.types[v].is_vector)):
            if value in self.at.cell:  # closing a trip must not need an address register
                self.leave_home(value)
        places: list[Register | Slot] = []
        for variable in loop.variables:
            vector = variable.type.is_vector
            pinned = sum(self.types[v].is_vector == vector for v in stay)
            pinned += sum(place in self.files[vector] for place in places)
            fits = pinned < len(self.files[vector]) - _SPARE - (not vector)
            self.locked = {c.id for c in loop.variables}
            source = self.in_register(variable.first)
            shared = sum(c.first == variable.first for c in loop.variables) > 1
            shared |= loop.is_branch and variable.first == loop.stop
            if not fits:
                place: Register | Slot = self.new_slot(variable.type)
            elif self.next_use(variable.first, 1) == NEVER and not shared:
                place = source
                self.forget(variable.first)
            else:
                self.locked.discard(variable.first)
                place = self.take_register(vector)
            if place != source:
                self.code.append(Move(place, source, variable.type))
            if isinstance(place, Slot):
                self.at.slot[variable.id] = place
            else:
                self.bind(variable.id, place)
            places.append(place)
        keep = {variable.id for variable in loop.variables}
        if loop.is_branch:
            return self.enter_branch(loop, facts, tuple(places))
        self.retire([v for v in (*self.at.register, *self.at.slot) if v not in keep])
        for value in stay:
            self.locked = set(keep)
            # From the far end, so that one more of them does not rename the body's registers.
            free = (r for r in reversed(self.files[True]) if r.name not in self.holder)
            self.in_register(value, next(free, None) if self.types[value].is_vector else None)
            keep.add(value)
        self.locked = keep
        self.make_room(facts, keep)
        counter = self.take_register(False)
        self.bind(loop.counter, counter)
        stop = self.source(loop.stop)
        assert isinstance(stop, Register | Slot | Constant)
        start = LoopStart(loop, counter, stop, tuple(places))
        self.code.append(start)
        return start

    def enter_branch(
        self, branch: Loop, facts: LoopFacts, places: tuple[Register | Slot, ...]
    ) -> LoopStart:
        """Making room only stores, so the tested register is intact even if it is given up."""
        keep = {variable.id for variable in branch.variables}
        self.locked = set(keep)
        tested = self.in_register(branch.stop)
        self.retire([v for v in (*self.at.register, *self.at.slot) if v not in keep])
        self.make_room(facts, keep)
        start = LoopStart(branch, None, tested, places)
        self.code.append(start)
        return start

    def make_room(self, facts: LoopFacts, keep: set[int]) -> None:
        """Evicts what the body would evict on every trip, and keeps what it would not touch."""
        for vector, registers in self.files.items():
            own = {v for v in facts.made if self.types[v].is_vector == vector}
            held = [v for v, register in self.at.register.items() if register in registers]
            room = len(registers) - self.live.pressure(facts, own) - _SPARE
            room -= sum(v in keep for v in held)
            others = sorted((v for v in held if v not in keep), key=self.next_use)
            for value in others[0 if facts.calls else max(room, 0) :]:
                self.evict(value)
            for value in others:
                if value in self.at.cell and value in self.at.register and not vector:
                    self.leave_home(value)

    def close(self, loop: Loop, entry: Places) -> None:
        """Moves every value to where the next trip expects it."""
        becomes = {variable.id: variable.next for variable in loop.variables}
        for value in becomes.values():
            if value in self.at.cell and not self.types[value].is_vector:
                self.leave_home(value)
        for carried, value in becomes.items():
            slot = entry.slot.get(carried)
            if slot is None or self.at.slot.get(value) == slot:
                continue
            self.locked = set()
            if self.at.slot.get(carried) == slot:
                if self.next_use(carried) != NEVER:
                    self.in_register(carried)
                del self.at.slot[carried]
            self.code.append(Move(slot, self.in_register(value), self.types[value]))
        self.locked = set()
        for vector in (True, False):  # vectors first: reading their homes needs general registers
            wanted = {
                r: becomes.get(v, v) for v, r in entry.register.items() if r in self.files[vector]
            }
            self.permute(wanted)

    def permute(self, wanted: dict[Register, int]) -> None:
        """Fills each register with its value. A cycle goes through a spare vector, or the frame."""
        pending = {r: v for r, v in wanted.items() if self.at.register.get(v) != r}
        while pending:
            sources = set(pending.values())
            free = (r for r in pending if self.holder.get(r.name) not in sources)
            register = next(free, next(iter(pending)))
            if register.name in self.holder:
                occupant = self.holder[register.name]
                kind = self.types[occupant]
                unused = (
                    r for r in self.files[True] if r not in wanted and r.name not in self.holder
                )
                spare = next(unused, None) if occupant in sources and kind.is_vector else None
                if spare:
                    self.code.append(Move(spare, register, kind))
                elif occupant in sources:
                    self.evict(occupant)
                self.unbind(occupant)
                if spare:
                    self.bind(occupant, spare)
            value = pending.pop(register)
            self.locked = set()
            self.move_into(register, value, self.source(value))
