"""Finds what an operand of a decoded instruction holds: a register, slot, constant or buffer."""

import re
from collections import defaultdict

from ....ir import W64, Address, Call, Index, Kernel, Node, Pointer, Type, Value, word_type
from ..lifting import Held, Lifter
from .assembler import Source
from .decoding import Operand
from .elf import CONSTANTS, KernelObject
from .frame import StackFrame


def _addresses(kernel: Kernel) -> list[Address]:
    """Lists the addresses whose constant part need not lie inside their buffer."""
    found = []
    for statement in kernel.statements:
        if isinstance(statement, Call):
            found += [arg for arg in statement.args if isinstance(arg, Address)]
        elif isinstance(statement, Node) and statement.address:
            found += [statement.address] if statement.address.index_id is not None else []
    return found


class Operands:
    def __init__(
        self, lifter: Lifter, frame: StackFrame, kernel: KernelObject, source: Source
    ) -> None:
        self.lifter, self.frame, self.kernel, self.source = lifter, frame, kernel, source
        self._unread = bytearray(kernel.constants)  # what was read becomes zero, like padding
        self._scratch_at: dict[int, set[str]] = defaultdict(set)
        for address in _addresses(lifter.model):
            if (span := frame.spans.get(address.buffer.name)) is not None:
                self._scratch_at[span.start + address.offset].add(address.buffer.name)

    def check_constants(self) -> None:
        if any(self._unread):
            raise self.lifter.unreadable("it has constants that no instruction reads")

    def check_aligned(self, place: Operand) -> None:
        """Refuses memory that may not be aligned to its size. Only slots and constants must be."""
        alignment = {"rsp": self.frame.alignment, CONSTANTS: self.kernel.alignment}
        size = place.bits // 8
        if place.via or place.number % size or alignment.get(place.name, 1) % size:
            raise self.lifter.unsafe("an aligned access to memory that need not be aligned")

    def _scratch(self, offset: int, is_exact: bool) -> Pointer | None:
        """Returns the pointer that an offset in the frame stands for, unless it is a slot's.

        Where an index is still to be added, the IR or the source's line says which buffer is
        meant. That needs no trust, as `verify` then holds the access to that buffer's bounds.
        """
        spans = self.frame.spans
        names = set() if is_exact else self._scratch_at[offset]
        if len(names) > 1:
            names = names & set(re.findall(r"(\w+)_at\b", self.source.text_at(self.lifter.line)))
        name = min(names or (name for name in spans if offset in spans[name]), default=None)
        return None if name is None else self.lifter.named[name] + (offset - spans[name].start)

    def locate(self, place: Operand) -> Pointer | int:
        """Returns memory as a pointer, or as an offset in the frame if it is a slot."""
        lifter, index, size = self.lifter, place.via, place.bits // 8
        base: Held | None
        if place.kind == "symbol":
            table = lifter.named.get(lifter.symbols.tables.get(place.name, ""))
            base = None if table is None else table + place.number
        elif place.name == "rsp":
            self.frame.is_in_use = True
            base = self._scratch(place.number, size > 0 and not index)
            if base is None and not index:
                self.frame.check_slot(place.number, size)
                if any(
                    place.number < s.start < place.number + size for s in self.frame.spans.values()
                ):
                    raise lifter.unsafe("a slot overlaps scratch")
                return place.number
        else:
            base = lifter.state.get(place.name)
            if isinstance(lifter.state.get(index), Pointer) and place.scale == 1:
                base, index = lifter.state[index], place.name
            base = base + place.number if isinstance(base, Pointer) else None
        if not isinstance(base, Pointer):
            raise lifter.unsafe("an address that is in no buffer")
        self.frame.use(base)
        offset: Index | int = lifter.public(lifter.read(index, W64)) * place.scale if index else 0
        return base + offset

    def pointer_in(self, place: Operand) -> Pointer | None:
        """Returns what a register or a slot holds, if that is a pointer."""
        held = self.lifter.state.get(place.name) if place.kind == "register" else None
        if (place.kind, place.name, place.via) == ("memory", "rsp", "") and self.frame.size:
            held = self.lifter.state.get(("slot", place.number, 8))
        return held if isinstance(held, Pointer) else None

    def _constant(self, place: Operand, size: int) -> int:
        start, stop = place.number, place.number + size
        if not 0 <= start < stop <= len(self._unread):
            raise self.lifter.unsafe("an access outside the constants")
        self._unread[start:stop] = bytes(size)
        return int.from_bytes(self.kernel.constants[start:stop], "little")

    def load(self, place: Operand, kind: Type, size: int, repeated: bool) -> Held | None:
        """Reads `size` bytes of memory, which are repeated or else extended with zeros."""
        if (place.kind, place.name) == ("symbol", CONSTANTS):
            value = self._constant(place, size)
            return self.lifter.const(kind, kind.repeat(value, 8 * size) if repeated else value)
        at = self.locate(place)
        if isinstance(at, Pointer):
            self.lifter.checked(at, size)
            return at.load_splat(kind, size) if repeated else at.load(kind, size)
        if repeated or size not in self.frame.slot_sizes:
            raise self.lifter.unreadable("a slot that is read by an unusual instruction")
        return _cut(self.frame.from_slot(at, size), 8 * size)

    def held(self, place: Operand, kind: Type) -> Held | None:
        """Returns what an operand holds, at no more than the width of `kind`."""
        if place.kind == "number":
            return self.lifter.const(W64, place.number)
        if place.in_memory:
            return self.load(place, kind, place.bits // 8, place.broadcast)
        return _cut(self.lifter.state.get(place.name), kind.bits)

    def value(self, held: Held | None, kind: Type) -> Value:
        if not isinstance(held, Value):
            raise self.lifter.unsafe("an operand holds no data here")
        return held.resize(kind)

    def fetch(self, place: Operand, kind: Type) -> Value:
        return self.value(self.held(place, kind), kind)


def _cut(held: Held | None, bits: int) -> Held | None:
    if isinstance(held, Value) and held.type.bits > bits:
        return held.resize(word_type(bits))
    return held
