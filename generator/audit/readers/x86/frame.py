"""Follows the stack frame of an assembly kernel, and finds the memory that operands name.

This checks what the IR does not say: that the stack stays aligned and in bounds, and that the frame
is wiped before it is left.
"""

import re

from ....ir import W64, Pointer, Type, Value
from ....targets import Target
from ..lifting import Held, Lifter, Preserved
from .listing import AssemblyOperand, Line, Listing, operand

_OPENING = ["push rbp", "mov rbp, rsp"]
_ALIGNING = re.compile(r"and rsp, -(32|64)")
_FRAME_POINTER = Preserved("rbp")


class StackFrame:
    """Follows the stack pointer, the slots and the scratch buffers."""

    def __init__(self, lifter: Lifter, listing: Listing, target: Target) -> None:
        assert target.assembly is not None
        self.lifter, self.listing = lifter, listing
        self.target, self.assembly, self.abi = target, target.assembly, target.assembly.abi
        self.vectors = target.register_class(target.widest).allocatable
        for name in self.abi.callee_saved:
            lifter.put(name, Preserved(name))
        self.size: int | None = None  # None outside the frame
        self.alignment = 0
        self.largest = 0
        self._is_in_use = False  # from then on, a move of rsp would move each slot and buffer
        self.pushed: list[Held | None] = []
        self.spill_lines: set[int] = set()
        self.unwiped: set[int] = set()  # the values that were in slots when the frame was left
        self._slot_sizes = [8 << i for i in range((target.widest.size // 8).bit_length())]
        self._spans = {
            buffer.name: range(start, start + (buffer.size or 0))
            for buffer in lifter.model.locals
            if (start := listing.scratch.get(buffer.name)) is not None and buffer.role == "scratch"
        }
        # The words that may hold secrets, by offset. A slot's has the values that were put there.
        self._used_scratch = {at for span in self._spans.values() for at in span[::8]}
        self._used_slots: dict[int, set[int]] = {}
        if len(self._used_scratch) != sum(len(span[::8]) for span in self._spans.values()):
            raise lifter.unsafe("scratch buffers overlap")

    def read(self, lines: list[Line]) -> int:
        """Reads the first lines if they move the stack pointer. Returns how many it has read."""
        mnemonic, operands = lines[0].mnemonic, lines[0].operands
        if lines[0].text == "test [rsp], esp":  # touches a new page
            return 1
        if mnemonic not in ("push", "pop", "leave") and operands[:1] != ["rsp"]:
            return 0
        if self.lifter.depth:
            raise self.lifter.unsafe("the stack pointer moves in a loop")
        if self.size is None and [line.text for line in lines[:2]] == _OPENING and not self.pushed:
            self.pushed.append(_FRAME_POINTER)
            return 2
        has_pointer = self.pushed[:1] == [_FRAME_POINTER]
        aligning = _ALIGNING.fullmatch(lines[0].text)
        if self.size is None and aligning and has_pointer and not self._is_in_use:
            self.size, self.alignment = 0, int(aligning[1])
            return 1
        if self.size is None and len(operands) == 1 and operands[0] in self.abi.callee_saved:
            if mnemonic == "push":
                self.pushed.append(self.lifter.state.get(operands[0]))
            else:
                self.lifter.put(operands[0], self.pushed.pop() if self.pushed else None)
        elif self.size is not None and mnemonic == "sub" and self._is_growth(operands[-1]):
            self.size = self.largest = self.size + self.operand(operands[-1]).number
        elif self.size is not None and mnemonic == "leave":
            self._leave()
            self.pushed.clear()
        elif (
            self.size is not None
            and operands[1:] == [f"[rbp - {8 * len(self.pushed) - 8}]"]
            and mnemonic == "lea"
        ):
            self._leave()
        elif self.size is None and lines[0].text == "pop rbp" and self.pushed == [_FRAME_POINTER]:
            self.pushed.clear()
        else:
            raise self.lifter.unsafe("the stack pointer moves in a way that no frame needs")
        return 1

    def _is_growth(self, text: str) -> bool:
        size = self.operand(text)
        is_aligned = size.kind == "number" and size.number > 0 and size.number % self.alignment == 0
        return is_aligned and not self._is_in_use

    def _leave(self) -> None:
        """A kernel that declassifies may leave values in slots, if `verify` finds them public."""
        left = set(self._used_scratch)
        if not (self.lifter.model.declassifies or self.lifter.leaking_lines):
            left.update(self._used_slots)
        if left:
            raise self.lifter.unsafe(f"a secret stays on the stack at rsp + {min(left)}")
        self.unwiped.update(*self._used_slots.values())
        self.size = None

    def use(self, held: Held | None) -> None:
        """Notes an access through a pointer, here or by a callee. Scratch must then be wiped."""
        if isinstance(held, Pointer) and held.buffer.role == "scratch":
            span = self._spans[held.buffer.name]
            if span.stop > (self.size or 0):
                raise self.lifter.unsafe("scratch outside the frame")
            self._used_scratch.update(span[::8])

    def wipe_loop(self, body: list[Line], guarded: bool) -> None:
        """Reads the loop that clears a large frame, counting rcx down to zero."""
        size = self.lifter.known(self.lifter.state.get("rcx")) or 0
        source = body[0].operands[-1] if body[0].operands else ""
        zero = self.operand(source)
        step = zero.bits // 8
        store = f"{self.assembly.vector_move} [rsp + rcx - {step}], {source}"
        if (
            guarded
            or zero.name not in self.vectors
            or [line.text for line in body] != [store, f"sub ecx, {step}"]
            or size % step
            or not 0 < size <= (self.size or 0)
        ):
            raise self.lifter.unreadable(
                "a branch that is neither a counted loop nor the wiping of the frame"
            )
        self._is_in_use = True
        for at in range(0, size, step):
            self.to_slot(at, step, self.lifter.state.get(zero.name))
        del self.lifter.state["rcx"]

    def operand(self, text: str) -> AssemblyOperand:
        """Parses an operand, which may be no vector register that the target lacks."""
        found = operand(text)
        if found is None or (
            found.bits > W64.bits
            and (found.bits > self.target.widest.bits or found.name not in self.vectors)
        ):
            raise self.lifter.unreadable(f"the operand {text}")
        return found

    def is_aligned(self, place: AssemblyOperand) -> bool:
        """Tells whether memory is a slot or a constant. No other need be aligned."""
        return place.terms == ("rsp",) or place.terms[0] in self.listing.constants

    def locate(self, place: AssemblyOperand, size: int) -> Pointer | int:
        """Returns memory as a pointer, or as an offset in the frame if it is a slot."""
        lifter, names = self.lifter, [name for name in place.terms if name != "rsp"]
        start = self.listing.scratch.get(names[-1].removesuffix("_at")) if names else None
        base: Held | None
        if "rsp" in place.terms:
            self._is_in_use = True
            if not 0 <= place.number + (start or 0) <= (self.size or 0) - size and len(names) < 2:
                raise lifter.unsafe("an access outside the frame")
            if not names:
                return place.number
            base = lifter.named.get(names.pop().removesuffix("_at")) if start is not None else None
        else:
            if names[1:] and isinstance(lifter.state.get(names[1]), Pointer):
                names[:2] = names[1], names[0]
            name = names.pop(0) if names else ""
            base = lifter.named.get(lifter.symbols.tables.get(name, "")) or lifter.state.get(name)
        if not isinstance(base, Pointer) or len(names) > 1:
            raise lifter.unsafe("an address that is in no buffer")
        self.use(base)
        return base + place.number + (lifter.public(lifter.read(names[0], W64)) if names else 0)

    def to_slot(self, at: int, size: int, held: Held | None) -> None:
        """Stores at an offset in the frame. Only the zeros that wipe it may land in scratch."""
        lifter, words = self.lifter, range(at, at + size, 8)
        if at % size or self.alignment % size:
            raise lifter.unsafe("a slot that is not aligned")
        wiping = lifter.known(held) == 0 and not lifter.depth
        for name, span in self._spans.items():
            if at < span.stop and span.start < at + size:
                if not wiping:
                    raise lifter.unsafe(f"a slot overlaps {name}")
                zero = lifter.const(self.target.widest, 0)
                (lifter.named[name] + (at - span.start)).store(zero, min(size, span.stop - at))
        for width in self._slot_sizes:
            for start in range(at - at % width, at + size, width):
                lifter.put(("slot", start, width), None)
        lifter.put(("slot", at, size), held)
        if wiping:
            self._used_scratch.difference_update(words)
            for word in words:
                self._used_slots.pop(word, None)
        elif isinstance(held, Value) and held.id in lifter.secret:
            for word in words:
                self._used_slots.setdefault(word, set()).add(held.id)
            self.spill_lines.add(lifter.line)

    def pointer_in(self, place: AssemblyOperand) -> Pointer | None:
        """Returns what a register or a slot holds, if that is a pointer."""
        in_slot = place.terms == ("rsp",) and self.size is not None
        held = self.lifter.state.get(("slot", place.number, 8) if in_slot else place.name)
        return held if isinstance(held, Pointer) else None

    def held(self, place: AssemblyOperand, kind: Type) -> Held | None:
        """Returns what an operand holds, at no more than the width of `kind`."""
        held: Held | None
        if place.kind == "number":
            return self.lifter.const(W64, place.number)
        if place.kind == "register":
            held = self.lifter.state.get(place.name)
        elif place.terms[0] in self.listing.constants and not (place.terms[1:] or place.number):
            number, size = self.listing.constants[place.terms[0]]
            return self.lifter.const(kind, number) if size >= kind.size else None
        elif isinstance(at := self.locate(place, kind.size), Pointer):
            return self.lifter.checked(at, kind.size).load(kind)
        else:
            slots = (("slot", at, size) for size in self._slot_sizes if size >= kind.size)
            held = next((self.lifter.state[s] for s in slots if s in self.lifter.state), None)
        return held.resize(kind) if isinstance(held, Value) and held.type.bits > kind.bits else held

    def fetch(self, place: AssemblyOperand, kind: Type) -> Value:
        held = self.held(place, kind)
        if not isinstance(held, Value):
            raise self.lifter.unsafe("an operand holds no data here")
        return held.resize(kind)
