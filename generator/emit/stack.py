"""Bounds on the stack: exact frames for assembly, and estimates with room to spare for C."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial
from typing import Literal

from ..algebra.integers import round_up
from .link import Unit, calls_of
from .printers.printed import Printed

Build = Literal["assembly", "optimised", "unoptimised"]
_C_LIBRARY = 4096  # the dynamic linker saves every register on a first call


class Stack:
    """`units` has each target's kernels; `c` and `assembly` have their printed forms by symbol."""

    def __init__(
        self,
        units: Mapping[str, Sequence[Unit]],
        c: Mapping[str, Printed],
        assembly: Mapping[str, Printed],
    ) -> None:
        self.units, self.c, self.assembly = units, c, assembly
        calls = calls_of(unit for own in units.values() for unit in own)
        self._depths = cache(lambda build: calls.depths(partial(self._frame, build)))

    def _frame(self, build: Build, unit: Unit) -> int:
        """A bound for C holds for the assembly too, so that it is safe whichever is built."""
        frame = 0
        if unit.symbol in self.assembly:
            frame = self.assembly[unit.symbol].frame_bytes
        if build != "assembly" or not frame:
            c = self.c[unit.symbol]
            own = c.unoptimised_frame_bytes if build == "unoptimised" else c.frame_bytes
            frame = max(frame, own)
        return frame

    def below_driver(self, target: str, build: Build, names: Collection[str] = ()) -> int:
        """Bounds the stack that a driver's calls of this target's kernels take, or of some."""
        called = (unit for unit in self.units[target] if not names or unit.kernel.name in names)
        deepest = max(self._depths(build)[unit] for unit in called)
        return round_up(deepest + _C_LIBRARY, 1024)

    def deepest(self, build: Build) -> int:
        return max(self.below_driver(target, build) for target in self.units)

    def largest_frame(self) -> Unit:
        units = (unit for units in self.units.values() for unit in units)
        return max(units, key=lambda unit: self.c[unit.symbol].unoptimised_frame_bytes)

    def bound(self, drivers: Mapping[str, int]) -> int:
        """Bounds any public call, given the bytes of each target's driver variables."""
        most = max(drivers.values()) + self.deepest("unoptimised") + _C_LIBRARY
        return round_up(most, 1024)
