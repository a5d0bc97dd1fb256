"""The targets with GFNI against the best of our own without it.

The goals are for `avx512`. On `gfni` the same operations are timed without one.
"""

from ..case import NO_GOAL, Case
from ..older_targets import NEW_TARGETS, case
from .mceliece import ENC_GOALS


def on_both(name: str, defines: dict[str, str] | None = None, **goals: float) -> list[Case]:
    widest, narrower = NEW_TARGETS
    return [
        case(name, widest, goals, **(defines or {})),
        case(name, narrower, dict.fromkeys(goals, NO_GOAL), **(defines or {})),
    ]


def mceliece(size: str) -> list[Case]:
    enc = 1.1 if size == "348864" else 1
    return [
        *on_both(f"mceliece{size}", keypair=2.2, enc=enc, dec=1.6, dec_many=2.2),
        *on_both(f"mceliece{size}f", keypair=2.2),
    ]


CASES = [
    *(one for size in ENC_GOALS for one in mceliece(size)),
    *on_both("gf2_127", mul_many=2.1, roots=1.4),
    *on_both("gf2_457", mul_many=1.7, inv=1.6, gamma=3),
    case("amns300_32", NEW_TARGETS[0], {"mul": 2.5}),
    *on_both("roots_184_33", roots=1.8),
    *on_both("gemss128", sign=1.6),
    *on_both("redgemss128", sign=1.6),
]
