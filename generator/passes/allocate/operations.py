"""Chooses the operands and the destination of a load, a store or a plain operation."""

from ...ir import Node
from ...ir.operations import COMMUTATIVE
from ...targets import Instruction, Target
from ..liveness import address_parts
from .code import RENAMES, Compute, Deferred, Operand, Register
from .places import NEVER, RegisterPlacement, Reload

_ROOM = 4  # free registers that cost no push: with more, a word is kept to save reading it again


class OperationAllocator:
    def __init__(self, places: RegisterPlacement, target: Target) -> None:
        self.places, self.time, self.target = places, places.time, target
        saved = places.assembly.abi.callee_saved
        self._volatile = [r for r in places.registers[places.general] if r not in saved]
        self._loop_ends = {facts.end for facts in self.time.live.loops.values()}

    def load(self, node: Node, instruction: Instruction) -> None:
        """Records where the value is. Most loads happen only when it is first needed."""
        places, address = self.places, node.address
        assert address is not None
        places.code.append(Deferred(node))
        whole = node.op == "load" and address.size == node.type.size
        places.at.reload[node.id] = Reload(address, instruction, whole, node.op == "load_splat")
        if node.id in self.time.live.eager_loads:
            places.drop_reload(node.id)
            places.retire(part for part in address_parts(address) if part is not None)

    def store(self, node: Node, instruction: Instruction) -> None:
        places, address, value = self.places, node.address, node.args[0]
        assert address is not None
        places.before_writing([address])
        register = places.in_register(value)
        places.code.append(Compute(node, instruction, None, (register,), places.memory(address)))
        if node.id in self.time.live.reloadable_stores:
            load = self.target.instruction(node._replace(op="load", args=()), None)
            assert load is not None
            places.at.reload[value] = Reload(address, load, whole=True)
        places.retire(sorted(places.locked))

    def compute(self, node: Node, instruction: Instruction) -> None:
        places, tied = self.places, instruction.tied
        held = places.at.register
        if not tied and node.op not in RENAMES and all(map(held.__contains__, node.args)):
            self._compute_in_registers(node, instruction)
            return
        args = self._operand_order(node, tied)
        places.locked.update(arg for arg in args if arg in held)
        operands: dict[int, Operand] = {}
        for i in sorted(range(len(args)), key=lambda i: i == instruction.fold):
            arg = args[i]
            if instruction.immediate and i == 1 and places.is_immediate(arg):
                operands[i] = places.constants[arg]
            elif (i == instruction.fold and self._should_fold(arg, instruction)) or (
                tied and i == 0 and args.count(arg) == 1
            ):
                operands[i] = places.source(arg)
            else:
                operands[i] = places.in_register(arg)
        touched = sorted(places.locked.union(args))
        if tied:
            operands[0] = to = self._overwritable(node, args[0], operands[0])
        else:
            places.unbind_dying(touched)
            places.locked = set()
            kind, hint, source = places.class_of[node.id], places.hints.get(node.id), operands[0]
            if node.op in RENAMES and isinstance(source, Register):
                hint = source if source in places.registers[kind] else hint
            to = places.take_register(kind, hint)
        places.retire(touched)
        in_order = tuple(operands[i] for i in range(len(args)))
        places.code.append(Compute(node, instruction, to, in_order))
        places.bind(node.id, to)

    def _compute_in_registers(self, node: Node, instruction: Instruction) -> None:
        """Handles the usual case, which has nothing to decide."""
        places = self.places
        operands = tuple(map(places.at.register.__getitem__, node.args))
        dying = [value for value in sorted(node.args) if self.time.next_use(value, 1) == NEVER]
        for value in dying:
            places.unbind(value)
        to = places.register_for(node.id)
        for value in dying:
            places.forget(value)
        places.code.append(Compute(node, instruction, to, operands))
        places.bind(node.id, to)

    def _should_fold(self, value: int, instruction: Instruction) -> bool:
        """Tells whether to leave an operand in memory: yes, unless it deserves a register."""
        places = self.places
        if value in places.at.register or (value in places.constants and places.is_general(value)):
            return False
        reload = places.at.reload.get(value)
        elsewhere = value in places.at.slot or value in places.constants
        if reload and not elsewhere and not reload.can_be_operand_of(instruction):
            return False
        again = self.time.next_use(value, 1)
        if again == NEVER or again in self._loop_ends:
            return True
        if places.free_register(places.class_of[value]):
            return False
        victim = places.victim(places.class_of[value])
        return self.time.next_use(victim) <= again or not places.is_saved(victim)

    def _operand_order(self, node: Node, tied: bool) -> tuple[int, ...]:
        """Puts first the operand that is best kept in a register, and overwritten if `tied`."""
        places = self.places
        if node.op not in COMMUTATIVE or places.is_immediate(node.args[1]):
            return node.args
        roomy = tied and sum(r not in places.holder for r in self._volatile) > _ROOM
        hint = places.hints.get(node.id)

        def claim(value: int) -> tuple[bool, bool, bool, int]:
            register, again = places.at.register.get(value), self.time.next_use(value, 1)
            held = register is not None
            dying = tied and again == NEVER and (held or (roomy and value not in places.constants))
            return dying, held, dying and held and register == hint, 0 if held else -again

        a, b = node.args
        return (b, a) if claim(b) > claim(a) else (a, b)

    def _overwritable(self, node: Node, value: int, source: Operand) -> Register:
        """Returns a register that holds a tied instruction's first operand, and may lose it."""
        if isinstance(source, Register) and self.time.is_last_use(value):
            return source
        register = self.places.register_for(node.id)
        self.places.move_into(register, value, source)
        return register
