"""[roots]: the function P_roots, on the root finder that other families use too."""

from collections.abc import Sequence

from ...algorithms.roots import SPLITTING_LEAK, Problem, RootFinder
from ...choice import Chooser
from ...family import Variant
from ...fields import Operations
from ...interface import CType, Function, reads, writes
from .feature import Feature

_MOST_ON_STACK, _SMALL_ELEMENT = 16 * 1024, 16  # larger elements leave the kernels no room
_DRIVER_STACK = 256
_QUICK = 2 * 10**8  # in the units of `is_quick`: a few hundredths of a second on `portable`

_ROOTS = Function(
    "roots",
    CType.INT,
    (
        writes("roots", CType.ELEMENT, length="P_ROOTS_DEGREE"),
        reads("f", CType.ELEMENT, length="P_ROOTS_DEGREE + 1"),
    ),
    "f has P_ROOTS_DEGREE + 1 coefficients, lowest first; the top ones may be 0. Writes the "
    "distinct roots, rising by their encodings as little-endian integers, and returns how many. "
    "`roots` needs room for P_ROOTS_DEGREE elements, and may be f. The zero polynomial gives "
    "P_ERROR_ZERO_POLYNOMIAL, and a failed allocation P_ERROR_MEMORY.\n\n"
    "With up to three roots, the time depends on their number alone, and not even on the degree "
    "of f. More roots are split into groups by public tests, such as whether a trace of a "
    "multiple of the root is 0. The time then reveals how many roots pass each test: about one "
    "bit of each root for each test that it takes part in.",
    counts=True,
)


class Roots(Feature):
    name = "roots"
    templates = "field/roots"
    harmless_leaks = (SPLITTING_LEAK,)

    def is_wanted(self) -> bool:
        return self.params.roots_degree is not None

    @property
    def degree(self) -> int:
        assert self.params.roots_degree is not None
        return self.params.roots_degree

    @property
    def is_quick(self) -> bool:
        """Whether the self-test and the benchmark can afford many calls."""
        return self.degree**2 * max(8, self.params.encoded_bytes) ** 3 <= _QUICK

    def functions(self) -> Sequence[Function]:
        return (_ROOTS,)

    def variant(self, operations: Operations, chooser: Chooser) -> Variant:
        self.progress(f"planning root finding for {operations.field.target.name}")
        finder = RootFinder(operations, chooser, Problem(self.degree))
        work_bytes = finder.layout.size
        on_stack = work_bytes <= _MOST_ON_STACK and operations.size <= _SMALL_ELEMENT
        return Variant(
            [finder.count, finder.split],
            drivers=["field/roots/find_roots.c.j2"],
            context={"roots_work_bytes": work_bytes, "roots_on_stack": on_stack},
            driver_stack=_DRIVER_STACK + (work_bytes if on_stack else 0),
            notes=finder.notes,
            runtime=() if on_stack else ("work",),
        )

    def derivation(self) -> Sequence[str]:
        return (
            "The distinct roots of F are those of gcd(F, X^(q^n) - X), where q is the "
            "characteristic. Gamma_k(a) = a^(q^(2^k)) modulo F gives the power and the traces. Up "
            "to three roots come from formulas; more are split first.",
        )

    def usual_comparisons(self) -> Sequence[str]:
        return ("roots_gamma=powering",)
