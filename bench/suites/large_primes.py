"""Products modulo large primes: the grid of El Mrabet and Gama, and prime fields."""

from ..case import NO_GOAL, Case
from ..peers import flint, ntl, system

GRID = {8: (150, 200), 16: (200, 400), 17: (300,), 32: (300, 500, 750), 64: (800, 1500)}


def extension(name: str, degree: int, goal: float = NO_GOAL) -> Case:
    return Case(
        name=name,
        goals={"mul": goal},
        source="large_extension.cpp",
        defines={"DEGREE": str(degree)},
        peers=lambda: [ntl.peer(), flint.peer()],
    )


def prime_field(name: str, goal: float = NO_GOAL) -> Case:
    return Case(name, {"mul": goal}, "large_prime.c", {}, lambda: [system.openssl(), system.gmp()])


EXTENSIONS = [
    *(
        extension(f"amns{bits}_{m}", m, 8 if (bits, m) == (300, 32) else NO_GOAL)
        for m, sizes in GRID.items()
        for bits in sizes
    ),
    extension("bls12_381_12", 12),
]
PRIMES = [prime_field("brainpool256", 1.6), *map(prime_field, ("p25519", "p256", "bls12_381"))]
