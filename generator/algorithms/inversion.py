"""Products of conjugates by Itoh and Tsujii's method, and the inversion that is made of one.

Write s for the Frobenius map, and t(i) for the product of a, s(a), ..., s^(i - 1)(a). Then
t(i + j) = s^j(t(i)) t(j), so an addition chain reaches t(n) with one map and one product a step.

In a field of degree n, c = s(t(n - 1)) is the product of the other conjugates of a. So the norm
a c lies in GF(p), and 1 / a = c / norm. In characteristic 2 the norm is 1.
"""

from collections.abc import Callable, Mapping, Sequence

from ..algebra.chains import Step, follow_chain
from ..algebra.odd_field import OddField
from ..contracts import DivisionByCoefficient
from ..fields.protocol import BasicArithmetic, Field, Reduced
from ..fields.signatures import operation, unary
from ..ir import Builder, Carried, Kernel, Pointer

_UNROLLED_SQUARINGS = 3


def conjugate_product(
    r: Pointer,
    a: Pointer,
    size: int,
    chain: Sequence[Step],
    frobenius: Callable[[int], Kernel],
    mul: Kernel,
) -> Pointer:
    """Follows a chain on elements of `size` bytes in memory, in as little scratch as it can.

    frobenius(j) is the kernel for s^j. With a sum for `mul`, the result is a trace. r may be a.
    Returns the place of the result, which is r unless the chain is empty.
    """
    k = r.offset.builder
    r_may_be_a = r.buffer.group == a.buffer.group
    places = {1: a}

    def free_place(terms: set[int]) -> Pointer:
        """Returns r or else scratch, but no place of one of these terms."""
        taken = [places[term] for term in terms & places.keys()]
        if r not in taken and not (r_may_be_a and a in taken):
            return r
        spare = (k.shared_scratch(f"term_{i}", size) for i in range(len(taken) + 1))
        return next(place for place in spare if place not in taken)

    for number, (i, j) in enumerate(chain, 1):
        needed_later = {term for step in chain[number:] for term in step}
        with k.step(f"the product of {i + j} conjugates"):
            moved = free_place(needed_later | {j})
            k.call(frobenius(j), moved, places[i])
            places[i + j] = free_place(needed_later)
            k.call(mul, places[i + j], moved, places[j])
    return places[max(places)]


def _start_inverse(field: Field, chain: Sequence[Step]) -> tuple[Builder, Pointer, Pointer]:
    terms = ", ".join(str(i + j) for i, j in ((1, 0), *chain))
    method = f"Itoh-Tsujii: the other conjugates over the norm, by products of {terms} conjugates."
    k = operation("inv", field.algebra, layout=field.layout, method=method)
    return k, *unary(k, field.single.used_size)


def inverse_by_norm(
    field: Field, chain: Sequence[Step], divide: Callable[[Pointer, Pointer], None]
) -> Kernel:
    """Returns the kernel inv(r, a) of an extension of odd characteristic, by a chain for n - 1.

    divide(r, c) must set r to c / r, for an r that lies in GF(p).
    """
    k, r, a = _start_inverse(field, chain)
    size, mul = field.single.used_size, field.operations.mul
    others = k.scratch("others", size)
    k.call(
        field.frobenius(1), others, conjugate_product(others, a, size, chain, field.frobenius, mul)
    )
    with k.step("divide by the norm"):
        k.call(mul, r, others, a)
        k.call(_division(field, divide), r, others)
    return k.finish()


def _division(field: Field, divide: Callable[[Pointer, Pointer], None]) -> Kernel:
    assert isinstance(field.algebra, OddField)
    k = Builder("divide_by_norm", DivisionByCoefficient(field.algebra), layout=field.layout)
    size = field.single.used_size
    divide(k.inout("r", size), k.input("a", size))
    return k.finish()


def square_repeatedly(f: BasicArithmetic, a: Reduced, times: int) -> Reduced:
    value = Carried(a)
    for _ in a[0].builder.loop(times, value):
        value.values = f.sqr(value.values)
    return value.values


def binary_inverse(field: Field, chain: Sequence[Step], maps: Mapping[int, Kernel]) -> Kernel:
    """Returns the kernel inv(r, a) in characteristic 2, by a chain for n - 1.

    maps[j] is the kernel for s^j. An inline field squares in registers where it has no entry.
    """
    k, r, a = _start_inverse(field, chain)
    f, operations = field.single, field.operations
    if not field.inline:
        product = conjugate_product(r, a, field.size, chain, maps.__getitem__, operations.mul)
        k.call(operations.sqr, r, product)
        return k.finish()

    def frobenius(x: Reduced, times: int) -> Reduced:
        if times in maps:
            work = k.shared_scratch("work", field.size)
            f.store(work, x)
            k.call(maps[times], work, work)
            return f.load(work)
        if times <= _UNROLLED_SQUARINGS:
            return f.power(x, 1 << times)
        return square_repeatedly(f, x, times)

    f.store(r, f.sqr(follow_chain(chain, f.load(a), frobenius, f.mul)))
    return k.finish()
