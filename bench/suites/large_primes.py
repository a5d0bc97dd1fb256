"""Products modulo large primes: the grid of El Mrabet and Gama, and prime fields."""

from .. import own_programs
from ..case import NO_GOAL, Case
from ..library import NATIVE, Changes
from ..peers import flint, ntl, system

GRID = {8: (150, 200), 16: (200, 400), 17: (300,), 32: (300, 500, 750), 64: (800, 1500)}
GRID_SETS = {f"amns{bits}_{m}": (bits, m) for m, sizes in GRID.items() for bits in sizes}
# Section 4: for each degree, the lengths of the prime at which the paper's AMNS beat NTL.
PAPER_WINS = {8: range(180), 16: range(0), 32: range(300, 1501), 64: range(800, 1501)}

_CALLED = "mul", "pow", "neg", "from_uint", "from_bytes", "to_bytes"  # by large_extension.cpp


def extension(name: str, degree: int, goal: float = NO_GOAL) -> Case:
    return Case(
        name=name,
        goals={"mul": goal},
        source="large_extension.cpp",
        defines={"DEGREE": str(degree)},
        peers=lambda: [ntl.peer(), flint.peer()],
        changes=Changes(NATIVE, only=_CALLED),
    )


def against_limbs(name: str) -> Case:
    product = Changes(NATIVE, only=("mul",))
    digits, limbs = (product.forcing("representation", word) for word in ("amns", "montgomery"))
    return own_programs.case(name, ["mul"], digits, {"montgomery": limbs})


def prime_field(name: str, goal: float = NO_GOAL) -> Case:
    return Case(name, {"mul": goal}, "large_prime.c", {}, lambda: [system.openssl(), system.gmp()])


EXTENSIONS = [
    *(
        extension(name, m, 8 if (bits, m) == (300, 32) else NO_GOAL)
        for name, (bits, m) in GRID_SETS.items()
    ),
    extension("bls12_381_12", 12),
]
REPRESENTATIONS = [against_limbs(name) for name in GRID_SETS]
PRIMES = [prime_field("brainpool256", 1.6), *map(prime_field, ("p25519", "p256", "bls12_381"))]
