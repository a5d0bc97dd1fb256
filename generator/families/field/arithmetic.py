"""The functions that every field has. Each is one kernel."""

from collections.abc import Sequence

from ...kernels.field import Operations
from ...plan import Chooser, Function, Variant
from .feature import Feature

_R, _A, _B = "P_elem *r", "const P_elem *a", "const P_elem *b"

_FUNCTIONS = (
    Function(
        "from_bytes",
        "int",
        (_R, "const uint8_t *in"),
        "Reads P_ENCODED_BYTES bytes. If they are not a canonical encoding, sets r to 0 and "
        "returns P_ERROR_ENCODING.",
    ),
    Function("to_bytes", "void", ("uint8_t *out", _A), "Writes P_ENCODED_BYTES bytes."),
    Function("from_uint", "void", (_R, "uint64_t value"), "r = value modulo the characteristic."),
    Function("add", "void", (_R, _A, _B), "r = a + b."),
    Function("sub", "void", (_R, _A, _B), "r = a - b."),
    Function("neg", "void", (_R, _A), "r = -a."),
    Function("mul", "void", (_R, _A, _B), "r = a * b."),
    Function("sqr", "void", (_R, _A), "r = a * a."),
    Function("inv", "void", (_R, _A), "r = 1 / a, and 0 gives 0."),
    Function(
        "sqrt",
        "int",
        (_R, _A),
        "r = a square root of a, and returns 0. If there is none, which never happens in "
        "characteristic 2, it sets r to 0 and returns a negative error code.",
    ),
    Function(
        "pow",
        "void",
        (_R, _A, "const uint8_t *exponent", "size_t len"),
        "r = a^exponent, with 0^0 = 1. The exponent is `len` bytes, little-endian. It may be "
        "secret; `len` is public.",
    ),
    Function(
        "gamma",
        "void",
        (_R, _A, "unsigned k"),
        "r = a^(p^(2^k)), where p is the characteristic. k is public, and is fastest up to "
        "P_GAMMA_MAX, the largest with 2^k <= P_DEGREE.",
    ),
    Function("equal", "int", (_A, _B), "1 if a = b, else 0."),
    Function("select", "void", (_R, _A, _B, "unsigned bit"), "r = a if `bit` is 0, else b."),
    Function(
        "cswap", "void", ("P_elem *a", "P_elem *b", "unsigned bit"), "Swaps unless `bit` is 0."
    ),
    Function(
        "mul_many",
        "void",
        (_R, _A, _B, "size_t count"),
        "r[i] = a[i] * b[i] for i < count. r may be a or b, but must not overlap them otherwise.",
    ),
    Function(
        "dot",
        "void",
        (_R, _A, _B, "size_t count"),
        "r = the sum of a[i] * b[i] for i < count. r may be any of them.",
    ),
    Function(
        "mul_wide",
        "void",
        ("P_wide *r", _A, _B),
        "The first half of a multiplication: r = a * b, perhaps not yet reduced.",
    ),
    Function(
        "reduce",
        "void",
        (_R, "const P_wide *a"),
        "The second half: r = the element that a stands for. They must not overlap.",
    ),
)


class Arithmetic(Feature):
    name = "arithmetic"
    templates = "field"

    def functions(self) -> Sequence[Function]:
        return _FUNCTIONS

    def variant(self, operations: Operations, chooser: Chooser) -> Variant:
        return Variant([getattr(operations, function.name) for function in _FUNCTIONS])
