"""Square roots in GF(p^m). Traces and norms bring the work down to GF(p).

For a root y of a, find b such that y b lies in a subfield; then a b^2 has its root there. With
l = a^((p - 1) / 2) = y^(p - 1), every y^(p^i - 1) is a product of conjugates of l. So in an even
degree 2h, take b = 1 + y^(p^h - 1), for which y b is a trace. If that is 0, the automorphism
negates y, and any constant that it negates too will do. In an odd degree, make y b the norm of y.
"""

from ...algebra.chains import binary_chain
from ...algebra.integers import trailing_zeros
from ...algebra.odd_field import OddField
from ...algorithms.inversion import conjugate_product
from ...algorithms.powers import Monoid, fixed_power
from ...algorithms.square_roots import NOT_SQUARE, TonelliShanks
from ...ir import Builder, Kernel, Pointer
from ..signatures import operation, unary
from .coefficients import PrimeField
from .frobenius import LargeFrobenius


def _base_root(ring: PrimeField, base: Monoid) -> Kernel:
    p, s = ring.prime, trailing_zeros(ring.prime - 1)
    if s == 1:
        return fixed_power("base_root", base, (p + 1) // 4, "(p + 1) / 4")
    method = f"Tonelli-Shanks in a fixed number of steps, for p - 1 = 2^{s} u."
    k = Builder("base_root", "r = a root of a in GF(p), if it has one.", method=method)
    r, a = unary(k, ring.size)
    b = k.scratch("b", ring.size)
    with k.step("r^2 = a b, and the order of b is a power of two"):
        k.call(fixed_power("root_power", base, p >> (s + 1), "(u - 1) / 2"), b, a)
        k.call(ring.mul, r, b, a)
        k.call(ring.mul, b, b, r)
    prime_field, spare = OddField(p, (0, 1)), k.scratch("spare", ring.size)
    g = pow(prime_field.non_square(), p >> s, p)
    TonelliShanks(base, prime_field, g, ring.stored, ring.equal, spare).correct(r, b)
    return k.finish()


def _conjugates(maps: LargeFrobenius, count: int, stride: int) -> Kernel:
    """Returns a kernel, so that the terms of the chain leave the stack before an inversion."""
    computes = f"r = the product of a^(p^({stride} i)) for i < {count}"
    k = maps.field.builder(f"conjugates_{count}_{stride}", computes)
    r, a = unary(k, maps.size)
    if count == 1:
        maps.field.in_memory.copy(r, a)
    chain, mul = binary_chain(count), maps.field.operations.mul
    conjugate_product(r, a, maps.size, chain, lambda j: maps.kernel(j * stride), mul)
    return k.finish()


def _descend(maps: LargeFrobenius, r: Pointer, divisor: Pointer) -> None:
    """Multiplies r by squares b^2 until it lies in GF(p), and `divisor` by each 1 / b."""
    k, algebra, ring, operations = r.offset.builder, maps.algebra, maps.ring, maps.field.operations
    whole, mul, degree = operations.monoid, operations.mul, algebra.degree
    twist, b = k.scratch("twist", maps.size), k.scratch("factor", maps.size)
    k.call(fixed_power("half_power", whole, ring.prime // 2, "(p - 1) / 2"), twist, r)
    # The norm of a non-square is one too, so it lies in no subfield of half the degree.
    generator, modulus = algebra.to_polynomial(algebra.non_square()), algebra.modulus_polynomial
    while degree > 1:
        with k.step(f"leave the field of degree {degree}"):
            if degree % 2:
                k.call(mul, b, r, twist)
                k.call(_conjugates(maps, degree // 2, 2), b, b)
                maps.apply(b, b, 1)
                degree = 1
            else:
                degree //= 2
                other = generator.compose_mod(algebra.frobenius_image(degree), modulus)
                negated = maps.extension.coefficients(algebra.from_polynomial(generator - other))
                generator = generator * other % modulus
                doc = f"An element that the power p^{degree} negates."
                fallback = ring.table(k, f"negated_{degree}", negated, doc)
                k.call(_conjugates(maps, degree, 1), b, twist)
                k.call(ring.sum, b, b, k.table(whole.one))
                whole.span.select(b, ring.equal(b, None, algebra.degree), fallback, b)
            k.call(mul, r, r, b)
            k.call(mul, r, r, b)
            if degree > 1:  # l gains the factor b^p / b; stack is dearer than these maps
                maps.apply(b, b, 1)
                k.call(mul, twist, twist, b)
                maps.apply(b, b, -1)
            k.call(operations.inv, b, b)
            k.call(mul, divisor, divisor, b)
            if degree > 1:
                k.call(mul, twist, twist, b)


def square_root(maps: LargeFrobenius, base: Monoid) -> Kernel:
    """Returns the kernel sqrt(r, a). `base` is GF(p) under multiplication."""
    ring, degree, whole = maps.ring, maps.algebra.degree, maps.field.operations.monoid
    method = "Traces and norms lead down to GF(p), where Tonelli-Shanks finds the root."
    k = operation("sqrt", maps.algebra, layout=ring.layout, method=method)
    r, a = unary(k, maps.size)
    root, square = k.scratch("root", ring.size), k.scratch("square", ring.size)
    if degree > 1:
        divisor = k.scratch("divisor", maps.size)
        whole.span.copy(r, a)
        whole.span.copy(divisor, k.table(whole.one))
        _descend(maps, r, divisor)
        a = r
    k.call(_base_root(ring, base), root, a)
    with k.step("was it a square?"):
        k.call(ring.sqr, square, root)
        found = ring.equal(square, a) & ring.equal(a + ring.size, None, degree - 1)
    if degree > 1:
        ring.scale(r, divisor, root)
        root = r
    whole.span.keep(r, found, root)
    return k.finish(~found & NOT_SQUARE)
