"""Binary field arithmetic against NTL's GF2E."""

from ..case import Case
from ..peers import ntl


def binary_field(modulus: tuple[int, ...], **goals: float) -> Case:
    """`modulus` lists the exponents, highest first."""
    return Case(
        name=f"gf2_{modulus[0]}",
        goals=goals,
        source="fields.cpp",
        defines={"MODULUS": ",".join(map(str, modulus))},
        peers=lambda: [ntl.peer()],
    )


CASES = [
    binary_field((127, 1, 0), mul=9, sqr=12, inv=8, mul_many=25),
    binary_field((457, 16, 0), mul=9, sqr=16, inv=6),
]
