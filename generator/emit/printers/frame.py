"""The layout of an allocated kernel's stack frame."""

from collections.abc import Mapping
from typing import NamedTuple

from ...algebra.integers import round_up
from ...ir import W64
from ...ir.builder import SCRATCH_ALIGNMENT
from ...passes.allocate.code import Allocation, Slot
from ...targets import Target


def frame_alignment(target: Target) -> int:
    return max(SCRATCH_ALIGNMENT, target.widest.size)


class FrameLayout(NamedTuple):
    """From the stack pointer up, a frame holds index slots, word slots, other slots, and scratch.

    What changes most often comes last, so that it moves no other. All from `secret_start` on may
    hold secrets, and is wiped before the kernel returns.
    """

    series: Mapping[str, tuple[int, int]]  # where each series of slots starts, and a slot's bytes
    scratch: Mapping[str, int]  # where each buffer starts
    secret_start: int
    size: int

    @property
    def secret_size(self) -> int:
        return self.size - self.secret_start

    def offset(self, slot: Slot) -> int:
        start, size = self.series[slot.series]
        return start + size * slot.number


def lay_out(allocation: Allocation, target: Target) -> FrameLayout:
    """A register class's slots are as wide as the widest of its types that the kernel has."""
    slots, alignment = allocation.slots, frame_alignment(target)
    used = set(allocation.kernel.types().values())
    sizes = {"word": W64.size}
    for registers in target.isa.registers[1:]:
        sizes[registers.name] = max((t.size for t in registers.types if t in used), default=0)
    line = max(target.cpu.line_bytes, alignment)
    at = secret_start = round_up(W64.size * slots.get("index", 0), line)
    series, scratch = {"index": (0, W64.size)}, {}
    for name, size in sizes.items():
        series[name] = at, size
        at += round_up(size * slots.get(name, 0), alignment)
    for buffer in allocation.kernel.locals:
        if buffer.role == "scratch":
            scratch[buffer.name] = at
            at += round_up(buffer.size or 0, alignment)
    return FrameLayout(series, scratch, secret_start, at)
