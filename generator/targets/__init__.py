"""Instruction sets, from the plainest to the best. The library runs the last one it can."""

from .avx2 import AVX2, VPCLMUL
from .capabilities import Capability, worthwhile
from .cpus import Cpu
from .model import Form, Machine, Target
from .neon import NEON
from .portable import PORTABLE
from .sse import SSE2, SSSE3

TARGETS = {target.name: target for target in (PORTABLE, SSE2, SSSE3, AVX2, VPCLMUL, NEON)}

__all__ = [
    "AVX2",
    "NEON",
    "PORTABLE",
    "SSE2",
    "SSSE3",
    "TARGETS",
    "VPCLMUL",
    "Capability",
    "Cpu",
    "Form",
    "Machine",
    "Target",
    "worthwhile",
]
