"""A target is an instruction set, with the CPU whose costs decide among its instructions.

Each architecture has a folder, and cpus/ has a table for each CPU.
"""

from itertools import chain

from .aarch64 import NEON
from .capabilities import Capability, worthwhile
from .cpus import Cpu
from .model import CpuFeature, Instruction, Isa, RegisterClass, Target
from .portable import PORTABLE
from .x86 import AVX2, AVX512, GFNI, SSE2, SSSE3, VPCLMUL

# From the plainest to the best. A library runs the last one that it can.
TARGETS = {t.name: t for t in (PORTABLE, SSE2, SSSE3, AVX2, VPCLMUL, GFNI, AVX512, NEON)}
STACK_LIMIT = 96 * 1024  # bytes for one public call on any target, as the interface promises
LARGE_ELEMENT = 4096  # bytes of an element, past which that limit does not hold


def known_features() -> dict[CpuFeature, str]:
    """Returns every feature that some target may need, with the name of its architecture."""
    return {
        feature: target.dialect.architecture
        for target in TARGETS.values()
        if target.dialect
        for feature in chain(target.isa.features, *target.isa.optional_features.values())
    }


__all__ = [
    "AVX2",
    "AVX512",
    "GFNI",
    "NEON",
    "PORTABLE",
    "SSE2",
    "SSSE3",
    "STACK_LIMIT",
    "TARGETS",
    "VPCLMUL",
    "Capability",
    "Cpu",
    "Instruction",
    "Isa",
    "RegisterClass",
    "Target",
    "known_features",
    "worthwhile",
]
