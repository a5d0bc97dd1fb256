"""Targets for kernels that only the interpreter runs."""

from dataclasses import replace
from functools import cache

from fieldsmith.ir import V128, V256, V512
from fieldsmith.targets import AVX2, TARGETS, Target
from fieldsmith.targets.x86.registers import GENERAL, vector_registers


@cache
def target_of(word):
    """Gives a target whose widest type is `word`. With 512 bits it has 32 vector registers."""
    if word is V512:
        registers = GENERAL, vector_registers(32, V128, V256, V512)
        return Target("wide", replace(AVX2.isa, registers=registers), AVX2.cpu)
    return next(
        TARGETS[name] for name in ("portable", "ssse3", "avx2") if TARGETS[name].widest is word
    )
