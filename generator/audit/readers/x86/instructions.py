"""Reads the instructions that neither jump, nor move the stack pointer, nor use a carry."""

from collections.abc import Sequence

from ....ir import V128, W64, Pointer, Type, Value, word_type
from ....targets import Target
from .decoding import Decoded, Operand, canonical, number
from .forms import Match, find_form
from .operands import Operands


class InstructionReader:
    def __init__(self, operands: Operands, target: Target) -> None:
        assert target.assembly is not None
        self.operands, self.lifter, self.target = operands, operands.lifter, target
        self.vector_move = canonical(target.assembly.vector_move, False)
        self.vector_zero = canonical(target.assembly.vector_zero.split()[0], False)
        self.upper_halves_used = False  # then the kernel owes its caller a vzeroupper

    def read(self, code: Sequence[Decoded], at: int) -> int:
        """Reads the operation that starts here, and returns how many instructions it has."""
        one = code[at]
        if one.mnemonic == "vzeroupper":
            self.upper_halves_used &= self.lifter.depth > 0  # a body may not run
            for name in self.target.register_class(self.target.widest).allocatable:
                self.lifter.put(name, None)
            return 1
        match = find_form(self.target, self.lifter.symbols.retired, code, at)
        length = match.length if match else 1
        if length > 1 or not self._copy(one):
            if match is None:
                raise self.lifter.unreadable(f"{one} is no instruction of {self.target.name}")
            self._apply(match)
        for step in code[at : at + length]:
            self.note_registers(step)
        return length

    def note_registers(self, one: Decoded) -> None:
        self.upper_halves_used |= any(place.bits > V128.bits for place in one.operands)

    def _copy(self, one: Decoded) -> bool:
        """Reads zeroing, copies and arithmetic on pointers, which are no operations of the IR."""
        if len(one.operands) < 2 or one.mask:
            return False
        mnemonic, to, source, lifter = one.mnemonic, one.operands[0], one.operands[-1], self.lifter
        zero, move = (self.vector_zero, self.vector_move) if to.bits > 64 else ("xor", "mov")
        kind = word_type(max(to.bits, 64))
        is_whole = to.kind == "register" and to.bits >= 32  # a narrower one keeps its upper part
        if mnemonic == zero and one.operands[-2] == source and is_whole:
            lifter.put(to.name, lifter.const(kind, 0))
        elif mnemonic == "mov" and source.kind == "number" and is_whole:
            lifter.put(to.name, lifter.const(W64, source.number % 2**to.bits))
        elif to.bits != kind.bits:
            return False
        elif mnemonic == move:
            self._move(to, source, kind)
        elif not is_whole:
            return False
        elif mnemonic == "lea":
            lifter.put(to.name, self._address(source))
        elif mnemonic == "imul" and len(one.operands) == 3:
            factors = [self.operands.fetch(factor, W64) for factor in one.operands[1:]]
            lifter.put(to.name, factors[0] * factors[1])
        elif mnemonic == "add":
            return self._move_pointer(to, to, source) or self._move_pointer(to, source, to)
        else:
            return False
        return True

    def _move_pointer(self, to: Operand, base: Operand, distance: Operand) -> bool:
        pointer = self.operands.pointer_in(base)
        if pointer is not None:
            offset = self.lifter.public(self.operands.fetch(distance, W64))
            self.lifter.put(to.name, pointer + offset)
        return pointer is not None

    def _address(self, place: Operand) -> Pointer | Value | None:
        """Returns what lea makes of an operand: a pointer, or a sum of data."""
        names = [name for name in (place.name, place.via) if name]
        terms = [held for name in names if isinstance(held := self.lifter.state.get(name), Value)]
        if place.kind == "symbol" or len(terms) < len(names):
            at = self.operands.locate(place)
            return at if isinstance(at, Pointer) else None
        total = terms[0]
        if place.via:
            total += terms[1] << (place.scale.bit_length() - 1)
        return total + self.operands.fetch(number(place.number), W64) if place.number else total

    def _move(self, to: Operand, source: Operand, kind: Type) -> None:
        operands = self.operands
        for place in (to, source):
            if kind.is_vector and place.in_memory:
                operands.check_aligned(place)
        held = operands.held(source, kind)
        if to.kind == "register":
            self.lifter.put(to.name, held)
        elif kind.is_vector and to.name == "rsp":  # only spills and the wiping are aligned moves
            operands.frame.to_slot(to.number, kind.size, held)
        elif isinstance(at := operands.locate(to), Pointer):
            self.lifter.write(at, operands.value(held, kind), kind.size)
        else:
            operands.frame.to_slot(at, kind.size, held)

    def _apply(self, match: Match) -> None:
        (node, first, instruction), bound, operands = match.form, match.bound, self.operands
        for place in bound.values():
            if instruction.aligned and place.in_memory:
                operands.check_aligned(place)
        args = [operands.fetch(bound[role], first) for role in sorted(bound) if role.isdigit()]
        result = None
        if "a" not in bound:
            last = bound["n"].number if "n" in bound else None
            result = self.lifter.operation(node, node.type, args, last)
        elif node.op != "store":
            held = operands.load(bound["a"], node.type, node.imm[0], node.op == "load_splat")
            result = operands.value(held, node.type)
        elif isinstance(at := operands.locate(bound["a"]), Pointer):
            self.lifter.write(at, args[0], node.imm[0])
        else:
            raise self.lifter.unreadable("a slot that is written by an unusual instruction")
        for name in match.temporaries:
            self.lifter.put(name, None)
        if result is not None:
            self.lifter.put(bound["d"].name, result)
