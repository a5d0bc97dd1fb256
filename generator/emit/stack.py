"""Bounds on the stack: exact frames for assembly, and estimates with room to spare for C."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..algebra.integers import round_up
from .c import CKernel
from .link import Unit
from .nasm import AssemblyKernel

Build = Literal["assembly", "optimised", "unoptimised"]
STACK_LIMIT = 96 * 1024  # what the interface promises
_C_LIBRARY = 4096  # the dynamic linker saves every register on a first call


@dataclass
class Stack:
    """`units` has each target's kernels; `c` and `assembly` their printed forms by symbol."""

    units: Mapping[str, Sequence[Unit]]
    c: Mapping[str, CKernel]
    assembly: Mapping[str, AssemblyKernel]
    _depths: dict[tuple[str, Build], int] = field(default_factory=dict)

    def _depth(self, unit: Unit, build: Build) -> int:
        """A bound for C holds for the assembly too, so that it is safe whichever is built."""
        if (unit.symbol, build) not in self._depths:
            frame = 0
            if unit.symbol in self.assembly:
                frame = self.assembly[unit.symbol].frame_bytes()
            if build != "assembly" or not frame:
                frame = max(frame, self.c[unit.symbol].frame_bytes(build == "optimised"))
            below = (self._depth(callee, build) for callee in unit.callees.values())
            self._depths[unit.symbol, build] = frame + max(below, default=0)
        return self._depths[unit.symbol, build]

    def below_driver(self, target: str, build: Build) -> int:
        deepest = max(self._depth(unit, build) for unit in self.units[target])
        return round_up(deepest + _C_LIBRARY, 1024)

    def deepest(self, build: Build) -> int:
        return max(self.below_driver(target, build) for target in self.units)

    def largest_frame(self) -> Unit:
        units = (unit for units in self.units.values() for unit in units)
        return max(units, key=lambda unit: self.c[unit.symbol].frame_bytes(optimised=False))

    def bound(self, drivers: Mapping[str, int]) -> int:
        """For any call, given each target's driver variables. The wipe goes deepest."""
        most = max(drivers.values()) + self.deepest("unoptimised") + _C_LIBRARY
        return round_up(most, 1024)
