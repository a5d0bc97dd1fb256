"""Prices a way to compute something by building it."""

from collections.abc import Callable

from ..ir import Builder, Pointer
from ..passes.cost import Cost, estimate
from ..targets import Target
from .protocol import Arithmetic, Form


def price(target: Target, build: Callable[[Pointer, Pointer, Pointer], object]) -> Cost:
    """Returns the cycles of the code that build(r, a, b) adds to an empty kernel.

    The buffers have no bounds and do not overlap. The code may read all three, and write r.
    """
    k = Builder("trial", "some code, for its price")
    build(k.inout("r", None), k.input("a", None), k.input("b", None))
    return estimate(k.finish(), target)


def product_price(target: Target, f: Arithmetic) -> Cost:
    """Returns the cycles of a multiplication, from memory to memory."""
    return price(target, lambda r, a, b: f.store(r, f.reduce(f.multiply_at(a, b))))


def term_price(target: Target, f: Arithmetic) -> Cost:
    """Returns the cycles of adding the product of prepared factors to a sum."""

    def add_term(r: Pointer, a: Pointer, b: Pointer) -> None:
        term = f.multiply(f.restore(a, Form.PREPARED), f.restore(b, Form.PREPARED))
        f.save(r, f.accumulate(f.restore(r, Form.WIDE), term))

    return price(target, add_term)
