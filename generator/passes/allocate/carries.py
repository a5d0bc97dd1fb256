"""Registers for the operations of `ir.carries`. The carries themselves need none.

A product reads its first factor from one particular register, and writes two. While a carry is
alive, every move must leave the flags alone, which only the usual way to load 0 does not.
"""

from ...ir import CARRY, Kernel, Node
from ...ir.operations import PAIRS
from ...targets import Form, Machine
from .code import Compute, Constant, Deferred, Move, Operand, Register, is_small
from .places import NEVER, RegisterBook

_PLAIN_MOVE = Form("", "mov {d:32}, {a}")


class CarryBook(RegisterBook):
    def __init__(self, kernel: Kernel, machine: Machine) -> None:
        super().__init__(kernel, machine)
        self._multiplier = Register(machine.multiplier)
        nodes = (s for s in kernel.statements if isinstance(s, Node))
        self.wishes = {n.args[0]: self._multiplier for n in nodes if n.op == "mul_low"}
        if self.wishes:
            self.files[False].sort(key=lambda register: register == self._multiplier)
        self._first_of_pair: Node | None = None
        self._carries_until = 0

    def move_into(self, register: Register, value: int, source: Operand) -> None:
        kind = self.types[value]
        if self.now <= self._carries_until and source == Constant(kind, 0) and not kind.is_vector:
            self.code.append(Move(register, source, kind, _PLAIN_MOVE))
        else:
            super().move_into(register, value, source)

    def link(self, node: Node, form: Form) -> None:
        if node.op in PAIRS:
            self._first_of_pair = node
            self.code.append(Deferred(node))
            return
        first, self._first_of_pair = self._first_of_pair, None
        words = [arg for arg in node.args if self.types[arg] != CARRY]
        self.locked.update(word for word in words if word in self.at.register)
        if node.op == "mul_low":
            self._product(node, form, first)
        elif words:
            self._sum(node, form, words)
        else:
            self.code.append(Compute(node, form, None, ()))
        for made in (first, node):
            if made is not None and made.type == CARRY:
                self._carries_until = max([self._carries_until, *self.live.uses[made.id]])
        self.retire([node.id])

    def _second_operand(self, value: int, form: Form) -> Operand:
        """Memory is as fast as a register here, and leaves the registers to the sums."""
        fixed, cell = self.fixed.get(value), self.at.cell.get(value)
        if form.immediate and fixed is not None and is_small(fixed):
            return fixed
        if fixed is None and (value in self.at.slot or (cell is not None and cell.whole)):
            return self.source(value)
        return self.in_register(value)

    def _is_spent(self, value: int) -> bool:
        return value in self.at.register and self.next_use(value, 1) == NEVER

    def _sum(self, node: Node, form: Form, words: list[int]) -> None:
        a, b = words
        if node.op == "addc" and self._is_spent(b) and not self._is_spent(a):
            a, b = b, a
        second = self._second_operand(b, form)
        to = source = self.source(a)
        if not self._is_spent(a):
            to = self.take_register(False, self.wishes.get(node.id))
            self.move_into(to, a, source)
        assert isinstance(to, Register)
        self.retire(sorted(self.locked.union(words)))
        self.code.append(Compute(node, form, to, (to, second)))
        self.bind(node.id, to)

    def _into_multiplier(self, value: int) -> None:
        register = self._multiplier
        occupant = self.holder.get(register.name)
        if occupant == value:
            return
        if occupant is not None:
            spare = register if self.is_saved(occupant) else self.take_register(False)
            self.unbind(occupant)
            if spare != register:
                self.code.append(Move(spare, register, self.types[occupant]))
                self.bind(occupant, spare)
        self.holder[register.name] = value  # so that no part of an address takes the register
        self.locked.add(value)
        self.move_into(register, value, self.source(value))
        self.unbind(value)
        self.bind(value, register)

    def _product(self, node: Node, form: Form, high: Node | None) -> None:
        shared, other = node.args
        self._into_multiplier(shared)
        operands = self._multiplier, self._second_operand(other, form)
        touched = sorted(self.locked.union(node.args))
        for value in touched:  # its register is free now, but not yet its slot
            if self.next_use(value, 1) == NEVER:
                self.unbind(value)
        self.locked = {shared, node.id}
        to = self.take_register(False)
        self.bind(node.id, to)
        second = self.take_register(False)
        self.retire(touched)
        self.code.append(Compute(node, form, to, operands, second=second))
        if high is not None:
            self.bind(high.id, second)
