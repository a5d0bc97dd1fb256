"""Reads one instruction as IR, by finding it among the target's own forms."""

import re
from collections import defaultdict
from functools import cache

from ....ir import INDEX, V128, W64, Node, Pointer, Type, Value, word_type
from ....ir.operations import CHAINED
from ....targets import Instruction, Target
from ..lifting import Lifter
from ..retired import readable_instructions
from .frame import StackFrame
from .listing import AssemblyOperand, split_prefix

_Candidate = tuple[Node, Type | None, Instruction, list[str]]
_ROLE = re.compile(r"(?:byte |word |64 - )?\{(\w)(?::(\d+))?\}")


@cache
def _instructions(target: Target, retired: bool) -> dict[tuple[str, str], list[_Candidate]]:
    """Lists a target's forms by mnemonic, and by the last operand if that is a fixed number."""
    found = defaultdict(list)
    for node, first, form in readable_instructions(target, retired):
        if INDEX not in (node.type, first) and node.op not in CHAINED:
            mnemonic, _, text = form.asm.partition(" ")
            roles = text.split(", ")
            found[mnemonic, "" if "{" in roles[-1] else roles.pop()].append(
                (node, first, form, roles)
            )
    return found


class InstructionReader:
    """Reads the instructions that neither jump, nor move the stack pointer, nor use a carry."""

    def __init__(self, lifter: Lifter, frame: StackFrame) -> None:
        self.lifter, self.frame = lifter, frame
        self.upper_halves_used = False  # then the kernel owes its caller a vzeroupper

    def read(self, mnemonic: str, texts: list[str]) -> None:
        if mnemonic == "vzeroupper":
            self.upper_halves_used = False
            for name in self.frame.vectors:
                self.lifter.state.pop(name, None)
        elif mnemonic != "nop":
            bare = [split_prefix(text)[1] for text in texts]
            places = [self.frame.operand(text) for text in bare]
            self.upper_halves_used |= any(place.bits > V128.bits for place in places)
            plain = bare == texts and self._copy(mnemonic, places)
            if not (plain or self._operation(mnemonic, texts, places)):
                raise self.lifter.unreadable(
                    f"{mnemonic} {', '.join(texts)} is no instruction of {self.frame.target.name}"
                )

    def _copy(self, mnemonic: str, places: list[AssemblyOperand]) -> bool:
        """Reads zeroing, copies and arithmetic on pointers, which are no operations of the IR."""
        if len(places) < 2:
            return False
        if self._three_address(mnemonic, places):
            return True
        to, source = places[0], places[-1]
        bits = to.bits or source.bits
        kind = word_type(bits) if bits >= W64.bits else None
        # Only the target's own mnemonics will do: with AVX, those of SSE keep the upper half.
        if bits > W64.bits:
            zero, move = self.frame.assembly.vector_zero.split()[0], self.frame.assembly.vector_move
        else:
            zero, move = "xor", "mov"
        if mnemonic == zero and places[-2] == source and (kind or to.bits == 32):
            self.lifter.put(to.name, self.lifter.const(kind or W64, 0))
        elif mnemonic == "mov" and to.bits == 32 and source.kind == "number":
            self.lifter.put(to.name, self.lifter.const(W64, source.number % 2**32))
        elif (
            kind is None or len(places) > 2 or (to.bits and source.bits and to.bits != source.bits)
        ):
            return False
        elif mnemonic == move:
            return self._move(to, source, kind)
        elif mnemonic == "lea" and source.kind == "memory" and kind == W64:
            at = self.frame.locate(source, 0)
            self.lifter.put(to.name, at if isinstance(at, Pointer) else None)
        elif mnemonic == "add" and isinstance(pointer := self.lifter.state.get(to.name), Pointer):
            self.lifter.put(to.name, pointer + self.lifter.public(self.frame.fetch(source, W64)))
        elif mnemonic == "add" and (pointer := self.frame.pointer_in(source)) is not None:
            self.lifter.put(to.name, pointer + self.lifter.public(self.frame.fetch(to, W64)))
        else:
            return False
        return True

    def _three_address(self, mnemonic: str, places: list[AssemblyOperand]) -> bool:
        """Reads a sum by lea, or a product with a constant, which both keep their operands."""
        to, source = places[:2]
        if to.bits != 64:
            return False
        if mnemonic == "imul" and [p.kind for p in places[1:]] == ["register", "number"]:
            op, terms = "mul", places[1:]
        elif (
            mnemonic == "lea"
            and len(places) == 2
            and source.kind == "memory"
            and all(isinstance(self.lifter.state.get(term), Value) for term in source.terms)
        ):
            op, terms = "add", [self.frame.operand(term) for term in source.terms]
            if source.number or len(terms) == 1:
                terms.append(AssemblyOperand("number", number=source.number))
        else:
            return False
        if len(terms) != 2 or any(term.bits not in (0, 64) for term in terms):
            raise self.lifter.unreadable(f"{mnemonic} with these operands")
        args = [self.frame.fetch(term, W64) for term in terms]
        self.lifter.put(to.name, self.lifter.emit(op, W64, args, (64,)))
        return True

    def _move(self, to: AssemblyOperand, source: AssemblyOperand, kind: Type) -> bool:
        in_memory = (place for place in (to, source) if place.kind == "memory")
        if kind.is_vector and not all(map(self.frame.is_aligned, in_memory)):
            raise self.lifter.unsafe("an aligned move on memory that need not be aligned")
        if to.kind == "register":
            self.lifter.put(to.name, self.frame.held(source, kind))
        elif isinstance(at := self.frame.locate(to, kind.size), Pointer):
            self.lifter.write(at, self.frame.fetch(source, kind), kind.size)
        else:
            self.frame.to_slot(at, kind.size, self.frame.held(source, kind))
        return True

    def _operation(self, mnemonic: str, texts: list[str], places: list[AssemblyOperand]) -> bool:
        table = _instructions(self.frame.target, self.lifter.symbols.retired)
        fixed = table.get((mnemonic, texts[-1] if texts else ""), [])
        for node, first, form, roles in (*fixed, *table.get((mnemonic, ""), [])):
            given = list(zip(texts, places, strict=True))
            if "{" not in form.asm.split(", ")[-1]:  # a fixed number, by which the form was found
                given.pop()
            bound = self._bind(node, first or node.type, form, roles, given)
            if bound is not None:
                self._apply(node, first or node.type, bound)
                return True
        return False

    def _bind(
        self,
        node: Node,
        first: Type,
        form: Instruction,
        roles: list[str],
        given: list[tuple[str, AssemblyOperand]],
    ) -> dict[str, AssemblyOperand] | None:
        """Gives each role of a form its operand, if all are of the right kind and width."""
        bound: dict[str, AssemblyOperand] = {}
        if len(roles) != len(given):
            return None
        for role, (text, place) in zip(roles, given, strict=True):
            match = _ROLE.fullmatch(role)
            if match is None or split_prefix(text)[0] != role[: role.index("{")]:
                return None
            name, bits = match[1], int(match[2] or (node.type if match[1] == "d" else first).bits)
            if name in "an":
                fits = place.kind == ("memory" if name == "a" else "number")
            elif place.kind == "memory":
                fits = name == str(form.fold) and (self.frame.is_aligned(place) or not form.aligned)
            else:
                fits = place.bits == bits or (
                    place.kind == "number" and form.immediate and name == "1"
                )
            if not fits or bound.setdefault(name, place) != place:
                return None
        if form.tied and bound.setdefault("0", bound["d"]) != bound["d"]:
            return None
        return bound

    def _apply(self, node: Node, first: Type, bound: dict[str, AssemblyOperand]) -> None:
        args = [self.frame.fetch(bound[role], first) for role in "012" if role in bound]
        if "a" not in bound:
            imm = node.imm + ((bound["n"].number,) if "n" in bound else ())
            if "n" in bound and not 0 < imm[1] < imm[0]:
                raise self.lifter.unreadable("a shift by a count that the IR cannot have")
            self.lifter.put(bound["d"].name, self.lifter.emit(node.op, node.type, args, imm))
            return
        size, at = node.imm[0], bound["a"]
        if node.op == "load" and size >= W64.size and size.bit_count() == 1:
            word = self.frame.fetch(at, word_type(8 * size))
            self.lifter.put(bound["d"].name, word.resize(node.type))
        elif not isinstance(pointer := self.frame.locate(at, size), Pointer):
            raise self.lifter.unreadable("a slot that is moved by an unusual instruction")
        elif node.op == "store":
            self.lifter.write(pointer, args[0], size)
        else:
            self.lifter.put(bound["d"].name, self.lifter.load_like(node, pointer))
