"""Register allocation in one sweep.

It evicts the value whose next use is furthest, folds memory operands into instructions, and
reads inputs and constants again from where they came. A loop starts every trip with its values
in the same places, and ends with the moves that put them back. Nothing here is trusted:
`check_allocation` replays the result.
"""

from ..ir import INDEX, Address, Block, Call, Kernel, Loop, Node
from ..ir.operations import CHAINED, COMMUTATIVE, LOADS
from ..ir.program import written_by
from ..targets import Form, Target
from .allocate_carries import CarryBook
from .liveness import LoopFacts, address_parts
from .machine import (
    Allocation,
    Compute,
    Constant,
    Deferred,
    Invoke,
    LoopEnd,
    LoopStart,
    Memory,
    Move,
    Operand,
    Register,
    Slot,
    is_small,
)
from .registers import NEVER, Cell, Places

_RENAMES = ("resize", "declassify")
_SPARE = 3  # registers that no loop may pin: one instruction can need that many


def allocate(kernel: Kernel, target: Target) -> Allocation:
    """The kernel must be lowered for the target and simplified."""
    machine = target.machine
    assert machine is not None
    allocator = _Allocator(kernel, target)
    for param, name in zip(kernel.params, machine.arguments, strict=False):
        allocator.bind(param.id, Register(name))
    allocator.retire([param.id for param in kernel.params])
    allocator.block(kernel.body)
    if kernel.result is not None:
        allocator.tick()
        source = allocator.source(kernel.result)
        allocator.move_into(Register(machine.result), kernel.result, source)
    return Allocation(kernel, tuple(allocator.code), allocator.slot_counts)


