"""Register allocation in one sweep.

It evicts the value whose next use is furthest, folds memory operands into instructions, and
reads inputs and constants again from where they came. Nothing here is trusted:
`check_allocation` replays the result.
"""

from ...ir import Address, Block, Call, Kernel, Loop, Node
from ...ir.operations import CHAINED, COMMUTATIVE
from ...ir.program import written_by
from ...targets import Form, Target
from ..liveness import address_parts
from .code import (
    Allocation,
    Compute,
    Constant,
    Deferred,
    Invoke,
    LoopEnd,
    Memory,
    Operand,
    Register,
    Slot,
    is_small,
)
from .loops import LoopBook
from .places import NEVER, Cell

_Held = dict[int, Register]
_RENAMES = ("resize", "declassify")
_ROOM = 4  # free registers that cost no push: with more, a word is kept to save reading it again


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


def _parts(arg: Address | int) -> list[int]:
    """The values that an argument is made of. A call finds a table by its name."""
    if isinstance(arg, int):
        return [arg]
    base = None if arg.buffer.role in ("scratch", "table") else arg.buffer.id
    return [part for part in (base, arg.index_id) if part is not None]


class _Allocator(LoopBook):
    def __init__(self, kernel: Kernel, target: Target) -> None:
        assert target.machine is not None
        super().__init__(kernel, target.machine)
        self.target = target
        saved = target.machine.callee_saved
        self.volatile = [register for register in self.files[False] if register.name not in saved]
        self.loop_ends = {facts.end for facts in self.live.loops.values()}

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

        roomy = form.tied and sum(r.name not in self.holder for r in self.volatile) > _ROOM
        wish = self.wishes.get(node.id)

        def claim(value: int) -> tuple[bool, bool, bool, int]:
            """The first operand is the one to have in a register, and to overwrite."""
            register, again = self.at.register.get(value), self.next_use(value, 1)
            held = register is not None
            spent = form.tied and again == NEVER and (held or (roomy and value not in self.fixed))
            return spent, held, spent and held and register == wish, 0 if held else -again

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

    def direct_arguments(self, call: Call) -> list[_Held]:
        """For each argument, its parts whose registers are still intact when its turn comes."""
        assert self.target.machine is not None
        intact, direct = dict(self.at.register), []
        for arg, name in zip(call.args, self.target.machine.arguments, strict=False):
            parts, occupant = _parts(arg), self.holder.get(name)
            held = {value: intact[value] for value in parts if value in intact}
            if isinstance(arg, Address) and arg.index_id is not None and arg.index_id == occupant:
                held.pop(arg.index_id, None)  # the base gets there first
            moved = isinstance(arg, Address) and (arg.offset or arg.index_id is not None)
            if occupant is not None and (moved or parts != [occupant]):
                intact.pop(occupant, None)
            direct.append(held)
        return direct

    def call(self, call: Call) -> None:
        self.before_writing(call.written)
        for arg in call.args:
            if isinstance(arg, int) and arg in self.at.cell:
                self.leave_home(arg)
        direct = self.direct_arguments(call)
        fetched = {
            value
            for arg, held in zip(call.args, direct, strict=True)
            for value in _parts(arg)
            if value not in held
        }
        for value in list(self.at.register):
            if value in fetched or self.next_use(value, 1) != NEVER:
                self.evict(value)
            self.unbind(value)

        def place(value: int | None, held: _Held) -> Register | Slot | Constant | None:
            if value is None:
                return None
            fixed = self.fixed.get(value)
            return fixed if isinstance(fixed, Constant) else held.get(value) or self.at.slot[value]

        operands: list[Operand] = []
        for arg, held in zip(call.args, direct, strict=True):
            if isinstance(arg, Address):
                base = held.get(arg.buffer.id) or self.at.slot.get(arg.buffer.id)
                operands.append(Memory(arg, base, place(arg.index_id, held)))
            else:
                operands.append(held.get(arg) or self.source(arg))
        self.code.append(Invoke(call, tuple(operands)))
        self.retire(list(self.at.slot))
        if call.result is not None:
            assert self.target.machine is not None
            self.bind(call.result, Register(self.target.machine.result))

    def loop(self, loop: Loop) -> None:
        facts = self.live.loops[loop.counter]
        self.before_writing(dict.fromkeys(written_by(loop.body)))
        start = self.enter(loop, facts)
        entry = self.at.copy()
        outer = self.reserved
        self.reserved = outer | {place for place in start.places if isinstance(place, Slot)}
        for variable, place in zip(loop.variables, start.places, strict=True):
            self.deadline[variable.id] = facts.end
            if isinstance(place, Register):
                self.wishes[variable.next] = place
        self.retire([variable.id for variable in loop.variables])
        self.block(loop.body)
        self.tick()
        self.close(loop, entry)
        self.code.append(LoopEnd(start))
        self.reserved = outer
        self.restore(entry)
        for variable in loop.variables:
            del self.deadline[variable.id]
        self.retire([*entry.register, *entry.slot, *entry.cell])
