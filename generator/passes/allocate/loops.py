"""Arranges the registers at the edges of a loop.

A loop starts every trip with its values in the same places, and ends with the moves that put them
back. A branch is a loop without a counter, so both of its ways end with the same places.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from ...ir import INDEX, Kernel, Loop, LoopVariable
from ...ir.operations import LOADS
from ...ir.program import written_by
from ...targets import RegisterClass
from ..liveness import LoopFacts
from .code import Constant, LoopEnd, LoopStart, Move, Register, Slot
from .places import NEVER, Locations, RegisterPlacement

_SPARE = 3  # registers that no loop may fill: one instruction can need that many
_ADDRESSES = 4  # index values that stay in registers, however crowded the body is


class LoopAllocator:
    def __init__(self, places: RegisterPlacement, kernel: Kernel) -> None:
        self.places, self.time, self.live = places, places.time, places.time.live
        self._deferred = {n.id for n in kernel.nodes if n.op == "const" or n.op in LOADS}
        self._deferred -= self.live.eager_loads

    @contextmanager
    def inside(self, loop: Loop) -> Iterator[None]:
        """Enters a loop, lets the caller allocate its body, and closes it."""
        places, facts = self.places, self.live.loops[loop.counter]
        places.before_writing(dict.fromkeys(written_by(loop.body)))
        start = self._enter(loop, facts)
        places.code.append(start)
        entry, outer = places.at.copy(), places.slots.reserved
        places.slots.reserved = outer | {place for place in start.places if isinstance(place, Slot)}
        for variable, place in zip(loop.variables, start.places, strict=True):
            self.time.deadline[variable.id] = facts.end
            if isinstance(place, Register):
                places.hints[variable.next] = place
        places.retire([variable.id for variable in loop.variables])
        yield
        self._close(loop, entry)
        places.code.append(LoopEnd(start))
        places.slots.reserved = outer
        places.restore(entry)
        for variable in loop.variables:
            del self.time.deadline[variable.id]
        places.retire([*entry.register, *entry.slot, *entry.reload])

    def _residents(self, loop: Loop, facts: LoopFacts, kind: RegisterClass) -> list[int]:
        """Picks the outer values that stay in registers: the most used, as far as there is room."""
        if facts.calls or loop.is_branch:
            return []
        places, count = self.places, len(kind.allocatable)
        own = {v for v in facts.made if places.class_of[v] is kind}
        counted = {v for v in own if v not in self._deferred or len(self.live.uses[v]) > 1}
        room = count - self.live.pressure(facts, counted) - 1
        wanted = [v for v, _ in facts.invariants.most_common() if places.class_of[v] is kind]
        reserved = 1
        if kind is places.general:  # addresses are worth more than any data
            wanted = [value for value in wanted if not places.is_immediate(value)]
            wanted.sort(key=lambda value: places.types[value] != INDEX)
            room = max(room, min(_ADDRESSES, sum(places.types[v] == INDEX for v in wanted)))
            reserved = 2 if loop.predicate else 1  # the counter, and what is tested
        return wanted[: max(min(room, count - _SPARE - reserved), 0)]

    def _place_variable(self, loop: Loop, variable: LoopVariable, fits: bool) -> Register | Slot:
        """Puts a variable's first value in the place that it has on every trip."""
        places = self.places
        places.locked = {other.id for other in loop.variables}
        source = places.in_register(variable.first)
        shared = sum(other.first == variable.first for other in loop.variables) > 1
        shared |= loop.is_branch and variable.first == loop.stop
        if not fits:
            slot = places.at.slot[variable.id] = places.new_slot(variable.id)
            places.code.append(Move(slot, source, variable.type))
            return slot
        if self.time.is_last_use(variable.first) and not shared:
            register = source
            places.forget(variable.first)
        else:
            places.locked.discard(variable.first)
            register = places.take_register(places.class_of[variable.id])
        if register != source:
            places.code.append(Move(register, source, variable.type))
        places.bind(variable.id, register)
        return register

    def _enter(self, loop: Loop, facts: LoopFacts) -> LoopStart:
        places = self.places
        residents = [v for c in reversed(places.registers) for v in self._residents(loop, facts, c)]
        for value in (loop.stop, *filter(places.is_general, residents)):
            if value in places.at.reload:  # closing a trip must not need an address register
                places.drop_reload(value)
        given: list[Register | Slot] = []
        for variable in loop.variables:
            kind = places.class_of[variable.id]
            filled = sum(places.class_of[value] is kind for value in residents)
            filled += sum(place in places.registers[kind] for place in given)
            filled += 1 if kind is places.general else 0  # the counter
            fits = filled < len(kind.allocatable) - _SPARE
            given.append(self._place_variable(loop, variable, fits))
        keep = {variable.id for variable in loop.variables}
        if loop.is_branch:
            places.locked = set(keep)
            tested = places.in_register(loop.stop)
        places.retire([v for v in (*places.at.register, *places.at.slot) if v not in keep])
        if loop.is_branch:
            # Making room only stores, so the tested register is intact even if it is given up.
            self._make_room(facts, keep)
            return LoopStart(loop, None, tested, tuple(given))
        for value in residents:
            places.locked = set(keep)
            # From the far end, so that one more of them does not rename the body's registers.
            registers = reversed(places.registers[places.class_of[value]])
            last_free = next((r for r in registers if r not in places.holder), None)
            places.in_register(value, None if places.is_general(value) else last_free)
            keep.add(value)
        places.locked = keep
        self._make_room(facts, keep)
        counter = places.take_register(places.general)
        places.bind(loop.counter, counter)
        stop = places.source(loop.stop)
        assert isinstance(stop, Register | Slot | Constant)
        return LoopStart(loop, counter, stop, tuple(given))

    def _make_room(self, facts: LoopFacts, keep: set[int]) -> None:
        """Evicts what the body would evict on every trip, and keeps what it would not touch."""
        places = self.places
        for kind, registers in places.registers.items():
            own = {v for v in facts.made if places.class_of[v] is kind}
            held = [v for v, register in places.at.register.items() if register in registers]
            room = len(registers) - self.live.pressure(facts, own) - _SPARE
            room -= sum(v in keep for v in held)
            others = sorted((v for v in held if v not in keep), key=self.time.next_use)
            for value in others[0 if facts.calls else max(room, 0) :]:
                places.evict(value)
            for value in filter(places.is_general, others):
                if value in places.at.reload and value in places.at.register:
                    places.drop_reload(value)

    def _close(self, loop: Loop, entry: Locations) -> None:
        """Moves every value to where the next trip expects it."""
        places = self.places
        becomes = {variable.id: variable.next for variable in loop.variables}
        for value in becomes.values():
            if value in places.at.reload and places.is_general(value):
                places.drop_reload(value)
        for variable, value in becomes.items():
            slot = entry.slot.get(variable)
            if slot is None or places.at.slot.get(value) == slot:
                continue
            places.locked = set()
            if places.at.slot.get(variable) == slot:
                if self.time.next_use(variable) != NEVER:
                    places.in_register(variable)
                del places.at.slot[variable]
            places.code.append(Move(slot, places.in_register(value), places.types[value]))
        places.locked = set()
        # The general registers come last, because reloading the others needs some of them.
        for kind, registers in reversed(places.registers.items()):
            wanted = {r: becomes.get(v, v) for v, r in entry.register.items() if r in registers}
            self._permute(wanted, [] if kind is places.general else registers)

    def _permute(self, wanted: dict[Register, int], spares: list[Register]) -> None:
        """Fills each register with its value. A cycle goes through a free spare, or the frame."""
        places = self.places
        pending = {r: v for r, v in wanted.items() if places.at.register.get(v) != r}
        while pending:
            sources = set(pending.values())
            free = (r for r in pending if places.holder.get(r) not in sources)
            register = next(free, next(iter(pending)))
            occupant = places.holder.get(register)
            if occupant is not None and occupant not in sources:
                places.unbind(occupant)
            elif occupant is not None:
                unused = (r for r in spares if r not in wanted and r not in places.holder)
                if spare := next(unused, None):
                    places.code.append(Move(spare, register, places.types[occupant]))
                    places.unbind(occupant)
                    places.bind(occupant, spare)
                else:
                    places.evict(occupant)
            value = pending.pop(register)
            places.locked = set()
            places.move_into(register, value, places.source(value))
