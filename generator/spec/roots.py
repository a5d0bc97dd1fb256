"""The [roots] table of a field, and the [tuning] keys of any family that finds roots."""

from .table import Table

MAX_ROOTS_DEGREE = 1024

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


def read_roots(table: Table) -> int | None:
    """The highest degree of a polynomial, if the spec asks for root finding."""
    if "roots" not in table:
        return None
    roots = table.table("roots")
    roots.allow_only(["degree"])
    return roots.integer("degree", 1, MAX_ROOTS_DEGREE)
