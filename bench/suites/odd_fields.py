"""Fields of small odd characteristic against FLINT's fq_nmod, and against our own for `sse2`."""

from .. import own_programs
from ..case import NO_GOAL, Case
from ..library import Changes
from ..peers import flint


def odd_field(name: str, p: int, modulus: dict[int, int], **goals: float) -> Case:
    """`modulus` maps each exponent to its coefficient."""
    terms = ",".join(f"{{{exponent},{c % p}}}" for exponent, c in modulus.items())
    return Case(
        name=name,
        goals=goals,
        source="odd_fields.c",
        defines={"PRIME": str(p), "DEGREE": str(max(modulus)), "MODULUS": terms},
        peers=lambda: [flint.peer()],
    )


CASES = [
    odd_field(
        f"gf31_{n}", 31, {n: 1, 0: -3}, mul=25 if n == 18 else NO_GOAL, sqr=NO_GOAL, inv=NO_GOAL
    )
    for n in (9, 15, 18, 30, 54)
]

_FUNCTIONS = "mul", "sqr", "inv", "sqrt", "gamma"
OPERATIONS = [
    own_programs.case(
        case.name,
        ("mul", "sqr", "inv", "sqrt", "gamma_0"),
        Changes(only=_FUNCTIONS),
        {"sse2": Changes("sse2", _FUNCTIONS)},
    )
    for case in CASES
]
