"""[roots]: root finding, as other families use it too, and the recurrences that decoders need."""

from collections.abc import Collection, Sequence
from math import isqrt

from ...algorithms.recurrences.elements import berlekamp_massey_kernel, work_bytes
from ...algorithms.roots import SPLITTING_LEAK, ConstantTimeRoots, Problem, RootFinder
from ...choice import Chooser
from ...contracts import AllRoots
from ...family import Variant
from ...fields import Operations
from ...interface import CType, Function, Param, PlainDriver, reads, writes
from ...ir import Kernel
from .feature import SeparableFeature

_MOST_ON_STACK, _SMALL_ELEMENT = 16 * 1024, 16  # larger elements leave the kernels no room
_DRIVER_STACK = 256
_QUICK = 2 * 10**8  # in the units of `is_quick`: a few hundredths of a second on `portable`
_QUICK_IN_CONSTANT_TIME = 2**21  # likewise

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
_DEGREE = Param("degree", CType.SIZE)
_LIMIT = "A degree past P_ROOTS_DEGREE gives P_ERROR_RANGE, and a failed allocation P_ERROR_MEMORY."
_ROOTS_OF_DEGREE = Function(
    "roots_of_degree",
    CType.INT,
    (
        writes("roots", CType.ELEMENT, length="degree"),
        reads("f", CType.ELEMENT, length="degree + 1"),
        _DEGREE,
    ),
    "f has degree + 1 coefficients, lowest first; the top ones may be 0. Writes the distinct "
    "roots, rising by their encodings as little-endian integers, and returns how many. `roots` "
    "needs room for `degree` elements, and may be f. The zero polynomial gives "
    f"P_ERROR_ZERO_POLYNOMIAL. {_LIMIT}",
    counts=True,
)
_CONSTANT_TIME = (
    "The time and the addresses depend on `degree` alone. So it writes all `degree` elements, with "
    "zeros after the last root."
)
_MAY_FAIL = (
    " Roots are told apart by a fixed series of tests. If two agree in all, the result is "
    "P_ERROR_NOT_SEPARATED. The chance of that is about 2^-80 for each pair, but a search of about "
    "2^40 elements can find such a pair."
)
_VARIABLE_TIME = (
    "The time follows `degree`. It also reveals the number of roots, and with more than three, "
    "about one bit of each root for each public test that splits them."
)
_BERLEKAMP_MASSEY = Function(
    "berlekamp_massey",
    CType.INT,
    (
        writes("connection", CType.ELEMENT, length="degree + 1"),
        reads("sequence", CType.ELEMENT, length="2 * degree"),
        _DEGREE,
    ),
    "Finds the shortest recurrence of 2 * degree terms, and returns its length L. It writes degree "
    "+ 1 coefficients c, with c[0] = 1, such that the sum of c[i] * sequence[n - i] over i <= L is "
    "0 for every n from L on. If L would be past the degree, it writes zeros and gives "
    "P_ERROR_NO_RECURRENCE. The arrays may overlap. The time depends on `degree` alone. "
    f"{_LIMIT}",
    counts=True,
)


def _stack_for(work: int, operations: Operations) -> int:
    """A driver keeps its work space on the stack if that is small even at the greatest degree."""
    return work if work <= _MOST_ON_STACK and operations.size <= _SMALL_ELEMENT else 0


class Roots(SeparableFeature):
    name = "roots"
    templates = "field/roots"
    harmless_leaks = (SPLITTING_LEAK,)
    has_limits = True
    zero_polynomial, not_separated = AllRoots.ZERO_POLYNOMIAL, AllRoots.NOT_SEPARATED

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

    @property
    def in_constant_time(self) -> bool:
        """Whether roots_of_degree has its own method, and not that of roots."""
        return self.params.roots_in_constant_time

    @property
    def affordable_degree(self) -> int:
        """The highest degree for which the self-test and the benchmark call roots_of_degree."""
        if not self.in_constant_time:
            return self.degree
        size = max(8, self.params.encoded_bytes)
        return max(1, min(self.degree, isqrt(_QUICK_IN_CONSTANT_TIME // size**3)))

    @property
    def timed_degrees(self) -> list[int]:
        return sorted({min(degree, self.affordable_degree) for degree in (2, 8, 32)})

    def functions(self) -> Sequence[Function]:
        timing = _CONSTANT_TIME if self.in_constant_time else _VARIABLE_TIME
        if self.in_constant_time and self.params.field.characteristic != 2:
            timing += _MAY_FAIL
        of_degree = _ROOTS_OF_DEGREE._replace(doc=f"{_ROOTS_OF_DEGREE.doc}\n\n{timing}")
        return _ROOTS, of_degree, _BERLEKAMP_MASSEY

    def variant_of(
        self, needed: Collection[str], operations: Operations, chooser: Chooser
    ) -> Variant:
        parts = [Variant([])]
        any_degree = _ROOTS_OF_DEGREE.name in needed and not self.in_constant_time
        if _ROOTS.name in needed or any_degree:
            parts.append(self._finding(operations, chooser, any_degree))
        if _ROOTS_OF_DEGREE.name in needed and self.in_constant_time:
            parts.append(self._finding_in_constant_time(operations))
        if _BERLEKAMP_MASSEY.name in needed:
            parts.append(self._recurrences(operations))
        return Variant.joined(parts)

    def _finding(self, operations: Operations, chooser: Chooser, any_degree: bool) -> Variant:
        self.progress(f"planning root finding for {operations.field.target.name}")
        finder = RootFinder(operations, chooser, Problem(self.degree, any_degree=any_degree))
        kernels = [finder.count, finder.split]
        if any_degree:
            kernels += [finder.count_of_degree, finder.space]
        stack = _stack_for(finder.layout.size, operations)
        return Variant(
            kernels,
            drivers=["field/roots/find_roots.c.j2"],
            context={"find_roots_stack": stack, "roots_bytes": finder.layout.size},
            driver_stack=_DRIVER_STACK + stack,
            runtime=() if stack else ("work",),
            notes=finder.notes,
        )

    def _finding_in_constant_time(self, operations: Operations) -> Variant:
        finder = ConstantTimeRoots(operations.field)
        driver = self._driver(_ROOTS_OF_DEGREE, finder.find, finder.work_bytes, operations)
        return Variant.of_plain_driver(driver._replace(declassifies=False))

    def _recurrences(self, operations: Operations) -> Variant:
        kernel, work = berlekamp_massey_kernel(operations.field), work_bytes(operations.field)
        driver = self._driver(_BERLEKAMP_MASSEY, kernel, work, operations)
        return Variant.of_plain_driver(driver._replace(errors=("NO_RECURRENCE",)))

    def _driver(
        self, function: Function, kernel: Kernel, work: tuple[int, int], operations: Operations
    ) -> PlainDriver:
        """A call needs work[0] + work[1] degree bytes of work space."""
        least, each = work
        stack = _stack_for(least + each * self.degree, operations)
        formula, limits = f"{least} + {each} * degree", (("degree", self.degree),)
        return PlainDriver(function.name, kernel, formula, limits, stack=stack, allocates=not stack)

    def derivation(self) -> Sequence[str]:
        return (
            "The distinct roots of F are those of gcd(F, X^(q^n) - X), where q is the "
            "characteristic. Gamma_k(a) = a^(q^(2^k)) modulo F gives the power and the traces. Up "
            "to three roots come from formulas; more are split first.",
        )

    def usual_comparisons(self) -> Sequence[str]:
        return ("roots_gamma=powering",)
