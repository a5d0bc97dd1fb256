"""The number-theoretic transform of one column, against Plonky3 at each vector width."""

from dataclasses import replace

from .plonky3 import at_each_width, field

CASES = [
    case
    for name, goal in (("babybear", 2), ("goldilocks", 3.5))
    for case in at_each_width(replace(field(name, ntt=goal), source="ntt.c"))
]
