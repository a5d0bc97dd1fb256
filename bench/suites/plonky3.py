"""Chains and arrays of small elements against Plonky3."""

from dataclasses import replace

from ..case import Case
from ..peers import plonky3

# Each vector width, with the last of our targets that is fair to it.
WIDTHS = {"avx2": "vpclmul", "avx512": "avx512"}


def field(name: str, **goals: float) -> Case:
    """Gives the case for a set that peers/plonky3.rs exports under the same name."""
    return Case(name, goals, "plonky3.c", {"FIELD": name}, lambda: [plonky3.peer()])


def at_each_width(case: Case) -> list[Case]:
    """Holds both sides to AVX2, and then to AVX-512. The harness gets WIDTH to name its rows."""

    def held(width: str, limit: str) -> Case:
        defines = {**case.defines, "WIDTH": f'"/{width}"'}
        return replace(case, defines=defines, peers=lambda: [plonky3.peer(limit)], limit=limit)

    return [held(*pair) for pair in WIDTHS.items()]


CASES = [
    field("gf2_128", mul=1, mul_many=1, dot=1),
    *at_each_width(field("babybear", mul_many=1, dot=1.1)),
    *at_each_width(field("goldilocks", mul_many=0.9, dot=1.2)),
    *at_each_width(field("gf2_8", mul_many=1)),
]
