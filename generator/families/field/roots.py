"""[roots]: root finding, as other families use it too, and the recurrences that decoders need."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ...algorithms.recurrences.elements import berlekamp_massey_kernel, work_bytes
from ...algorithms.roots import SPLITTING_LEAK, Problem, RootFinder
from ...choice import Chooser
from ...family import Variant
from ...fields import Operations
from ...interface import CType, Function, Param, PlainDriver, reads, writes
from ...ir import Kernel
from .feature import SeparableFeature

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
    "Does what roots does, for an f of degree + 1 coefficients, of which the top ones may be 0. "
    f"`degree` is public, and the time follows it. {_LIMIT}",
    counts=True,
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


def _with_driver(name: str, kernels: list[Kernel], work: int, operations: Operations) -> Variant:
    stack = _stack_for(work, operations)
    return Variant(
        kernels,
        drivers=[f"field/roots/{name}.c.j2"],
        context={f"{name}_stack": stack},
        driver_stack=_DRIVER_STACK + stack,
        runtime=() if stack else ("work",),
    )


class Roots(SeparableFeature):
    name = "roots"
    templates = "field/roots"
    harmless_leaks = (SPLITTING_LEAK,)
    has_limits = True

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
        return _ROOTS, _ROOTS_OF_DEGREE, _BERLEKAMP_MASSEY

    def variant_of(
        self, needed: Collection[str], operations: Operations, chooser: Chooser
    ) -> Variant:
        parts = [Variant([])]
        if _ROOTS.name in needed or _ROOTS_OF_DEGREE.name in needed:
            parts.append(self._finding(operations, chooser, _ROOTS_OF_DEGREE.name in needed))
        if _BERLEKAMP_MASSEY.name in needed:
            parts.append(self._recurrences(operations))
        return Variant.joined(parts)

    def _finding(self, operations: Operations, chooser: Chooser, any_degree: bool) -> Variant:
        self.progress(f"planning root finding for {operations.field.target.name}")
        finder = RootFinder(operations, chooser, Problem(self.degree, any_degree=any_degree))
        kernels = [finder.count, finder.split]
        if any_degree:
            kernels += [finder.count_of_degree, finder.space]
        part = _with_driver("find_roots", kernels, finder.layout.size, operations)
        context = {**part.context, "roots_bytes": finder.layout.size}
        return replace(part, context=context, notes=finder.notes)

    def _recurrences(self, operations: Operations) -> Variant:
        least, each = work_bytes(operations.field)
        stack = _stack_for(least + each * self.degree, operations)
        driver = PlainDriver(
            _BERLEKAMP_MASSEY.name,
            berlekamp_massey_kernel(operations.field),
            f"{least} + {each} * degree",
            limits=(("degree", self.degree),),
            errors=("NO_RECURRENCE",),
            stack=stack,
            allocates=not stack,
        )
        return Variant.of_plain_driver(driver)

    def derivation(self) -> Sequence[str]:
        return (
            "The distinct roots of F are those of gcd(F, X^(q^n) - X), where q is the "
            "characteristic. Gamma_k(a) = a^(q^(2^k)) modulo F gives the power and the traces. Up "
            "to three roots come from formulas; more are split first.",
        )

    def usual_comparisons(self) -> Sequence[str]:
        return ("roots_gamma=powering",)
