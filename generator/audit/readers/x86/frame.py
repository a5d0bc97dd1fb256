"""Follows the stack of an assembly kernel: what it pushes, its frame, and the slots in that.

This checks what the IR does not say: that the stack stays aligned and in bounds, that it grows a
page at a time, and that the frame is wiped before it is left.
"""

from collections.abc import Mapping

from ....ir import W64, Pointer, Value
from ....targets import STACK_LIMIT, Target
from ..lifting import Held, Lifter, Preserved
from .decoding import REGISTERS, Decoded, Operand

_RSP, _RBP = REGISTERS["rsp"], REGISTERS["rbp"]
_TOUCH = Operand("memory", "rsp", 32), REGISTERS["esp"]
_UNKNOWN = -1  # stands for a value of which nothing is known, so that it may be a secret
_ROOM_FOR_SPILLS = STACK_LIMIT // 8


class StackFrame:
    """Below the return address lie the pushed registers, a gap that aligns, and then the frame."""

    def __init__(self, lifter: Lifter, target: Target, numbers: Mapping[str, int]) -> None:
        """`numbers` says where each scratch buffer starts, under its name with `_at`."""
        assert target.assembly is not None
        self.lifter, self.target, self.abi = lifter, target, target.assembly.abi
        self.saved = (*self.abi.callee_saved, "rbp")
        for name in self.saved:
            lifter.put(name, Preserved(name))
        self.pushed: list[str] = []
        self.ever_pushed: dict[str, int] = {}  # each with how many were pushed, up to itself
        self.base: int | None = None  # how many registers were pushed when rbp took rsp's value
        self.size: int | None = None  # None outside the frame
        self.alignment = self.largest = 0
        self.is_in_use = False  # from then on, a move of rsp would move each slot and buffer
        self._untouched = 0  # bytes by which the stack has grown since its last access
        self.spill_lines: set[int] = set()
        self.unwiped: set[int] = set()  # the values that were in slots when the frame was left
        self.slot_sizes = [8 << i for i in range((target.widest.size // 8).bit_length())]
        self.spans = {
            buffer.name: range(start, start + (buffer.size or 0))
            for buffer in lifter.model.locals
            if buffer.role == "scratch" and (start := numbers.get(f"{buffer.name}_at")) is not None
        }
        if any(span.start % W64.size for span in self.spans.values()):
            raise lifter.unsafe("a scratch buffer is not aligned")
        # The words that may hold secrets, by offset. A slot's has the values that were put there.
        self._used_scratch = {at for span in self.spans.values() for at in span[::8]}
        self._used_slots: dict[int, set[int]] = {}
        if len(self._used_scratch) != sum(len(span[::8]) for span in self.spans.values()):
            raise lifter.unsafe("scratch buffers overlap")

    def read(self, one: Decoded) -> bool:
        """Reads an instruction if it works on the stack itself, and tells whether it did."""
        if one.mnemonic not in ("push", "pop", "leave") and not any(
            operand.name == "rbp" or (operand.kind, operand.name) == ("register", "rsp")
            for operand in one.operands
        ):
            return False
        if self.lifter.depth or not (self._enter(one) or self._leave(one)):
            raise self.lifter.unsafe(f"{one}: the stack pointer moves in a way that no frame needs")
        return True

    def _enter(self, one: Decoded) -> bool:
        last = one.operands[-1] if one.operands else _RSP
        amount = last.number if last.kind == "number" and one.operands[0] == _RSP else 0
        if one.is_("test", *_TOUCH):
            self._untouched = 0
        elif self.is_in_use:
            return False
        elif self.size is not None:
            if one.mnemonic != "sub" or amount <= 0 or amount % self.alignment:
                return False
            self._grow(self.size, amount)
        elif one.mnemonic == "push" and last.kind == "register" and last.bits == 64:
            if self.lifter.state.get(last.name) != Preserved(last.name) or last.name in self.pushed:
                return False
            self.pushed.append(last.name)
            self.ever_pushed[last.name] = len(self.pushed)
        elif one.is_("mov", _RBP, _RSP) and self.pushed[-1:] == ["rbp"]:
            self.base = len(self.pushed)
            self.lifter.put("rbp", None)
        elif one.mnemonic == "and" and amount in (-32, -64) and self.base is not None:
            self.size, self.alignment = 0, -amount
        else:
            return False
        return True

    def _grow(self, size: int, amount: int) -> None:
        self.size = self.largest = size + amount
        self._untouched += amount
        if self._untouched > self.abi.page_bytes:
            raise self.lifter.unsafe("the stack grows by more than a page, and may skip its guard")
        # The scratch of a field of large elements may pass the limit on its own.
        needed = sum(map(len, self.spans.values())) + _ROOM_FOR_SPILLS
        if self.size > max(STACK_LIMIT, needed):
            raise self.lifter.unsafe("the frame is larger than any call may take")

    def _pushed_at(self, place: Operand) -> int | None:
        """Returns how many registers lie at or above an address from rbp, if one lies there."""
        if self.base is None or (place.kind, place.name, place.via) != ("memory", "rbp", ""):
            return None
        count, rest = divmod(8 * self.base - place.number, 8)
        return count if not rest and self.base <= count <= len(self.pushed) else None

    def _leave(self, one: Decoded) -> bool:
        to, source = (*one.operands, _RSP, _RSP)[:2]
        count = self._pushed_at(source)
        if self.base is not None and (one.is_("leave") or one.is_("mov", _RSP, _RBP)):
            self._close(self.base)
            return one.mnemonic == "mov" or self._pop(_RBP)
        if count and one.mnemonic == "lea" and to == _RSP:
            self._close(count)
            return True
        if count and one.mnemonic == "mov" and to == REGISTERS[self.pushed[count - 1]] != _RBP:
            self.lifter.put(to.name, Preserved(to.name))
            return True
        return one.mnemonic == "pop" and self.size is None and self._pop(to)

    def _pop(self, to: Operand) -> bool:
        if not self.pushed or to != REGISTERS[self.pushed.pop()]:
            return False
        self.lifter.put(to.name, Preserved(to.name))
        if to == _RBP:
            self.base = None
        return True

    def _close(self, pushed: int) -> None:
        """A kernel that declassifies may leave values in slots, if `verify` finds them public."""
        excused = self.lifter.model.declassifies or self.lifter.leaking_lines
        left = {at for at, held in self._used_slots.items() if not excused or _UNKNOWN in held}
        if left := left | self._used_scratch:
            raise self.lifter.unsafe(f"a secret stays on the stack at rsp + {min(left)}")
        self.unwiped.update(*self._used_slots.values())
        self.size, self.is_in_use = None, True
        del self.pushed[pushed:]

    def check_return(self) -> None:
        if self.size is not None or self.pushed:
            raise self.lifter.unsafe("the stack is not put back")
        for name in self.saved:
            if self.lifter.state.get(name) != Preserved(name):
                raise self.lifter.unsafe(f"{name} is not preserved")

    def use(self, held: Held | None) -> None:
        """Notes an access through a pointer, here or by a callee. Scratch must then be wiped."""
        if isinstance(held, Pointer) and held.buffer.role == "scratch":
            span = self.spans[held.buffer.name]
            if span.stop > (self.size or 0):
                raise self.lifter.unsafe("scratch outside the frame")
            self._used_scratch.update(span[::8])

    def check_slot(self, at: int, size: int) -> None:
        self.is_in_use = True
        if not 0 <= at <= (self.size or 0) - size:
            raise self.lifter.unsafe("an access outside the frame")

    def from_slot(self, at: int, size: int) -> Held | None:
        slots = (("slot", at, width) for width in self.slot_sizes if width >= size)
        return next((self.lifter.state[s] for s in slots if s in self.lifter.state), None)

    def to_slot(self, at: int, size: int, held: Held | None) -> None:
        """Stores at an offset in the frame. Only the zeros that wipe it may land in scratch."""
        lifter, words = self.lifter, range(at, at + size, 8)
        self.check_slot(at, size)
        if at % size or self.alignment % size:
            raise lifter.unsafe("a slot that is not aligned")
        wiping = lifter.known(held) == 0 and not lifter.depth
        for name, span in self.spans.items():
            if at < span.stop and span.start < at + size:
                if not wiping or at < span.start:
                    raise lifter.unsafe(f"a slot overlaps {name}")
                zero = lifter.const(self.target.widest, 0)
                (lifter.named[name] + (at - span.start)).store(zero, min(size, span.stop - at))
        for width in self.slot_sizes:
            for start in range(at - at % width, at + size, width):
                lifter.put(("slot", start, width), None)
        lifter.put(("slot", at, size), held)
        if wiping:
            self._used_scratch.difference_update(words)
            for word in words:
                self._used_slots.pop(word, None)
        elif held is None or (isinstance(held, Value) and held.id in lifter.secret):
            for word in words:
                self._used_slots.setdefault(word, set()).add(_UNKNOWN if held is None else held.id)
            self.spill_lines.add(lifter.line)
