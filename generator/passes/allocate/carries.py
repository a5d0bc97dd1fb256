"""Chooses registers for the operations of `ir.carries`. The carries themselves need none.

A product writes two registers, and may insist on one for its first factor. While a carry is alive,
every move must leave the flags alone.
"""

from ...ir import CARRY, Kernel, Node
from ...ir.operations import PAIRS
from ...targets import Instruction, Target
from .code import Compute, Deferred, Move, Operand, Register
from .places import RegisterPlacement


class ChainAllocator:
    def __init__(self, places: RegisterPlacement, kernel: Kernel, target: Target) -> None:
        self.places, self.time = places, places.time
        self._first_of_pair: Node | None = None
        for node in kernel.nodes:
            if node.op == "mul_low":
                product = target.instruction(node, node.type)
                if product and product.pinned:
                    places.hints[node.args[0]] = Register(product.pinned)
        # Other values take a pinned register last.
        places.registers[places.general].sort(key=set(places.hints.values()).__contains__)

    def link(self, node: Node, instruction: Instruction) -> None:
        places = self.places
        if node.op in PAIRS:
            self._first_of_pair = node
            places.code.append(Deferred(node))
            return
        first, self._first_of_pair = self._first_of_pair, None
        words = [arg for arg in node.args if places.types[arg] != CARRY]
        places.locked.update(word for word in words if word in places.at.register)
        if node.op == "mul_low":
            self._product(node, instruction, first)
        elif words:
            self._sum(node, instruction, words)
        else:
            places.code.append(Compute(node, instruction, None, ()))
        for made in (first, node):
            if made is not None and made.type == CARRY:
                uses = self.time.live.uses[made.id]
                places.flags_needed_until = max([places.flags_needed_until, *uses])
        places.retire([node.id])

    def _second_operand(self, value: int, instruction: Instruction) -> Operand:
        """Memory is as fast as a register here, and leaves the registers to the sums."""
        places = self.places
        if instruction.immediate and places.is_immediate(value):
            return places.constants[value]
        reload = places.at.reload.get(value)
        in_memory = value in places.at.slot or (reload is not None and reload.whole)
        if instruction.fold == 1 and in_memory and value not in places.constants:
            return places.source(value)
        return places.in_register(value)

    def _may_overwrite(self, value: int) -> bool:
        return value in self.places.at.register and self.time.is_last_use(value)

    def _sum(self, node: Node, instruction: Instruction, words: list[int]) -> None:
        places, (a, b) = self.places, words
        if node.op == "addc" and self._may_overwrite(b) and not self._may_overwrite(a):
            a, b = b, a
        second = self._second_operand(b, instruction)
        to = source = places.source(a)
        if not self._may_overwrite(a):
            to = places.register_for(node.id)
            places.move_into(to, a, source)
        assert isinstance(to, Register)
        places.retire(sorted(places.locked.union(words)))
        places.code.append(Compute(node, instruction, to, (to, second)))
        places.bind(node.id, to)

    def _pin(self, value: int, register: Register) -> None:
        """Moves a value to this very register, and the register's occupant out of the way."""
        places = self.places
        occupant = places.holder.get(register)
        if occupant == value:
            return
        if occupant is not None:
            spare = register if places.is_saved(occupant) else places.take_register(places.general)
            places.unbind(occupant)
            if spare != register:
                places.code.append(Move(spare, register, places.types[occupant]))
                places.bind(occupant, spare)
        places.holder[register] = value  # so that no part of an address takes the register
        places.locked.add(value)
        places.move_into(register, value, places.source(value))
        places.unbind(value)
        places.bind(value, register)

    def _product(self, node: Node, instruction: Instruction, high: Node | None) -> None:
        places, (shared, other) = self.places, node.args
        if instruction.pinned:
            self._pin(shared, Register(instruction.pinned))
        operands = places.in_register(shared), self._second_operand(other, instruction)
        touched = sorted(places.locked.union(node.args))
        places.unbind_dying(touched)
        places.locked = {shared, node.id}
        to = places.take_register(places.general)
        places.bind(node.id, to)
        second = places.take_register(places.general)
        places.retire(touched)
        places.code.append(Compute(node, instruction, to, operands, second=second))
        if high is not None:
            places.bind(high.id, second)
