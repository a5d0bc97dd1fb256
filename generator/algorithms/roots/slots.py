"""A vector from which a block of lanes can be loaded at any entry, as a convolution needs.

*Slot* t stands for the entries from t on, one in each lane. There are two layouts:

| Layout | Holds | Suits |
|---|---|---|
| Copies | every slot whole, so each entry once for each lane | a short vector |
| Planes | for each value of a form, an array of single lanes | a vector that crowds the cache |

A load from planes is not aligned, and waits if two recent stores wrote its bytes.
"""

from ...fields import Arithmetic, Form
from ...ir import Pointer, Value
from ...targets import Target


class Slots:
    """These are `length` slots, `step` bytes apart, which are all zero before their first use."""

    def __init__(self, f: Arithmetic, form: Form, length: int, target: Target) -> None:
        self.f, self.form, whole = f, form, f.saved_size(form)
        self.in_planes = f.width > 1 and length * whole > target.cpu.l1.size // 2
        self.step = f.kind.size // f.width if self.in_planes else whole
        self._apart = length * self.step if self.in_planes else f.kind.size
        self.size = length * whole // f.width if self.in_planes else length * whole

    def get(self, slot: Pointer) -> list[Value]:
        if not self.in_planes:
            return self.f.restore(slot, self.form)
        return [(slot + i * self._apart).load(self.f.kind) for i in range(self.f.count(self.form))]

    def put(self, slot: Pointer, block: list[Value]) -> None:
        """Writes a block of entries. The block above it must be in place."""
        f = self.f
        if self.in_planes:
            for i, value in enumerate(block):
                (slot + i * self._apart).store(value)
            return
        f.save(slot, block)
        for lane in range(1, f.width):
            above = self.get(slot + f.width * self.step)
            f.save(slot + lane * self.step, f.mix(block, above, range(lane, lane + f.width)))

    def finish(self, first: Pointer) -> None:
        """Completes the slots that start below the first entry, once that is in place."""
        if self.f.width > 1 and not self.in_planes:
            self.put(
                first + -self.f.width * self.step, self.f.zero(first.offset.builder, self.form)
            )
