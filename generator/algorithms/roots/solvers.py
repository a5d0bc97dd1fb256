"""Constant-time formulas for polynomials that have one, two or three roots, all distinct.

The polynomial is X^r + c1 X^(r-1) + ... + cr, and c is followed by zeros. So a formula for more
roots sees the polynomial times a power of X, and the count need not be public.
"""

from functools import cached_property

from ...fields import Field
from ...fields.element import Element, Formulas
from ...ir import Kernel
from .artin_schreier import artin_schreier
from .common import builder
from .cube_roots import CubeRoots
from .ordering import exceeds

# Beyond this degree, counting takes so long that a quick cube root is not worth its tables.
_MOST_DEGREE_FOR_TABLES = 100


class Solvers:
    """`space` is the size of the argument `temporaries`, for the kernels built so far."""

    def __init__(self, field: Field, degree: int) -> None:
        self.field, self.p, self.size, self.space = field, field.characteristic, field.size, 0
        self._cube_roots = CubeRoots(field, may_use_frobenius=degree <= _MOST_DEGREE_FOR_TABLES)

    @cached_property
    def _artin_schreier(self) -> Kernel:
        return artin_schreier(self.field)

    def _quadratic(self, c1: Element, c2: Element) -> tuple[Element, Element]:
        """Returns the two roots of X^2 + c1 X + c2."""
        formulas = c1.formulas
        if self.p == 2:
            with formulas.k.step("X = c1 y gives y^2 + y = c2 / c1^2"):
                first = c1 * formulas.call(self._artin_schreier, c2 / c1**2)
        else:
            with formulas.k.step("complete the square"):
                middle = c1 / -2
                first = middle + (middle**2 - c2).square_root()
        return first, -(first + c1)

    def _cardano(self, c1: Element, c2: Element, c3: Element) -> Element:
        """Returns one root of a cubic, unless the characteristic is 3."""
        formulas, cube_roots = c1.formulas, self._cube_roots
        with formulas.k.step("X = y + s gives y^3 - 3 m y + q"):
            s = c1 / -3
            m, q = s**2 - c2 / 3, ((s + c1) * s + c2) * s + c3
        with formulas.k.step("y = z + m / z, where z^3 is a root of u^2 + q u + m^3"):
            if cube_roots.dimension == 1:
                first, second = self._quadratic(q, m**3)
                (z,) = cube_roots.of([formulas.select(first.is_zero(), second, first)])
                return s + z + m / z
            # u = a + (2a + q) w has the right trace, and this gives it the right norm.
            a, _ = self._quadratic(q, (q**2 - m**3) / 3)
            z0, z1 = cube_roots.of([a, a + a + q])
            return s + z0 + z0 - z1  # m / z is the conjugate of z

    def _ternary(self, c1: Element, c2: Element, c3: Element) -> Element:
        """Returns one root of a cubic in characteristic 3."""
        formulas = c1.formulas
        with formulas.k.step("unless c1 = 0, X = s + 1 / z gives z^3 + linear z + constant"):
            ready, s = c1.is_zero(), c2 / c1
            scale = 1 / (((s + c1) * s + c2) * s + c3)
            linear = formulas.select(ready, c2, c1 * scale)
            constant = formulas.select(ready, c3, scale)
        with formulas.k.step("z = t y, for t^2 = -linear, gives y^3 - y = constant / (linear t)"):
            t = (-linear).square_root()
            z = t * formulas.call(self._artin_schreier, constant / (linear * t))
        return formulas.select(ready, z, s + 1 / z)

    def up_to(self, most: int) -> Kernel:
        """Builds the kernel (roots, c, temporaries, count). Roots past the count mean nothing."""
        computes = f"the roots of X^count + c1 X^(count - 1) + ..., for a count of at most {most}"
        k, size = builder(self.field, f"solve_{most}", computes), self.size
        roots, c = k.output("roots", most * size), k.input("c", most * size)
        formulas = Formulas(k, self.field, k.inout("temporaries", None), inline=False)
        count, given = k.word("count"), formulas.load_array(c, most)
        if most == 3:
            root = self._ternary(*given) if self.p == 3 else self._cardano(*given)
            with k.step("divide by X - root"):
                root = formulas.select(exceeds(count, 2), root, 0)
                root.store(roots + 2 * size)
                c1 = given[0] + root
                given = [c1, given[1] + c1 * root]
        first = -given[0]
        if most > 1:
            one, other = self._quadratic(*given)
            other.store(roots + size)
            first = formulas.select(exceeds(count, 1), one, first)
        first.store(roots)
        kernel = formulas.finish()
        self.space = max(self.space, formulas.space_used)
        return kernel
