"""Constant-time formulas for polynomials that have one, two or three roots, all distinct.

The polynomial is X^r + c1 X^(r-1) + ... + cr, and c is followed by zeros. So a formula for more
roots sees the polynomial times a power of X, and the count need not be public.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from ...fields import Operations
from ...ir import W64, Builder, Carried, Kernel, Pointer, Value
from .cells import Cell, Cells
from .common import builder
from .radicals import Radicals

_HURRIED_DEGREE = 100  # beyond it, counting the roots takes so long that a cube root is not felt


def _exceeds(count: Value, bound: int) -> Value:
    return (-count + bound).sar(63)


class Solvers:
    """`space` is the size of the argument `cells`, for the kernels built so far."""

    def __init__(self, operations: Operations, degree: int) -> None:
        self.operations, self.field, self.f = operations, operations.field, operations.f
        self.p, self.size = self.field.characteristic, operations.size
        self.radicals, self.space = Radicals(operations, degree <= _HURRIED_DEGREE), 0

    @contextmanager
    def _cells(self, k: Builder) -> Iterator[Cells]:
        """Past those of every earlier kernel, so that it can be called."""
        cells = Cells(k, self.operations, self.space)
        yield cells
        self.space = cells.used

    def _start(
        self, name: str, computes: str, roots: int, degree: int
    ) -> tuple[Builder, Pointer, Pointer]:
        k = builder(self.field, name, computes)
        return k, k.output("roots", roots * self.size), k.input("c", degree * self.size)

    @cached_property
    def _quadratic(self) -> Kernel:
        k, roots, c = self._start("quadratic", "the two roots of X^2 + c1 X + c2", 2, 2)
        with self._cells(k) as cells:
            c1, c2 = cells.array(c, 2)
            if self.p == 2:
                with k.step("X = c1 y gives y^2 + y = c2 / c1^2"):
                    first = c1 * cells.result(
                        self.radicals.artin_schreier, c2 * (c1 * c1).inverse()
                    )
            else:
                with k.step("complete the square"):
                    middle = c1 * cells.fraction(-1, 2)
                    first = middle + (middle * middle - c2).square_root()
            first.copy_to(roots)
            (-(first + c1)).copy_to(roots + self.size)
        return k.finish()

    def _both_roots(self, cells: Cells, c1: Cell, c2: Cell) -> list[Cell]:
        c, roots = cells.fresh(2), cells.fresh(2)
        c1.copy_to(c.at)
        c2.copy_to(c.at + self.size)
        cells.k.call(self._quadratic, roots.at, c.at, cells.space)
        return cells.array(roots.at, 2)

    def _cardano(self, cells: Cells, c1: Cell, c2: Cell, c3: Cell) -> Cell:
        k, dimension = cells.k, self.radicals.dimension
        with k.step("X = y + s gives y^3 - 3 m y + q"):
            third = cells.fraction(1, 3)
            s = -c1 * third
            m, q = s * s - c2 * third, ((s + c1) * s + c2) * s + c3
            norm = m * m * m
        u, z = cells.fresh(dimension), cells.fresh(dimension)
        with k.step("y = z + m / z, where z^3 is a root of u^2 + q u + m^3"):
            if dimension == 1:
                first, second = self._both_roots(cells, q, norm)
                cells.select(first.is_zero(), second, first).copy_to(u.at)
            else:  # u = a + (2a + q) w has the right trace, and this gives it the right norm
                a = self._both_roots(cells, q, (q * q - norm) * third)[0]
                a.copy_to(u.at)
                (a + a + q).copy_to(u.at + self.size)
            space = cells.fresh(self.radicals.cube_root_space // self.size)
            k.call(self.radicals.cube_root, z.at, u.at, space.at)
            if dimension == 1:
                return s + z + m * z.inverse()
            z0, z1 = cells.array(z.at, 2)  # m / z is the conjugate of z
            return s + z0 + z0 - z1

    def _ternary(self, cells: Cells, c1: Cell, c2: Cell, c3: Cell) -> Cell:
        k = cells.k
        with k.step("unless c1 = 0, X = s + 1 / z gives z^3 + linear z + constant"):
            ready, s = c1.is_zero(), c2 * c1.inverse()
            scale = (((s + c1) * s + c2) * s + c3).inverse()
            linear, constant = cells.select(ready, c2, c1 * scale), cells.select(ready, c3, scale)
        with k.step("z = t y, for t^2 = -linear, gives y^3 - y = constant / (linear t)"):
            t = (-linear).square_root()
            z = t * cells.result(self.radicals.artin_schreier, constant * (linear * t).inverse())
        return cells.select(ready, z, s + z.inverse())

    def up_to(self, most: int) -> Kernel:
        """The kernel (roots, c, cells, count). What it writes past the count means nothing."""
        if most > 1:
            _ = self._quadratic  # its cells come first
        computes = f"the roots of X^count + c1 X^(count - 1) + ..., for a count of at most {most}"
        k, roots, c = self._start(f"solve_{most}", computes, most, most)
        with self._cells(k) as cells:
            count, given = k.word("count"), cells.array(c, most)
            if most == 3:
                root = (self._ternary if self.p == 3 else self._cardano)(cells, *given)
                with k.step("divide by X - root"):
                    root = cells.select(_exceeds(count, 2), root, cells.constant(0))
                    root.copy_to(roots + 2 * self.size)
                    c1 = given[0] + root
                    given = [c1, given[1] + c1 * root]
            first = -given[0]
            if most > 1:
                pair = self._both_roots(cells, *given)
                pair[1].copy_to(roots + self.size)
                first = cells.select(_exceeds(count, 1), pair[0], first)
            first.copy_to(roots)
        return k.finish()

    @cached_property
    def order(self) -> Kernel:
        computes = "swaps a and b if a has the greater encoding and `wanted` is all ones"
        k, length = builder(self.field, "order", computes), self.field.encoded_size
        a = k.inout("a", self.size)
        b, wanted = k.inout("b", self.size, a), k.word("wanted")
        first, second = k.scratch("first", length), k.scratch("second", length)
        k.call(self.operations.to_bytes, first, a)
        k.call(self.operations.to_bytes, second, b)

        def borrow(x: Pointer, y: Pointer, size: int, earlier: Value) -> Value:
            return (y.load(W64, size) - x.load(W64, size) + earlier).sar(63)

        with k.step("the borrow of b - a, four bytes at a time"):
            greater, rest = Carried([k.const(W64, 0)]), length % 4
            for at in k.loop(length - rest, greater, stride=4):
                greater.values = [borrow(first + at, second + at, 4, greater.values[0])]
            swap = greater.values[0]
            if rest:
                swap = borrow(first + (length - rest), second + (length - rest), rest, swap)
        k.call(self.operations.cswap, a, b, swap & wanted)
        return k.finish()

    def tidy(self, most: int) -> Kernel:
        computes = f"sorts the first `count` of {most} roots, and zeroes the others"
        k, f = builder(self.field, "tidy", computes), self.f
        roots, count = k.inout("roots", most * self.size), k.word("count")
        for last in range(1, most):
            for i in reversed(range(last)):
                at = roots + i * self.size
                k.call(self.order, at, at + self.size, _exceeds(count, last))
        for i in range(most):
            at = roots + i * self.size
            f.store(at, f.select(f.mask(_exceeds(count, i)), f.load(at), f.zero(k)))
        return k.finish()
