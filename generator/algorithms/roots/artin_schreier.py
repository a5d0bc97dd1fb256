"""Solves y^p - y = a, which is linear over GF(p). With no solution, the result means nothing.

Where an element is a string of bits, it takes the matrix of the inverse map, if that is small
enough. Otherwise y is a sum over the conjugates of a, which an addition chain collects.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...algebra import bitmatrix
from ...algebra.chains import binary_chain, follow_chain
from ...algebra.radicals import trace_one
from ...fields import Field
from ...fields.element import Element, Formulas
from ...ir import Kernel
from .common import builder

_MOST_MATRIX_DEGREE = 640


def _solutions(field: Field, squares: Sequence[int]) -> Sequence[int]:
    """Returns what each bit of a adds to y, given the square of each bit.

    The map loses 1 and never gives t, of trace 1. So t replaces a row that 1 takes part in.
    """
    one, t = (int.from_bytes(field.stored(x), "little") for x in (1, trace_one(field.algebra)))
    rows = [square ^ (1 << i) for i, square in enumerate(squares)]
    rows[one.bit_length() - 1] = t
    return bitmatrix.inverse(rows)


def _half_trace(a: Element) -> Element:
    chain = binary_chain(a.formulas.algebra.degree // 2 + 1)
    return follow_chain(chain, a, lambda x, j: x.frobenius(2 * j), Element.__add__)


class _Run(NamedTuple):
    """Sums over a run of indexes: of the t^(p^i), the a^(p^j), and their products for i < j."""

    t: Element
    a: Element
    products: Element

    def moved(self, places: int) -> "_Run":
        return _Run(*(part.frobenius(places) for part in self))

    def after(self, first: "_Run") -> "_Run":
        products = first.products + self.products + first.t * self.a
        return _Run(first.t + self.t, first.a + self.a, products)


def _double_sum(a: Element) -> Element:
    formulas, algebra = a.formulas, a.formulas.algebra
    run = _Run(formulas.constant(trace_one(algebra)), a, formulas.constant(0))
    return follow_chain(binary_chain(algebra.degree), run, _Run.moved, _Run.after).products


def artin_schreier(field: Field) -> Kernel:
    p = field.characteristic
    k = builder(field, "artin_schreier", f"r^{p} - r = a")
    r, a = k.output("r", field.size), k.input("a", field.size)
    formulas = Formulas(k, field, inline=False)
    if field.degree <= _MOST_MATRIX_DEGREE and (squares := field.frobenius_bit_images(1)):
        method = "A matrix over GF(2)."
        field.apply_bit_matrix(r, a, "roots_solutions", _solutions(field, squares))
    elif p == 2 and field.degree % 2 == 1:
        method = "The half-trace: the sum of a^(4^i) for 2i < n."
        _half_trace(formulas.load(a)).store(r)
    else:
        method = "For t of trace 1, the sum of t^(p^i) a^(p^j) over i < j < n."
        _double_sum(formulas.load(a)).store(r)
    k.notes.append(("Method", method))
    return formulas.finish()
