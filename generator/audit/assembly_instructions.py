"""Reads one instruction as IR, by finding it among the target's own forms."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache

from ..ir import CARRY, INDEX, V128, V256, W64, Node, Pointer, Type, Value, word_type
from ..ir.carries import add_carry, full_product, if_carry, no_carry, sub_borrow
from ..ir.operations import CHAINED
from ..targets import Form, Target
from .assembly_frame import FrameReader
from .assembly_text import Place, operand, split_prefix

_Candidate = tuple[Node, Type | None, Form, list[str]]
_ROLE = re.compile(r"(?:byte |word |64 - )?\{(\w)(?::(\d+))?\}")
_FLAGS = ("CF", "OF")
# Mnemonic: the operation, the flag that it reads, and the flag that it sets.
_SUMS: dict[str, tuple[Callable[[Value, Value, Value | None], tuple[Value, Value]], str, str]] = {
    "add": (add_carry, "", "CF"),
    "adc": (add_carry, "CF", "CF"),
    "adcx": (add_carry, "CF", "CF"),
    "adox": (add_carry, "OF", "OF"),
    "sub": (sub_borrow, "", "CF"),
    "sbb": (sub_borrow, "CF", "CF"),
}
_MOVES = ("mov", "movdqa", "vmovdqa")


@cache
def _instructions(target: Target) -> dict[tuple[str, str], list[_Candidate]]:
    """By mnemonic, and by the last operand if that is a fixed number."""
    found = defaultdict(list)
    for node, first, form in target.instructions():
        if INDEX not in (node.type, first) and node.op not in CHAINED:
            mnemonic, _, text = form.asm.partition(" ")
            roles = text.split(", ")
            found[mnemonic, "" if "{" in roles[-1] else roles.pop()].append(
                (node, first, form, roles)
            )
    return found


class InstructionReader(FrameReader):
    def call_instruction(self, symbol: str, extended: bool) -> None:
        """Reads a call. Its result can be used only if the next instruction extends it."""
        if self.frame is None:
            raise self.unreadable("a call from outside a frame")
        args = [self.state.get(name) for name in self.machine.arguments]
        for name in (*self.machine.general, *self.machine.vector):
            if name not in self.machine.callee_saved:
                self.state.pop(name, None)
        self.invoke(symbol, args, self.machine.result if extended else None)

    def instruction(self, mnemonic: str, texts: list[str]) -> None:
        if mnemonic == "vzeroupper":
            self.wide = False
            for name in self.machine.vector:
                self.state.pop(name, None)
        elif mnemonic != "nop":
            bare = [split_prefix(text)[1] for text in texts]
            places = [self.place(text) for text in bare]
            self.wide |= any(place.bits == 256 for place in places)
            plain = bare == texts and self.plumbing(mnemonic, places)
            if not (plain or self.operation(mnemonic, texts, places)):
                raise self.unreadable(
                    f"{mnemonic} {', '.join(texts)} is no instruction of {self.target.name}"
                )

    def plumbing(self, mnemonic: str, places: list[Place]) -> bool:
        """Zeroing, copies and arithmetic on pointers, none of which is an operation of the IR."""
        if len(places) < 2:
            return False
        if self.three_address(mnemonic, places):
            return True
        to, source = places[0], places[-1]
        kind = {64: W64, 128: V128, 256: V256}.get(to.bits or source.bits)
        if (
            mnemonic in ("xor", "pxor", "vpxor")
            and places[-2] == source
            and (kind or to.bits == 32)
        ):
            self.put(to.name, self.const(kind or W64, 0))
        elif mnemonic == "mov" and to.bits == 32 and source.kind == "number":
            self.put(to.name, self.const(W64, source.number % 2**32))
        elif (
            kind is None or len(places) > 2 or (to.bits and source.bits and to.bits != source.bits)
        ):
            return False
        elif mnemonic in _MOVES and (mnemonic == "mov") == (kind == W64):
            return self.move(to, source, kind)
        elif mnemonic == "lea" and source.kind == "memory" and kind == W64:
            at = self.locate(source, 0)
            self.put(to.name, at if isinstance(at, Pointer) else None)
        elif mnemonic == "add" and isinstance(pointer := self.state.get(to.name), Pointer):
            self.put(to.name, pointer + self.public(self.fetch(source, W64)))
        elif mnemonic == "add" and (pointer := self.pointer_in(source)) is not None:
            self.put(to.name, pointer + self.public(self.fetch(to, W64)))
        else:
            return False
        return True

    def pointer_in(self, place: Place) -> Pointer | None:
        """What a register or a slot holds, if that is a pointer."""
        in_slot = place.terms == ("rsp",)
        held = self.state.get(("slot", place.number, 8) if in_slot else place.name)
        return held if isinstance(held, Pointer) else None

    def three_address(self, mnemonic: str, places: list[Place]) -> bool:
        """A sum by lea, or a product with a constant, which both keep their operands."""
        to, source = places[:2]
        if to.bits != 64:
            return False
        if mnemonic == "imul" and [p.kind for p in places[1:]] == ["register", "number"]:
            op, terms = "mul", places[1:]
        elif (
            mnemonic == "lea"
            and len(places) == 2
            and source.kind == "memory"
            and all(isinstance(self.state.get(term), Value) for term in source.terms)
        ):
            op, terms = "add", [self.place(term) for term in source.terms]
            if source.number or len(terms) == 1:
                terms.append(Place("number", number=source.number))
        else:
            return False
        if len(terms) != 2 or any(term.bits not in (0, 64) for term in terms):
            raise self.unreadable(f"{mnemonic} with these operands")
        self.put(to.name, self.emit(op, W64, [self.fetch(term, W64) for term in terms], (64,)))
        return True

    def move(self, to: Place, source: Place, kind: Type) -> bool:
        ours = (place for place in (to, source) if place.kind == "memory")
        if kind.is_vector and any(
            p.terms != ("rsp",) and p.terms[0] not in self.listing.constants for p in ours
        ):
            raise self.unsafe("an aligned move on memory that need not be aligned")
        if to.kind == "register":
            self.put(to.name, self.held(source, kind))
        elif isinstance(at := self.locate(to, kind.size), Pointer):
            self.write(at, self.fetch(source, kind), kind.size)
        else:
            self.to_frame(at, kind.size, self.held(source, kind))
        return True

    def operation(self, mnemonic: str, texts: list[str], places: list[Place]) -> bool:
        table = _instructions(self.target)
        fixed = table.get((mnemonic, texts[-1] if texts else ""), [])
        for node, first, form, roles in (*fixed, *table.get((mnemonic, ""), [])):
            given = list(zip(texts, places, strict=True))
            if "{" not in form.asm.split(", ")[-1]:
                given.pop()
            bound = self.bind(node, first or node.type, form, roles, given)
            if bound is not None:
                self.apply(node, first or node.type, bound)
                return True
        return False

    def bind(
        self, node: Node, first: Type, form: Form, roles: list[str], given: list[tuple[str, Place]]
    ) -> dict[str, Place] | None:
        """The operand for each role of a form, if they are all of the right kind and width."""
        bound: dict[str, Place] = {}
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
                aligned = place.terms == ("rsp",) or place.terms[0] in self.listing.constants
                fits = name == str(form.fold) and (aligned or not form.aligned)
            else:
                fits = place.bits == bits or (
                    place.kind == "number" and form.immediate and name == "1"
                )
            if not fits or bound.setdefault(name, place) != place:
                return None
        if form.tied and bound.setdefault("0", bound["d"]) != bound["d"]:
            return None
        return bound

    def apply(self, node: Node, first: Type, bound: dict[str, Place]) -> None:
        args = [self.fetch(bound[role], first) for role in "012" if role in bound]
        if "a" not in bound:
            imm = node.imm + ((bound["n"].number,) if "n" in bound else ())
            if "n" in bound and not 0 < imm[1] < imm[0]:
                raise self.unreadable("a shift by a count that the IR cannot have")
            self.put(bound["d"].name, self.emit(node.op, node.type, args, imm))
            return
        size, at = node.imm[0], bound["a"]
        if node.op == "load" and size in (8, 16, 32):
            self.put(bound["d"].name, self.fetch(at, word_type(8 * size)).resize(node.type))
        elif not isinstance(pointer := self.locate(at, size), Pointer):
            raise self.unreadable("a slot that is moved by an unusual instruction")
        elif node.op == "store":
            self.write(pointer, args[0], size)
        else:
            address = self.checked(pointer, size).address(size)
            self.put(bound["d"].name, self.emit(node.op, node.type, address=address))

    def lose_flags(self) -> None:
        for flag in _FLAGS:
            self.state.pop(flag, None)

    def chained(self, mnemonic: str, texts: list[str]) -> bool:
        """The instructions of carry chains, on whole words of data."""
        if (mnemonic, texts) == ("test", ["esp", "esp"]):
            self.state.update(dict.fromkeys(_FLAGS, no_carry(self.const(W64, 0))))
            return True
        if mnemonic not in (*_SUMS, "mulx", "cmovc") or len(texts) != 2 + (mnemonic == "mulx"):
            return False
        *results, source = (operand(text) for text in texts)
        names = [place.name for place in results if place and place.bits == 64]
        if len(names) < len(results) or source is None or source.bits not in (0, 64):
            return False
        if {"mulx": "bmi2", "adcx": "adx", "adox": "adx"}.get(mnemonic) not in (
            None,
            *self.target.features,
        ):
            return False
        if mnemonic == "mulx":
            low, high = full_product(self.read("rdx", W64), self.fetch(source, W64))
            self.state[names[1]], self.state[names[0]] = low, high
            return True
        if isinstance(self.state.get(names[0]), Pointer) or self.pointer_in(source) is not None:
            return False
        a, b = self.read(names[0], W64), self.fetch(source, W64)
        if mnemonic == "cmovc":
            self.state[names[0]] = if_carry(self.read("CF", CARRY), b, a)
            return True
        link, taken, given = _SUMS[mnemonic]
        result, carry = link(a, b, self.read(taken, CARRY) if taken else None)
        if len(mnemonic) == 3:  # all but adcx and adox write both flags
            self.lose_flags()
        self.state[names[0]], self.state[given] = result, carry
        return True
