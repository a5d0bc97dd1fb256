"""Root finding against NTL's GF2EX: the mean over random dense polynomials."""

from ..case import Case
from ..peers import ntl


def roots(
    name: str, modulus: tuple[int, ...], degree: int, goal: float, rounds: int, steps: int
) -> Case:
    """Each of `rounds` is the mean over `steps` polynomials."""
    numbers = {"DEGREE": degree, "ROUNDS": rounds, "STEPS": steps}
    return Case(
        name=name,
        goals={"roots": goal},
        source="roots.cpp",
        defines={"MODULUS": ",".join(map(str, modulus)), **{k: str(v) for k, v in numbers.items()}},
        peers=lambda: [ntl.peer()],
    )


CASES = [
    roots("gf2_127", (127, 1, 0), 9, goal=30, rounds=31, steps=200),
    roots("roots_184_33", (184, 9, 8, 7, 0), 33, goal=22, rounds=11, steps=50),
    roots("roots_174_513", (174, 13, 0), 513, goal=6, rounds=5, steps=2),
]
