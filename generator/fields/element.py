"""Field elements with operators, so that a kernel can state a formula as it is written on paper.

    k = field.builder("slope", "r = 3 x^2 / (2 y)")
    r, x_at, y_at = binary(k, field.size)
    formulas = Formulas(k, field)
    x, y = formulas.load(x_at), formulas.load(y_at)
    (3 * x**2 / (2 * y)).store(r)
    return formulas.finish()

The field decides what an operator becomes: inline code if its product is short, and otherwise a
call on elements in memory. The meaning is the same in both cases. An element never changes, not
even if the place from which it was loaded does. Like any IR value, it does not outlive the loop or
branch that made it; a result leaves through memory, for which there is `Formulas.temporary`.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

from ..algebra.chains import power
from ..ir import W64, Builder, Index, Kernel, Pointer, Table, Value
from .protocol import BasicArithmetic, Field, Reduced
from .temporaries import Temporaries


class Formulas:
    """Makes the elements of one kernel. End that kernel with `finish` here, not the builder's.

    Given a `Field`, an element is one element and a mask is a W64. Given an arithmetic, an element
    fills all its lanes, a mask is that arithmetic's, and everything is inline.

    Temporaries lie in scratch, or from `space` on. After `finish`, `space_used` is their bytes.
    `inline` overrides the field's decision, as for code that runs too seldom to deserve its size.
    """

    def __init__(
        self,
        k: Builder,
        field: Field | BasicArithmetic,
        space: Pointer | None = None,
        inline: bool | None = None,
    ) -> None:
        self.k, self.algebra, self.space_used = k, field.algebra, 0
        self._field = field if isinstance(field, Field) else None
        self.arithmetic = field.single if isinstance(field, Field) else field
        if inline is None:
            inline = self._field is None or self._field.inline
        self.inline, self._temporaries = inline, Temporaries(k, space)

    @property
    def has_kernels(self) -> bool:
        return self._field is not None

    @property
    def field(self) -> Field:
        if self._field is None:
            raise TypeError("this needs kernels on memory, which only a Field has")
        return self._field

    def load(self, at: Pointer) -> Element:
        if self.inline:
            return Element(self, self.arithmetic.load(at))
        return Element(self, self._result(self.field.operations.copy, at))

    def load_array(self, at: Pointer, count: int) -> list[Element]:
        return [self.load(at + i * self.field.size) for i in range(count)]

    def constant(self, value: int) -> Element:
        """Returns the element whose coefficients are the base-p digits of `value`."""
        if self.inline:
            return Element(self, self.arithmetic.constant(self.k, value))
        data = self.field.stored(value)
        name = f"constant_{hashlib.sha256(data).hexdigest()[:12]}"
        return Element(self, self.k.table(Table(name, data, "A constant element.")))

    def integer(self, numerator: int, denominator: int = 1) -> Element:
        """Returns an integer, or a fraction, modulo the characteristic."""
        p = self.algebra.characteristic
        return self.constant(numerator * pow(denominator, -1, p) % p)

    def element(self, operand: Element | int) -> Element:
        return self.integer(operand) if isinstance(operand, int) else operand

    def select(self, mask: Value, if_set: Element | int, if_clear: Element | int) -> Element:
        """Chooses by a mask from `is_zero`, or by a W64 of all ones or all zeros."""
        f, a, b = self.arithmetic, self.element(if_set), self.element(if_clear)
        if not self.inline:
            return self.call(self.field.operations.select, b, a, mask)
        if self.has_kernels or mask.type != f.kind:
            mask = f.mask(mask)
        return Element(self, f.select(mask, a.values, b.values))

    def temporary(self, count: int = 1) -> Pointer:
        """Returns room for `count` elements, which is reused once the kernel is done with it."""
        return self._temporaries.variable(count * self.field.size)

    def call(self, kernel: Kernel, *args: Element | Pointer | Value | Index | int) -> Element:
        """Returns the element that a kernel writes to its first argument. `args` are the others."""
        result = self._result(kernel, *(a.place() if isinstance(a, Element) else a for a in args))
        return Element(self, self.arithmetic.load(result) if self.inline else result)

    def _result(self, kernel: Kernel, *args: Pointer | Value | Index | int) -> Pointer:
        result = self._temporaries.result(self.field.size)
        self.k.call(kernel, result, *args)
        return result

    def apply(self, name: str, *operands: Element | int) -> Element:
        """Applies an operation that has this name both in an arithmetic and in `Operations`."""
        elements = [self.element(operand) for operand in operands]
        if self.inline:
            rule: Callable[..., Reduced] = getattr(self.arithmetic, name)
            return Element(self, rule(*(element.values for element in elements)))
        return self.call(getattr(self.field.operations, name), *elements)

    def finish(self, result: Value | Index | None = None) -> Kernel:
        """Does what `Builder.finish` does, drops needless copies and places the temporaries."""
        copy = None if self.inline else self.field.operations.copy
        kernel, self.space_used = self._temporaries.place(self.k.finish(result), copy)
        return kernel


@dataclass(frozen=True, eq=False)
class Element:
    """An element in IR values or in memory. An int operand is taken modulo p, and 1 / 0 is 0."""

    formulas: Formulas
    held: Reduced | Pointer

    @property
    def values(self) -> Reduced:
        """The element as the values of `formulas.arithmetic`."""
        held = self.held
        return self.formulas.arithmetic.load(held) if isinstance(held, Pointer) else held

    def place(self) -> Pointer:
        """Returns a place in memory from which a kernel may read the element."""
        if isinstance(self.held, Pointer):
            return self.held
        place = self.formulas.temporary()
        self.store(place)
        return place

    def store(self, at: Pointer) -> None:
        formulas = self.formulas
        if isinstance(self.held, Pointer):
            formulas.k.call(formulas.field.operations.copy, at, self.held)
        else:
            formulas.arithmetic.store(at, self.held)

    def is_zero(self) -> Value:
        """Returns a mask for `Formulas.select`."""
        formulas = self.formulas
        if isinstance(self.held, Pointer):
            return formulas.k.call_value(formulas.field.operations.zero_mask, self.held)
        mask = formulas.arithmetic.is_zero(self.held)
        return mask.resize(W64) if formulas.has_kernels else mask

    def __add__(self, other: Element | int) -> Element:
        return self.formulas.apply("add", self, other)

    def __sub__(self, other: Element | int) -> Element:
        return self.formulas.apply("sub", self, other)

    def __rsub__(self, other: int) -> Element:
        return self.formulas.apply("sub", other, self)

    def __neg__(self) -> Element:
        return self.formulas.apply("neg", self)

    def __mul__(self, other: Element | int) -> Element:
        return self.square() if other is self else self.formulas.apply("mul", self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Element | int) -> Element:
        if isinstance(other, int):
            return self * self.formulas.integer(1, other)
        return self * other.inverse()

    def __rtruediv__(self, other: int) -> Element:
        return self.inverse() if other == 1 else other * self.inverse()

    def __pow__(self, exponent: int) -> Element:
        """Raises to a constant power, with 0^0 = 1. The code grows with the exponent's length."""
        if exponent < 0:
            return self.inverse() ** -exponent
        return power(self, exponent, Element.__mul__) if exponent else self.formulas.integer(1)

    def square(self) -> Element:
        return self.formulas.apply("sqr", self)

    def inverse(self) -> Element:
        formulas = self.formulas
        if formulas.has_kernels:
            return formulas.call(formulas.field.operations.inv, self)
        return Element(formulas, formulas.arithmetic.inverse(self.values))

    def frobenius(self, times: int = 1) -> Element:
        """Returns the power p^times."""
        formulas = self.formulas
        if formulas.has_kernels:
            return formulas.call(formulas.field.frobenius(times), self)
        return Element(formulas, formulas.arithmetic.frobenius(self.values, times))

    def square_root(self) -> Element:
        """Returns the root that P_sqrt gives, which is 0 if there is none."""
        return self.formulas.call(self.formulas.field.operations.sqrt, self)
