"""The functions on arrays that every field has, beside `mul_many` and `dot`. Each is one kernel."""

from collections.abc import Sequence

from ...interface import COUNT, CType, Function, reads, writes
from .arithmetic import ArithmeticFeature

_R = writes("r", CType.ELEMENT, length="count")
_A, _B = (reads(name, CType.ELEMENT, length="count") for name in "ab")
_ENCODINGS = "count * P_ENCODED_BYTES"
_IN_PLACE = "The two arrays may be the same if P_ENCODED_BYTES is P_ELEMENT_BYTES."
_OVERLAP = "but must not overlap them otherwise."

_FUNCTIONS = (
    Function(
        "from_bytes_many",
        CType.INT,
        (_R, reads("in", length=_ENCODINGS), COUNT),
        "Reads `count` encodings, back to back. Each that is not canonical gives 0, and then the "
        f"result is P_ERROR_ENCODING. {_IN_PLACE}",
    ),
    Function(
        "to_bytes_many",
        CType.VOID,
        (writes("out", length=_ENCODINGS), _A, COUNT),
        f"Writes `count` encodings, back to back. {_IN_PLACE}",
    ),
    Function(
        "add_many",
        CType.VOID,
        (_R, _A, _B, COUNT),
        f"r[i] = a[i] + b[i] for i < count. r may be a or b, {_OVERLAP}",
    ),
    Function(
        "sub_many",
        CType.VOID,
        (_R, _A, _B, COUNT),
        f"r[i] = a[i] - b[i] for i < count. r may be a or b, {_OVERLAP}",
    ),
    Function(
        "scale_add",
        CType.VOID,
        (_R._replace(in_place=True), reads("c", CType.ELEMENT, "element"), _A, COUNT),
        "r[i] += *c * a[i] for i < count. r may be a, but must not overlap it otherwise. c is read "
        "first, so it may be any element of either.",
    ),
    Function(
        "inv_many",
        CType.VOID,
        (_R, _A, COUNT),
        "r[i] = 1 / a[i] for i < count, and each 0 gives 0. It takes about three products for "
        "each element. r may be a, but must not overlap it otherwise.",
    ),
)


class Arrays(ArithmeticFeature):
    name = "arrays"
    templates = "field/arrays"

    def functions(self) -> Sequence[Function]:
        return _FUNCTIONS
