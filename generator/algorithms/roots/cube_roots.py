"""Cube roots in constant time, in the least field that has a cube root of unity w.

That is the field itself, or else the pairs a + b w. With no root, the result means nothing.
"""

from collections.abc import Sequence
from functools import cached_property, reduce

from ...algebra.bitmatrix import ones
from ...algebra.chains import binary_chain, follow_chain
from ...algebra.radicals import cubic_generator, cubic_group
from ...fields import Field
from ...fields.element import Element, Formulas
from ...fields.signatures import binary, unary
from ...ir import Kernel, Pointer, Table, Value
from ..powers import Monoid, fixed_power
from .common import builder, is_large

_LEAST_COPIES = 8  # of a pattern of bits, for doubling by the Frobenius map to pay
_VARIABLES = 5


def _times(x: Sequence[Element], y: Sequence[Element]) -> Sequence[Element]:
    """Multiplies coordinates. For pairs, w^2 = -w - 1."""
    if len(x) == 1:
        return [x[0] * y[0]]
    difference = x[0] - x[1]
    mixed = difference * (difference if y is x else y[0] - y[1])
    low = x[0] * y[0]
    return [low - x[1] * y[1], low - mixed]


def _squared(x: Sequence[Element], times: int) -> Sequence[Element]:
    """Squares an even number of times in characteristic 2, which leaves w as it is."""
    for bit in ones(times):
        x = [coordinate.frobenius(1 << bit) for coordinate in x]
    return x


def _store(coordinates: Sequence[Element], to: Pointer) -> None:
    for i, coordinate in enumerate(coordinates):
        coordinate.store(to + i * coordinate.formulas.field.size)


class CubeRoots:
    """With `may_use_frobenius`, it may use powers of the Frobenius map, each with its table."""

    def __init__(self, field: Field, may_use_frobenius: bool = True) -> None:
        self.field, self.operations, self.size = field, field.operations, field.size
        self.may_double = may_use_frobenius and field.characteristic == 2
        self.dimension = field.algebra.order % 3  # the coordinates of a root

    def of(self, a: Sequence[Element]) -> list[Element]:
        """Returns the coordinates of a cube root of a."""
        formulas, dimension = a[0].formulas, self.dimension
        given, root = formulas.temporary(dimension), formulas.temporary(dimension)
        _store(a, given)
        formulas.k.call(self.kernel, root, given, formulas.temporary(_VARIABLES * dimension))
        return formulas.load_array(root, dimension)

    def _pair_product(self, squaring: bool) -> Kernel:
        name, computes = ("pair_sqr", "r = a^2") if squaring else ("pair_mul", "r = a b")
        k, size = builder(self.field, name, f"{computes}, for pairs with w^2 = -w - 1"), self.size
        r, *factors = (unary if squaring else binary)(k, 2 * size)
        formulas = Formulas(k, self.field)
        pairs = [formulas.load_array(factor, 2) for factor in factors]
        _store(_times(pairs[0], pairs[-1]), r)
        return formulas.finish()

    @cached_property
    def _monoid(self) -> Monoid:
        monoid = self.operations.monoid
        if self.dimension == 1:
            return monoid
        return monoid._replace(
            description=f"the pairs over {monoid.description}",
            span=monoid.span._replace(size=2 * self.size),
            one=Table("roots_pair_one", self.field.stored(1) + bytes(self.size), "The pair 1."),
            mul=self._pair_product(squaring=False),
            sqr=self._pair_product(squaring=True),
        )

    def _power(self, name: str, r: Pointer, a: Pointer, exponent: int) -> None:
        text, scratch = f"a constant of {exponent.bit_length()} bits", not is_large(self.field)
        kernel = fixed_power(f"roots_{name}", self._monoid, exponent, text, scratch)
        r.offset.builder.call(kernel, r, a)

    @cached_property
    def kernel(self) -> Kernel:
        dimension, s, t = cubic_group(self.field.algebra.order)
        k = builder(
            self.field,
            "cube_root",
            "r^3 = a" if dimension == 1 else "r^3 = a, for pairs with w^2 = -w - 1",
            method=f"There are 3^{s} t units. For 3e = 1 modulo t, the cube of a^e is off by a "
            "factor whose order is a power of 3, and that is removed digit by digit.",
        )
        formulas, size = Formulas(k, self.field, inline=False), dimension * self.size
        mul, sqr, span = self._monoid.mul, self._monoid.sqr, self._monoid.span
        r, a, space = k.output("r", size), k.input("a", size), k.inout("space", _VARIABLES * size)
        error, factor, cubed, test, spare = (space + i * size for i in range(_VARIABLES))

        def cube(to: Pointer, source: Pointer) -> None:
            k.call(sqr, spare, source)
            k.call(mul, to, spare, source)

        exponent, period = (pow(3, -1, t) - 1) % t, 2 * 3**s
        copies, low = divmod(dimension * self.field.degree - 2, period)
        with k.step("a^(e - 1), then a^e"):
            if self.may_double and copies >= _LEAST_COPIES:
                # The bits of e repeat, as do those of 1 / 3^(s + 1).
                given: Sequence[Element] = formulas.load_array(a, dimension)
                chain = binary_chain(copies)
                _store(
                    follow_chain(chain, given, lambda x, j: _squared(x, period * j), _times), test
                )
                repeated = sum(1 << (period * i) for i in range(copies))
                pattern, rest = divmod(exponent, repeated << (low + 2))
                self._power("pattern", error, test, pattern << (low + 2))
                self._power("power", test, a, rest)
                k.call(mul, error, error, test)
            else:
                self._power("power", error, a, exponent)
            k.call(mul, r, error, a)
        if s == 1:
            return formulas.finish()
        with k.step("the error r^3 / a"):
            for _ in range(2):
                k.call(mul, error, error, r)
        _store([formulas.constant(value) for value in cubic_generator(self.field.algebra)], factor)
        for digit in k.loop(s - 1):
            cube(cubed, factor)
            for _ in k.loop(2):
                with k.step("is this digit of the error zero?"):
                    span.copy(test, error)
                    for _ in k.loop(s - 2 - digit):
                        cube(test, test)
                    first, *others = formulas.load_array(test, dimension)
                    done = reduce(Value.__and__, [x.is_zero() for x in (first - 1, *others)])
                with k.step("if not, step it on"):
                    for to, by in ((r, factor), (error, cubed)):
                        k.call(mul, spare, to, by)
                        span.select(to, done, to, spare)
            span.copy(factor, cubed)
        return formulas.finish()
