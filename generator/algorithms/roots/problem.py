"""What a family knows about the polynomials whose roots it wants, and what a spec may ask for."""

from dataclasses import dataclass

SOLVED_DEGREE = 3  # up to here there are formulas

TUNING = {
    "roots_gamma": ("powering", "horner", "split", "matrix"),
    "roots_matrices": ("switch", "a", "b", "c"),
    "roots_levels": ("best", "all", "all-but-1", "all-but-2"),
    "roots_reduction": ("table", "division", "sparse"),
    "roots_product": ("plain", "paired"),
    "roots_power": ("power-only", "traces"),
    "roots_split": ("traces", "cantor-zassenhaus"),
    "roots_gcd": ("fraction-free", "inverse"),
}


@dataclass(frozen=True)
class Problem:
    """A `support` makes the polynomial monic, and lists the lower exponents that may occur.

    `most_roots` is 1, 2 or 3 if polynomials with more roots are to be counted but never solved.
    With `any_degree`, a call may ask for any lower degree, and pays only for that.
    """

    degree: int
    support: tuple[int, ...] | None = None
    most_roots: int | None = None
    any_degree: bool = False

    def __post_init__(self) -> None:
        if not all(0 <= exponent < self.degree for exponent in self.support or ()):
            raise ValueError("a support lists exponents below the degree")
        if self.any_degree and (self.support is not None or self.most_roots):
            raise ValueError("a problem of any degree has no support and no bound on its roots")
        if self.most_roots is not None and not 1 <= self.most_roots <= SOLVED_DEGREE:
            raise ValueError(f"most_roots is from 1 to {SOLVED_DEGREE}")

    @property
    def exponents(self) -> list[int]:
        """The exponents below the degree that may occur, rising."""
        return sorted(range(self.degree) if self.support is None else self.support)
