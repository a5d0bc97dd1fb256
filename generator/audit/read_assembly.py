"""Reads a NASM kernel back into IR, by running it on symbols.

Only the target's own instructions, counted loops and the frame's set-up are understood. It also
checks what the IR does not say: saved registers, the stack's alignment and the frame's wiping.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache

from ..ir import CARRY, INDEX, V128, V256, W64, Kernel, Node, Pointer, Type, Value, word_type
from ..ir.carries import add_carry, full_product, if_carry, no_carry, sub_borrow
from ..ir.operations import CHAINED
from ..targets import Form, Target
from .assembly_text import Line, Listing, Place, operand, split_listing
from .lifting import Held, Lifter, Preserved, Reading, Symbols

_Candidate = tuple[Node, Type | None, Form, list[str]]
_ROLE = re.compile(r"(?:byte |word |64 - )?\{(\w)(?::(\d+))?\}")
_FLAGS = ("CF", "OF")
_KEEP_FLAGS = ("v", "p", "mov", "lea", "shlx", "shrx", "rorx")  # how such mnemonics start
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


def read_assembly(text: str, model: Kernel, target: Target, symbols: Symbols) -> Reading:
    reader = _Reader(split_listing(text, symbols.own), model, target, symbols)
    return Reading(reader.run(), list(reader.leaking_lines), len(reader.spills), reader.stack)


class _Reader(Lifter):
    def __init__(self, listing: Listing, model: Kernel, target: Target, symbols: Symbols) -> None:
        super().__init__(model, symbols)
        assert target.machine is not None
        self.listing, self.target, self.machine = listing, target, target.machine
        self.state.update((name, Preserved(name)) for name in self.machine.callee_saved)
        self.state.update(
            zip(self.machine.arguments, map(self.argument, model.params), strict=False)
        )
        self.frame: int | None = None  # its size, once it is aligned
        self.pushed: list[Held | None] = []
        self.spills: set[int] = set()  # their lines
        self.stack = 0
        self.wide = False  # the upper halves of vector registers are in use
        self.spans = {
            b.name: range(start, start + (b.size or 0))
            for b in model.locals
            if (start := listing.scratch.get(b.name)) is not None and b.role == "scratch"
        }
        self.dirty = {at for span in self.spans.values() for at in span[::8]}
        if len(self.dirty) != sum(len(span[::8]) for span in self.spans.values()):
            raise self.unsafe("scratch buffers overlap")

    def run(self) -> Kernel:
        lines = self.listing.lines
        if [line.mnemonic for line in (*lines[:1], *lines[-1:])] != ["endbr64", "ret"]:
            raise self.unsafe("a kernel starts with endbr64 and ends with ret")
        self.block(lines[1:-1])
        self.line = lines[-1].number
        if self.frame is not None or self.pushed or self.wide:
            raise self.unsafe("the stack or the vector registers are not put back")
        for name in self.machine.callee_saved:
            if self.state.get(name) != Preserved(name):
                raise self.unsafe(f"{name} is not preserved")
        return self.finish(None if self.model.result is None else self.read("rax", W64))

    def block(self, lines: list[Line]) -> None:
        at = 0
        while at < len(lines):
            self.line, mnemonic = lines[at].number, lines[at].mnemonic
            if mnemonic == "cmp" or mnemonic.endswith(":"):
                self.lose_flags()
                at = self.loop_at(lines, at)
                continue
            if not self.chained(mnemonic, lines[at].operands):
                if not self.frame_instruction(lines, at):
                    self.instruction(mnemonic, lines[at].operands)
                if not mnemonic.startswith(_KEEP_FLAGS) or mnemonic == "popcnt":
                    self.lose_flags()
            at += 3 if lines[at].text == "push rbp" else 1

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
        if isinstance(self.state.get(names[0]), Pointer):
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

    def loop_at(self, lines: list[Line], at: int) -> int:
        """Reads the loop that starts here, and gives the place after it."""
        guard = [line.text for line in lines[at : at + 2]] if lines[at].mnemonic == "cmp" else []
        at += len(guard)
        label = lines[min(at, len(lines) - 1)].mnemonic.removesuffix(":")
        end = next((i for i in range(at, len(lines)) if lines[i].operands == [label]), 0)
        if end < at + 3:
            raise self.unreadable("a branch that is no counted loop")
        step, test, jump = lines[end - 2 : end + 1]
        if jump.mnemonic == "jnz":
            self.wipe_loop([line.text for line in lines[at + 1 : end]], bool(guard))
            return end + 1
        done = lines[end + 1].text.removesuffix(":") if guard and lines[end + 1 :] else ""
        shape = step.mnemonic, test.mnemonic, jump.mnemonic, len(step.operands), len(test.operands)
        if shape != ("add", "cmp", "jb", 2, 2) or guard not in ([], [test.text, f"jae {done}"]):
            raise self.unreadable("a branch that is no counted loop")
        counter, stride, stop = (self.place(t) for t in (*step.operands, test.operands[1]))
        if (counter.bits, stride.kind, test.operands[0]) != (64, "number", counter.name):
            raise self.unreadable("a branch that is no counted loop")
        bound = self.known(self.fetch(stop, W64))
        if (
            self.known(self.state.get(counter.name)) != 0
            or not (guard or bound)
            or stride.number < 1
        ):
            raise self.unsafe("a loop that does not count up from zero to its bound")
        body = lines[at + 1 : end - 2]
        self.counted_loop(
            counter.name, lambda: self.fetch(stop, W64), stride.number, lambda: self.block(body)
        )
        return end + 1 + bool(guard)

    def wipe_loop(self, texts: list[str], guarded: bool) -> None:
        size, step = self.known(self.state.get("rcx")) or 0, 32 if "ymm0" in texts[0] else 16
        store = (
            f"{self.machine.vector_move} [rsp + rcx - {step}], {'ymm0' if step == 32 else 'xmm0'}"
        )
        if (
            guarded
            or texts != [store, f"sub ecx, {step}"]
            or size % step
            or not 0 < size <= (self.frame or 0)
        ):
            raise self.unreadable(
                "a branch that is neither a counted loop nor the wiping of the frame"
            )
        for at in range(0, size, step):
            self.to_frame(at, step, self.state.get("v0"))
        del self.state["rcx"]

    def frame_instruction(self, lines: list[Line], at: int) -> bool:
        line, frame = lines[at], self.frame
        if line.mnemonic not in ("push", "pop", "leave") and line.operands[:1] not in (
            ["rsp"],
            ["[rsp]"],
        ):
            return False
        if line.text == "test [rsp], esp":
            return True
        if line.operands[:1] == ["[rsp]"]:
            return False
        opening = [later.text for later in lines[at : at + 3]]
        if self.depth:
            raise self.unsafe("the stack pointer moves in a loop")
        if opening == ["push rbp", "mov rbp, rsp", "and rsp, -32"] and frame is None:
            self.frame = 0
        elif (
            line.mnemonic == "sub"
            and frame is not None
            and self.place(line.operands[-1]).number % 32 == 0
        ):
            self.frame = self.stack = frame + self.place(line.operands[-1]).number
        elif line.mnemonic == "leave" and frame is not None:
            if self.dirty and not self.leaking_lines:
                raise self.unsafe(f"a secret stays on the stack at rsp + {min(self.dirty)}")
            self.frame = None
        elif (
            frame is None
            and len(line.operands) == 1
            and line.operands[0] in self.machine.callee_saved
        ):
            if line.mnemonic == "push":
                self.pushed.append(self.state.get(line.operands[0]))
            else:
                self.put(line.operands[0], self.pushed.pop() if self.pushed else None)
        else:
            raise self.unsafe("the stack pointer moves in a way that no frame needs")
        return True

    def place(self, text: str) -> Place:
        found = operand(text)
        if found is None:
            raise self.unreadable(f"the operand {text}")
        return found

    def put(self, register: str, held: Held | None) -> None:
        self.state.pop(register, None)
        if held is not None:
            self.state[register] = held

    def locate(self, place: Place, size: int) -> Pointer | int:
        """Memory as a pointer, or as an offset in the frame if it is a slot."""
        names = [name for name in place.terms if name != "rsp"]
        start = self.listing.scratch.get(names[-1].removesuffix("_at")) if names else None
        base: Held | None
        if "rsp" in place.terms:
            if not 0 <= place.number + (start or 0) <= (self.frame or 0) - size and len(names) < 2:
                raise self.unsafe("an access outside the frame")
            if not names:
                return place.number
            base = self.named.get(names.pop().removesuffix("_at")) if start is not None else None
        else:
            name = names.pop(0) if names else ""
            base = self.named.get(self.symbols.tables.get(name, "")) or self.state.get(name)
        if not isinstance(base, Pointer) or len(names) > 1:
            raise self.unsafe("an address that is in no buffer")
        if base.buffer.role == "scratch":
            span = self.spans[base.buffer.name]
            if span.stop > (self.frame or 0):
                raise self.unsafe("scratch outside the frame")
            self.dirty.update(span[::8])
        return base + place.number + (self.public(self.read(names[0], W64)) if names else 0)

    def to_frame(self, at: int, size: int, held: Held | None) -> None:
        if at % size:
            raise self.unsafe("a slot that is not aligned")
        wiping = self.known(held) == 0 and not self.depth
        for name, span in self.spans.items():
            if at < span.stop and span.start < at + size:
                if not wiping:
                    raise self.unsafe(f"a slot overlaps {name}")
                (self.named[name] + (at - span.start)).store(
                    self.const(V256, 0), min(size, span.stop - at)
                )
        for width in (8, 16, 32):
            for start in range(at // width * width, at + size, width):
                self.state.pop(("slot", start, width), None)
        if held is not None:
            self.state["slot", at, size] = held
        if wiping:
            self.dirty.difference_update(range(at, at + size, 8))
        elif isinstance(held, Value) and held.id in self.secret:
            self.dirty.update(range(at, at + size, 8))
            self.spills.add(self.line)

    def held(self, place: Place, kind: Type) -> Held | None:
        """What an operand holds, at no more than the width of `kind`."""
        held: Held | None
        if place.kind == "number":
            return self.const(W64, place.number)
        if place.kind == "register":
            held = self.state.get(place.name)
        elif place.terms[0] in self.listing.constants and not place.number:
            number, size = self.listing.constants[place.terms[0]]
            return self.const(kind, number) if size >= kind.size else None
        elif isinstance(at := self.locate(place, kind.size), Pointer):
            return self.checked(at, kind.size).load(kind)
        else:
            found = (
                self.state.get(("slot", at, size)) for size in (8, 16, 32) if size >= kind.size
            )
            held = next((one for one in found if one is not None), None)
        return held.resize(kind) if isinstance(held, Value) and held.type.bits > kind.bits else held

    def fetch(self, place: Place, kind: Type) -> Value:
        held = self.held(place, kind)
        if not isinstance(held, Value):
            raise self.unsafe("an operand holds no data here")
        return held.resize(kind)

    def instruction(self, mnemonic: str, texts: list[str]) -> None:
        if mnemonic == "call" and len(texts) == 1 and self.frame is not None:
            args = [self.state.get(name) for name in self.machine.arguments]
            self.invoke(texts[0], args)
            for name in (*self.machine.general, *self.machine.vector):
                if name not in self.machine.callee_saved:
                    self.state.pop(name, None)
        elif mnemonic == "vzeroupper":
            self.wide = False
            for name in self.machine.vector:
                self.state.pop(name, None)
        elif mnemonic != "nop":
            places = [self.place(text) for text in texts]
            self.wide |= any(place.bits == 256 for place in places)
            if not (self.plumbing(mnemonic, places) or self.operation(mnemonic, texts, places)):
                raise self.unreadable(
                    f"{mnemonic} {', '.join(texts)} is no instruction of {self.target.name}"
                )

    def plumbing(self, mnemonic: str, places: list[Place]) -> bool:
        """Zeroing, copies and arithmetic on pointers, none of which is an operation of the IR."""
        if len(places) < 2:
            return False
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
        else:
            return False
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
            if match is None or not text.startswith(role[: role.index("{")]):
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
        if form.tied:
            bound["0"] = bound["d"]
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
