"""GF(2^8) and GF(2^16) get what an erasure code needs: `combine` and `invert_matrix`."""

from collections.abc import Collection, Sequence

from ...algebra.binary_field import BinaryField
from ...algorithms.matrices.blocks import MOST_ROWS, Combination
from ...algorithms.matrices.inverse import any_inverse_kernel
from ...choice import Chooser
from ...family import Variant
from ...fields import Operations
from ...interface import LENGTH, CType, Function, Param, reads, writes
from .feature import SeparableFeature

_STACK_WORK = 8192  # bytes; more is allocated
_DRIVER_STACK = _STACK_WORK + 512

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

    def is_wanted(self) -> bool:
        return isinstance(self.params.field, BinaryField) and self.params.field.degree in (8, 16)

    def functions(self) -> Sequence[Function]:
        return _FUNCTIONS

    def variant_of(
        self, needed: Collection[str], operations: Operations, chooser: Chooser
    ) -> Variant:
        field, parts = operations.field, [Variant([])]
        if "combine" in needed:
            assert isinstance(field.algebra, BinaryField)
            blocks = Combination(field.algebra, field.target, field.foreign_basis)
            kernels = blocks.kernels()
            parts.append(Variant(kernels, [f"{self.templates}/combine.c.j2"], {"blocks": blocks}))
        if "invert_matrix" in needed:
            parts.append(
                Variant([any_inverse_kernel(field)], [f"{self.templates}/invert_matrix.c.j2"])
            )
        if parts[1:]:
            context = {"stack_work": _STACK_WORK, "most_rows": MOST_ROWS}
            parts.append(Variant([], context=context, driver_stack=_DRIVER_STACK, runtime=["work"]))
        return Variant.joined(parts)
