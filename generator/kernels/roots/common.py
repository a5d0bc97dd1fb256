"""What the kernels of root finding share: their heads, and sums of products with one reduction."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce

from ...ir import Builder, Carried, Index, Pointer, Table
from ..field import Arithmetic, Element, Field, Form, Wide


def builder(field: Field, name: str, computes: str, **notes: str) -> Builder:
    return Builder(f"roots_{name}", f"{computes}, over {field.description}.", **notes)


def numbers(name: str, values: Sequence[int], doc: str) -> Table:
    """Four bytes each."""
    return Table(f"roots_{name}", b"".join(n.to_bytes(4, "little") for n in values), doc)


def held(index: Index) -> Index:
    """Computed here and now. Otherwise each address that uses it would add up its terms again."""
    return Index.of(index.value())


def minimum(a: Index, b: Index | int) -> Index:
    """Of numbers below 2^63."""
    return (a - b) * ((a - b) >> 63) + b


def blocks(
    k: Builder, f: Arithmetic, count: Index, state: Carried | None = None
) -> Iterator[Index]:
    """The offsets of the blocks that cover `count` elements."""
    return k.loop(count * f.size, state, stride=f.width * f.size)


def load_apart(f: Arithmetic, at: Pointer) -> Element:
    """A block whose elements were written by different stores, which one load would wait for."""
    if f.width > 2:
        return f.load(at)
    return f.load_lanes([at + lane * f.size for lane in range(f.width)])


def reduced_sum(f: Arithmetic, products: Sequence[Wide]) -> Element:
    step = f.capacity or len(products)
    groups = (products[i : i + step] for i in range(0, len(products), step))
    return reduce(f.add, (f.reduce(reduce(f.accumulate, group)) for group in groups))


def sum_of_products(
    f: Arithmetic, stop: Index, stride: int, most: int, product: Callable[[Index], Wide]
) -> Element:
    """Of product(at) for `at` in range(0, stop, stride), which has at most `most` members."""
    k = stop.builder

    def run(first: Index | int, length: Index) -> Element:
        total = Carried(f.zero(k, Form.WIDE))
        for at in k.loop(length, total, stride):
            total.values = f.accumulate(total.values, product(at + first))
        return f.reduce(total.values)

    if f.capacity is None or most <= f.capacity:
        return run(0, stop)
    result, span = Carried(f.zero(k)), f.capacity * stride
    for first in k.loop(stop, result, span):
        result.values = f.add(result.values, run(first, minimum(stop - first, span)))
    return result.values
