"""Square roots: a power of the Frobenius map in characteristic 2, and else Tonelli and Shanks's.

For a group of 2^s u units with u odd, start from w = a^((u - 1) / 2) and b = a^u = a w^2, whose
order is a power of two. Each round clears one bit of b's logarithm, by multiplying w by a root of
unity and b by its square. In the end b = 1, so a w is the root. Every round is always taken.
"""

from collections.abc import Callable

from ..fields.protocol import Algebra, Field
from ..fields.signatures import operation, unary
from ..ir import W64, Index, Kernel, Pointer, Table, Value
from .powers import Monoid

NOT_SQUARE = -8  # P_ERROR_NOT_SQUARE


def binary_square_root(field: Field, halving: Kernel) -> Kernel:
    """Returns the kernel sqrt(r, a), given that of the inverse of the Frobenius map."""
    method = f"Squaring has order {field.degree}, so the root is a^(2^{field.degree - 1})."
    k = operation("sqrt", field.algebra, layout=field.layout, method=method)
    k.call(halving, *unary(k, field.size))
    return k.finish(k.const(W64, 0))


def roots_of_unity(algebra: Algebra, g: int, stored: Callable[[int], bytes]) -> Table:
    """Returns the table of g, g^2, g^4 and so on to 1, for g whose order is a power of two."""
    powers = [g]
    while powers[-1] != 1:
        powers.append(algebra.sqr(powers[-1]))
    doc = f"g, g^2, g^4, ..., 1, for g of order 2^{len(powers) - 1}."
    return Table("roots_of_unity", b"".join(map(stored, powers)), doc)


class TonelliShanks:
    """The rounds, for the kernel that owns `spare`, which is one element that they overwrite.

    `roots` is the table of `roots_of_unity` for a g of order 2^s, and `equal` gives a mask.
    """

    def __init__(
        self, m: Monoid, roots: Table, equal: Callable[[Pointer, Pointer], Value], spare: Pointer
    ) -> None:
        self._k, self._m, self._equal, self._spare = spare.offset.builder, m, equal, spare
        self.s, self.g = len(roots.data) // m.size - 1, self._k.table(roots)
        self._one = self.g + self.s * m.size

    def is_one_after(self, squarings: Index | int, b: Pointer) -> Value:
        """Returns the mask for b^(2^squarings) = 1."""
        self._m.span.copy(self._spare, b)
        for _ in self._k.loop(squarings):
            self._k.call(self._m.sqr, self._spare, self._spare)
        return self._equal(self._spare, self._one)

    def multiply_unless(self, mask: Value, x: Pointer, factor: Pointer) -> None:
        self._m.span.select(self._spare, mask, self._one, factor)
        self._k.call(self._m.mul, x, x, self._spare)

    def clear_logarithm(self, w: Pointer, b: Pointer) -> None:
        """Takes b to 1 if it is a square, and keeps b / w^2 as it is."""
        k, size = self._k, self._m.size
        with k.step("clear one bit of b's logarithm at a time"):
            for i in k.loop(self.s - 1):
                is_clear = self.is_one_after(self.s - 2 - i, b)
                self.multiply_unless(is_clear, w, self.g + i * size)
                self.multiply_unless(is_clear, b, self.g + (i + 1) * size)
