"""Instruction sets, from the plainest to the best. The library runs the last one it can."""

from .avx2 import AVX2, VPCLMUL
from .model import Form, Machine, Target
from .portable import PORTABLE

TARGETS = {target.name: target for target in (PORTABLE, AVX2, VPCLMUL)}

__all__ = ["AVX2", "PORTABLE", "TARGETS", "VPCLMUL", "Form", "Machine", "Target"]
