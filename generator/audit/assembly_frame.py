"""The state of an assembly kernel as it is read: registers, the frame, and what operands name.

It checks what the IR does not say: that the stack stays aligned and in bounds, and that the frame
is wiped before it is left.
"""

from ..ir import V256, W64, Kernel, Pointer, Type, Value
from ..targets import Target
from .assembly_text import Line, Listing, Place, operand
from .lifting import Held, Lifter, Preserved, Symbols


class FrameReader(Lifter):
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
            and (size := self.place(line.operands[-1])).kind == "number"
            and size.number > 0 == size.number % 32
        ):
            self.frame = self.stack = frame + size.number
        elif line.mnemonic == "leave" and frame is not None:
            if self.dirty and not (self.leaking_lines or self.model.declassifies):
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
            if names[1:] and isinstance(self.state.get(names[1]), Pointer):
                names[:2] = names[1], names[0]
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
