"""The small functions that protocols ask of every field. Each is one kernel."""

from collections.abc import Collection, Sequence
from typing import Literal

from ...algebra import gf2x
from ...algebra.binary_field import BinaryField
from ...choice import Chooser
from ...family import Variant
from ...fields import Operations
from ...fields.helpers import Helpers
from ...interface import LENGTH, CType, Function, Param, reads, writes
from .arithmetic import ArithmeticFeature

_R, _A = writes("r", CType.ELEMENT, "element"), reads("a", CType.ELEMENT, "element")
_ANY_BYTES = _R, reads("in", length="len"), LENGTH

_FUNCTIONS = (
    Function("is_zero", CType.INT, (_A,), "1 if a = 0, else 0."),
    Function("is_square", CType.INT, (_A,), "1 if a is a square, else 0. 0 is a square."),
    Function(
        "sgn0",
        CType.INT,
        (_A,),
        "The sign of RFC 9380: the low bit of the first coefficient that is not 0, and 0 for 0.",
    ),
    Function(
        "mul_uint",
        CType.VOID,
        (_R, _A, Param("value", CType.HALF_WORD)),
        "r = a * (value modulo the characteristic). The value may be secret.",
    ),
    Function(
        "add_wide",
        CType.VOID,
        (writes("r", CType.WIDE, "wide"), *(reads(name, CType.WIDE, "wide") for name in "ab")),
        "r = a + b, for results of P_mul_wide or of this function. Any chain of calls is valid.",
    ),
    Function(
        "from_bytes_be",
        CType.INT,
        (_R, reads("in", size="encoded")),
        "As P_from_bytes, for the encoding with its bytes reversed.",
    ),
    Function(
        "to_bytes_be",
        CType.VOID,
        (writes("out", size="encoded"), _A),
        "Writes the P_ENCODED_BYTES bytes of P_to_bytes in the opposite order.",
    ),
    Function(
        "from_bytes_mod",
        CType.VOID,
        _ANY_BYTES,
        "Reduces `len` bytes, little-endian: an integer modulo the characteristic, or in "
        "characteristic 2 a polynomial modulo the modulus. `len` is public, and may be 0.",
    ),
    Function("from_bytes_mod_be", CType.VOID, _ANY_BYTES, "As P_from_bytes_mod, big-endian."),
)


class HelperFeature(ArithmeticFeature):
    name = "helpers"
    templates = "field/helpers"

    def functions(self) -> Sequence[Function]:
        if self.params.tower and self.params.field.characteristic == 2:  # it has no one modulus
            return [f for f in _FUNCTIONS if not f.name.startswith("from_bytes_mod")]
        return _FUNCTIONS

    def variant_of(
        self, needed: Collection[str], operations: Operations, chooser: Chooser
    ) -> Variant:
        helpers = Helpers(operations.field)
        return Variant([getattr(helpers, f.name) for f in self.functions() if f.name in needed])

    def reduced_count(self, length: int, order: Literal["little", "big"]) -> bytes:
        """Returns the encoding of the bytes 255, 254 and so on, reduced, for the self-test."""
        field, number = self.params.field, int.from_bytes(range(255, 255 - length, -1), order)
        if isinstance(field, BinaryField):
            number = gf2x.mod(number, field.modulus)
        else:
            number %= field.characteristic
        return number.to_bytes(self.params.encoded_bytes, "little")