class _Allocator(CarryBook):
    def __init__(self, kernel: Kernel, target: Target) -> None:
        assert target.machine is not None
        super().__init__(kernel, target.machine)
        self.target = target
        self.loop_ends = {facts.end for facts in self.live.loops.values()}
        nodes = (s for s in kernel.statements if isinstance(s, Node))
        self.deferred = {n.id for n in nodes if n.op == "const" or n.op in LOADS}
        self.deferred -= self.live.eager_loads

    def tick(self) -> None:
        self.now += 1
        self.locked = set()

    def block(self, block: Block) -> None:
        for statement in block:
            self.tick()
            if isinstance(statement, Loop):
                self.loop(statement)
            elif isinstance(statement, Call):
                self.call(statement)
            elif statement.address is not None:
                self.access(statement, statement.address)
            elif statement.op == "const":
                self.code.append(Deferred(statement))
            elif statement.op in CHAINED:
                self.link(statement, self.form(statement))
            else:
                self.compute(statement)

    def form(self, node: Node) -> Form:
        form = self.target.form(node, self.types[node.args[0]] if node.args else None)
        if form is None:
            raise ValueError(f"{node.op} on {node.type.name} was not lowered")
        return form

    def access(self, node: Node, address: Address) -> None:
        form = self.form(node)
        if node.op != "store":
            self.code.append(Deferred(node))
            whole = node.op == "load" and address.size == node.type.size
            self.at.cell[node.id] = Cell(address, form, whole)
            if node.id in self.live.eager_loads:
                self.leave_home(node.id)
                self.retire(part for part in address_parts(address) if part is not None)
            return
        value = node.args[0]
        self.before_writing([address])
        register = self.in_register(value)
        self.code.append(Compute(node, form, None, (register,), self.memory(address)))
        if node.id in self.live.homing_stores:
            self.at.cell[value] = Cell(address, self.form(node._replace(op="load", args=())), True)
        self.retire(sorted(self.locked))

    def should_fold(self, value: int, form: Form) -> bool:
        """Whether to leave an operand in memory: yes, unless it deserves a register."""
        cell = self.at.cell.get(value)
        only_at_home = cell and value not in self.at.slot and value not in self.fixed
        if value in self.at.register or (
            cell and only_at_home and (form.aligned or not cell.whole)
        ):
            return False
        vector = self.types[value].is_vector
        if value in self.fixed and not vector:
            return False
        again = self.next_use(value, 1)
        if again == NEVER or again in self.loop_ends:
            return True
        if self.free_register(vector):
            return False
        victim = self.victim(vector)
        return self.next_use(victim) <= again or not self.is_saved(victim)

    def operand_order(self, node: Node, form: Form) -> tuple[int, ...]:
        if node.op not in COMMUTATIVE or is_small(self.fixed.get(node.args[1])):
            return node.args

        def claim(value: int) -> tuple[bool, bool, int]:
            """The first operand is the one to have in a register, and to overwrite."""
            held, again = value in self.at.register, self.next_use(value, 1)
            return form.tied and held and again == NEVER, held, 0 if held else -again

        a, b = node.args
        return (b, a) if claim(b) > claim(a) else (a, b)

    def compute(self, node: Node) -> None:
        form = self.form(node)
        held = self.at.register
        if not form.tied and node.op not in _RENAMES and all(map(held.__contains__, node.args)):
            self.compute_in_registers(node, form)
            return
        args = self.operand_order(node, form)
        self.locked.update(arg for arg in args if arg in self.at.register)
        operands: dict[int, Operand] = {}
        for i in sorted(range(len(args)), key=lambda i: i == form.fold):
            arg = args[i]
            if form.immediate and i == 1 and is_small(self.fixed.get(arg)):
                operands[i] = self.fixed[arg]
            elif (i == form.fold and self.should_fold(arg, form)) or (
                form.tied and i == 0 and args.count(arg) == 1
            ):
                operands[i] = self.source(arg)
            else:
                operands[i] = self.in_register(arg)
        touched = sorted(self.locked.union(args))
        if form.tied:
            operands[0] = to = self.overwritable(node, args[0], operands[0])
        else:
            for value in touched:  # its register is free now, but not yet its slot
                if self.next_use(value, 1) == NEVER:
                    self.unbind(value)
            self.locked = set()
            wish = self.wishes.get(node.id)
            if node.op in _RENAMES and isinstance(source := operands[0], Register):
                wish = source if source in self.files[node.type.is_vector] else wish
            to = self.take_register(node.type.is_vector, wish)
        self.retire(touched)
        self.code.append(Compute(node, form, to, tuple(operands[i] for i in range(len(args)))))
        self.bind(node.id, to)

    def compute_in_registers(self, node: Node, form: Form) -> None:
        """The usual case, which has nothing to decide."""
        operands = tuple(map(self.at.register.__getitem__, node.args))
        spent = [value for value in sorted(node.args) if self.next_use(value, 1) == NEVER]
        for value in spent:  # its register is free now, but not yet its slot
            self.unbind(value)
        to = self.take_register(node.type.is_vector, self.wishes.get(node.id))
        for value in spent:
            self.forget(value)
        self.code.append(Compute(node, form, to, operands))
        self.bind(node.id, to)

    def overwritable(self, node: Node, value: int, source: Operand) -> Register:
        """A register that holds the first operand of a two-address instruction, and may lose it."""
        if isinstance(source, Register) and self.next_use(value, 1) == NEVER:
            return source
        register = self.take_register(node.type.is_vector, self.wishes.get(node.id))
        self.move_into(register, value, source)
        return register

    def call(self, call: Call) -> None:
        self.before_writing(call.written)
        for arg in call.args:
            if isinstance(arg, int) and arg in self.at.cell:
                self.leave_home(arg)
        for value in list(self.at.register):
            self.evict(value)

        def place(value: int | None) -> Slot | Constant | None:
            if value is None:
                return None
            fixed = self.fixed.get(value)
            return fixed if isinstance(fixed, Constant) else self.at.slot[value]

        operands: list[Operand] = []
        for arg in call.args:
            if isinstance(arg, Address):
                operands.append(Memory(arg, self.at.slot.get(arg.buffer.id), place(arg.via)))
            else:
                operands.append(self.source(arg))
        self.code.append(Invoke(call, tuple(operands)))
        self.retire(list(self.at.slot))

    def loop(self, loop: Loop) -> None:
        facts = self.live.loops[loop.counter]
        self.before_writing(dict.fromkeys(written_by(loop.body)))
        start = self.enter(loop, facts)
        entry = self.at.copy()
        outer = self.reserved
        self.reserved = outer | {place for place in start.places if isinstance(place, Slot)}
        for carry, place in zip(loop.carries, start.places, strict=True):
            self.deadline[carry.id] = facts.end
            if isinstance(place, Register):
                self.wishes[carry.next] = place
        self.retire([carry.id for carry in loop.carries])
        self.block(loop.body)
        self.tick()
        self.close(loop, entry)
        self.code.append(LoopEnd(start))
        self.reserved = outer
        self.restore(entry)
        for carry in loop.carries:
            del self.deadline[carry.id]
        self.retire([*entry.register, *entry.slot, *entry.cell])

    def residents(self, facts: LoopFacts, vector: bool) -> list[int]:
        """The outer values that stay in registers: the most used, in the room the body leaves."""
        if facts.calls:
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
        room = min(room, len(self.files[vector]) - _SPARE - 1)
        return wanted[: max(room, 0)]

    def enter(self, loop: Loop, facts: LoopFacts) -> LoopStart:
        stay = self.residents(facts, True) + self.residents(facts, False)
        for value in (loop.stop, *(v for v in stay if not self.types[v].is_vector)):
            if value in self.at.cell:  # closing a trip must not need an address register
                self.leave_home(value)
        places: list[Register | Slot] = []
        for carry in loop.carries:
            vector = carry.type.is_vector
            pinned = sum(self.types[v].is_vector == vector for v in stay)
            pinned += sum(place in self.files[vector] for place in places)
            fits = pinned < len(self.files[vector]) - _SPARE - (not vector)
            self.locked = {c.id for c in loop.carries}
            source = self.in_register(carry.first)
            shared = sum(c.first == carry.first for c in loop.carries) > 1
            if not fits:
                place: Register | Slot = self.new_slot(carry.type)
            elif self.next_use(carry.first, 1) == NEVER and not shared:
                place = source
                self.forget(carry.first)
            else:
                self.locked.discard(carry.first)
                place = self.take_register(vector)
            if place != source:
                self.code.append(Move(place, source, carry.type))
            if isinstance(place, Slot):
                self.at.slot[carry.id] = place
            else:
                self.bind(carry.id, place)
            places.append(place)
        keep = {carry.id for carry in loop.carries}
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
        becomes = {carry.id: carry.next for carry in loop.carries}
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
        """Fills each register with its value, through the frame where the moves form a cycle."""
        pending = {r: v for r, v in wanted.items() if self.at.register.get(v) != r}
        while pending:
            sources = set(pending.values())
            free = (r for r in pending if self.holder.get(r.name) not in sources)
            register = next(free, next(iter(pending)))
            if register.name in self.holder:
                occupant = self.holder[register.name]
                if occupant in sources:
                    self.evict(occupant)
                self.unbind(occupant)
            value = pending.pop(register)
            self.locked = set()
            self.move_into(register, value, self.source(value))
