"""The functions that every field has. Each is one kernel."""

from collections.abc import Collection, Sequence

from ...choice import Chooser
from ...family import Variant
from ...fields import Operations
from ...interface import COUNT, LENGTH, CType, Function, Param, reads, updates, writes
from .feature import SeparableFeature

_R, _A, _B = (
    writes("r", CType.ELEMENT, "element"),
    reads("a", CType.ELEMENT, "element"),
    reads("b", CType.ELEMENT, "element"),
)
_ARRAYS = (
    reads("a", CType.ELEMENT, length="count"),
    reads("b", CType.ELEMENT, length="count"),
    COUNT,
)

_FUNCTIONS = (
    Function(
        "from_bytes",
        CType.INT,
        (_R, reads("in", size="encoded")),
        "Reads P_ENCODED_BYTES bytes. If they are not a canonical encoding, sets r to 0 and "
        "returns P_ERROR_ENCODING.",
    ),
    Function(
        "to_bytes", CType.VOID, (writes("out", size="encoded"), _A), "Writes P_ENCODED_BYTES bytes."
    ),
    Function(
        "from_uint",
        CType.VOID,
        (_R, Param("value", CType.WORD)),
        "r = value modulo the characteristic.",
    ),
    Function("add", CType.VOID, (_R, _A, _B), "r = a + b."),
    Function("sub", CType.VOID, (_R, _A, _B), "r = a - b."),
    Function("neg", CType.VOID, (_R, _A), "r = -a."),
    Function("mul", CType.VOID, (_R, _A, _B), "r = a * b."),
    Function("sqr", CType.VOID, (_R, _A), "r = a * a."),
    Function("inv", CType.VOID, (_R, _A), "r = 1 / a, and 0 gives 0."),
    Function(
        "sqrt",
        CType.INT,
        (_R, _A),
        "r = a square root of a, and returns 0. If there is none, which never happens in "
        "characteristic 2, it sets r to 0 and returns a negative error code.",
    ),
    Function(
        "pow",
        CType.VOID,
        (_R, _A, reads("exponent", length="len"), LENGTH),
        "r = a^exponent, with 0^0 = 1. The exponent is `len` bytes, little-endian. It may be "
        "secret; `len` is public.",
    ),
    Function(
        "gamma",
        CType.VOID,
        (_R, _A, Param("k", CType.UNSIGNED)),
        "r = a^(p^(2^k)), where p is the characteristic. k is public, and is fastest up to "
        "P_GAMMA_MAX, the largest with 2^k <= P_DEGREE.",
    ),
    Function("equal", CType.INT, (_A, _B), "1 if a = b, else 0."),
    Function(
        "select",
        CType.VOID,
        (_R, _A, _B, Param("bit", CType.UNSIGNED)),
        "r = a if `bit` is 0, else b.",
    ),
    Function(
        "cswap",
        CType.VOID,
        (
            updates("a", CType.ELEMENT, "element"),
            updates("b", CType.ELEMENT, "element"),
            Param("bit", CType.UNSIGNED),
        ),
        "Swaps unless `bit` is 0.",
    ),
    Function(
        "mul_many",
        CType.VOID,
        (writes("r", CType.ELEMENT, length="count"), *_ARRAYS),
        "r[i] = a[i] * b[i] for i < count. r may be a or b, but must not overlap them otherwise.",
    ),
    Function(
        "dot",
        CType.VOID,
        (_R, *_ARRAYS),
        "r = the sum of a[i] * b[i] for i < count. r may be any of them.",
    ),
    Function(
        "mul_wide",
        CType.VOID,
        (writes("r", CType.WIDE, "wide"), _A, _B),
        "The first half of a multiplication: r = a * b, perhaps not yet reduced.",
    ),
    Function(
        "reduce",
        CType.VOID,
        (_R, reads("a", CType.WIDE, "wide")),
        "The second half: r = the element that a stands for. They must not overlap.",
    ),
)


class ArithmeticFeature(SeparableFeature):
    name = "arithmetic"
    templates = "field"

    def functions(self) -> Sequence[Function]:
        return _FUNCTIONS

    def variant_of(
        self, needed: Collection[str], operations: Operations, chooser: Chooser
    ) -> Variant:
        return Variant([getattr(operations, f.name) for f in self.functions() if f.name in needed])
