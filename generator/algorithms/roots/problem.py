"""What a family knows beforehand about the polynomials whose roots it wants."""

from dataclasses import dataclass

SOLVED_DEGREE = 3  # up to here there are formulas


@dataclass(frozen=True)
class Problem:
    """`support` makes the polynomial monic: it lists the lower exponents that may occur.

    `most_roots` is 1, 2 or 3 if polynomials with more roots are to be counted but never solved.
    """

    degree: int
    support: tuple[int, ...] | None = None
    most_roots: int | None = None

    def __post_init__(self) -> None:
        if not all(0 <= exponent < self.degree for exponent in self.support or ()):
            raise ValueError("a support lists exponents below the degree")
        if self.most_roots is not None and not 1 <= self.most_roots <= SOLVED_DEGREE:
            raise ValueError(f"most_roots is from 1 to {SOLVED_DEGREE}")
