"""Targets for kernels that only the interpreter runs."""

from dataclasses import replace
from functools import cache

from fieldsmith.ir import V512
from fieldsmith.targets import TARGETS


@cache
def target_of(word):
    """Gives a target whose widest type is `word`. With 512 bits it has 32 vector registers."""
    if word is V512:
        return replace(TARGETS["avx2"], widest=V512, register_counts=(16, 32))
    return next(
        TARGETS[name] for name in ("portable", "ssse3", "avx2") if TARGETS[name].widest is word
    )
