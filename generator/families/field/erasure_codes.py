"""GF(2^8) and GF(2^16) get what an erasure code needs: `combine` and `invert_matrix`."""

from collections.abc import Collection, Sequence

from ...algebra.binary_field import BinaryField
from ...algorithms.matrices.bands import MAX_ORDER, Bands
from ...algorithms.matrices.blocks import Combination
from ...algorithms.matrices.inverse import any_inverse_kernel
from ...choice import Chooser
from ...family import Variant
from ...fields import Operations
from ...interface import LENGTH, CType, Function, Param, PlainDriver, reads, writes
from .feature import SeparableFeature

_STACK_WORK = 8192  # bytes; more is allocated

_FUNCTIONS = (
    Function(
        "combine",
        CType.INT,
        (
            writes("out", length="rows", each="len"),
            Param("rows", CType.SIZE),
            reads("matrix", CType.ELEMENT, length="rows * columns"),
            reads("in", length="columns", each="len"),
            Param("columns", CType.SIZE),
            LENGTH,
        ),
        "out[i] = the sum of matrix[i][j] * in[j], where the matrix lies row by row. Each block is "
        "`len` bytes of encoded elements, and no block of out may overlap another block. More "
        "than P_MAX_ORDER rows or columns, or a `len` that ends within an element, gives "
        "P_ERROR_RANGE. It may allocate.",
    ),
    Function(
        "invert_matrix",
        CType.INT,
        (
            writes("r", CType.ELEMENT, length="n * n"),
            reads("matrix", CType.ELEMENT, length="n * n"),
            Param("n", CType.SIZE),
        ),
        "r = the inverse of a matrix of n by n, or P_ERROR_SINGULAR if it has none. r may be the "
        "matrix. An n past P_MAX_ORDER gives P_ERROR_RANGE. On an error r is unchanged, and the "
        "time reveals only which error it was. It may allocate.",
    ),
)


class ErasureCodes(SeparableFeature):
    name = "erasure_codes"
    templates = "field/erasure_codes"
    has_limits = True
    max_order = MAX_ORDER

    def is_wanted(self) -> bool:
        return self.params.has_erasure_codes

    def functions(self) -> Sequence[Function]:
        return _FUNCTIONS

    def variant_of(
        self, needed: Collection[str], operations: Operations, chooser: Chooser
    ) -> Variant:
        field, drivers = operations.field, []
        if "combine" in needed:
            assert isinstance(field.algebra, BinaryField)
            bands = Bands(Combination(field.algebra, field.target, field.foreign_basis))
            drivers.append(
                PlainDriver(
                    "combine",
                    bands.kernel(),
                    bands.work,
                    limits=(("rows", self.max_order), ("columns", self.max_order)),
                    multiples=(("len", field.size),),
                    idle=("rows", "len"),
                    stack=_STACK_WORK,
                )
            )
        if "invert_matrix" in needed:
            drivers.append(
                PlainDriver(
                    "invert_matrix",
                    any_inverse_kernel(field),
                    f"{2 * field.size} * n * n",
                    limits=(("n", self.max_order),),
                    idle=("n",),
                    errors=("SINGULAR",),
                    answer=("r", f"{field.size} * n * n"),
                    stack=_STACK_WORK,
                )
            )
        return Variant.joined([Variant([]), *map(Variant.of_plain_driver, drivers)])
