"""These kernels write out and invert the central maps of 3IC and C*, which have no secret.

3IC takes (X1, X2, X3) to (Y1, Y2, Y3) = (X1 X2, X2 X3, X3 X1). As Y1 Y2 Y3 = (X1 X2 X3)^2, one
inverse square root s gives X1 = s Y3 Y1, X2 = s Y1 Y2 and X3 = s Y2 Y3, up to a common sign.

C* takes X to Y = X^(1 + F), with F = q^alpha. The order r of the map X -> X^F is odd, and
(1 + F) (1 - F + F^2 - ... + F^(r - 1)) = 1 + F^r, which acts as 2. So X^2 = Y (U^F / U)^F, where
U = Y^(1 + F^2 + ... + F^(r - 3)) comes from an addition chain.
"""

import math

from ....algebra.chains import cheapest_chain
from ....algorithms.inversion import conjugate_product
from ....ir import W64, Builder, Index, Kernel, Pointer
from ...multivariate.kernels.extension import BinaryExtension, DigitExtension


def _form_kernel(e: DigitExtension, elements: int, twist: Kernel | None) -> Kernel:
    """Builds (form), for the product of each element and the next one's image under `twist`."""
    n, size = elements * e.degree, e.base.size
    k = Builder(
        "central_form",
        "writes the coefficients of the central map into a form of zeros",
        layout="Entry [i][j][e] of the form is the coefficient of x_i x_j in equation e.",
        method="The map is linear in each factor, so it is taken on each pair of powers of x.",
    )
    form = k.inout("form", (n + 1) ** 2 * n * size)
    x, step = (e.constant(k, name, e.field.characteristic) for name in ("x", "step"))
    left, product = e.constant(k, "left", 1), k.scratch("product", e.size)
    digits = k.scratch("digits", e.digit_bytes)
    if twist:
        k.call(twist, step, x)

    def cell(part: int, i: Index, j: Index) -> Pointer:
        first, second = part * e.degree, (part + 1) % elements * e.degree
        return form + (((i + first + 1) * (n + 1) + j + second + 1) * n + first) * size

    for i in k.loop(e.degree):
        e.field.single.copy(product, left)
        for j in k.loop(e.degree):
            k.call(e.to_digits, digits, product)
            for part in range(elements):
                e.copy_digits(cell(part, i, j), digits)
            k.call(e.operations.mul, product, product, step)
        k.call(e.operations.mul, left, left, x)
    return k.finish()


def cycle_kernels(e: DigitExtension) -> list[Kernel]:
    """Returns the kernels `central_form` and `invert_central` of 3IC."""
    k = Builder(
        "invert_central",
        "x = a preimage of y under 3IC with no zero element. The result is 1, or 0 if it has none",
        layout=e.base.layout,
    )
    x, y = k.output("x", 3 * e.digit_bytes), k.input("y", 3 * e.digit_bytes)
    ys, pairs = ([k.scratch(f"{name}_{i}", e.size) for i in (1, 2, 3)] for name in ("y", "pair"))
    s, mul, f = k.scratch("s", e.size), e.operations.mul, e.field.single
    with k.step("Y3 Y1, Y1 Y2 and Y2 Y3"):
        for i in range(3):
            k.call(e.from_digits, ys[i], y + i * e.digit_bytes)
        for i in range(3):
            k.call(mul, pairs[i], ys[i - 1], ys[i])
    with k.step("s = 1 / sqrt(Y1 Y2 Y3), or 0"):
        k.call(mul, s, pairs[0], ys[1])
        e.inverse_root(k, s)
    with k.step("each pair times s"):
        for i, pair in enumerate(pairs):
            k.call(mul, pair, pair, s)
            k.call(e.to_digits, x + i * e.digit_bytes, pair)
    return [_form_kernel(e, 3, None), k.finish(~f.is_zero(f.load(s)).resize(W64) & 1)]


def monomial_kernels(e: BinaryExtension, alpha: int) -> list[Kernel]:
    """Returns the kernels `central_form` and `invert_central` of C*."""
    k = Builder(
        "invert_central",
        f"x = the preimage of y under X -> X^(1 + F), for F = q^{alpha}. The result is 1",
        layout=e.base.layout,
    )
    x, digits = k.output("x", e.digit_bytes), k.input("y", e.digit_bytes)
    names = "element", "product", "t", "inverse"
    y, product, t, inverse = (k.scratch(name, e.size) for name in names)
    order, twist, ops = e.degree // math.gcd(e.degree, alpha), e.frobenius(alpha), e.operations

    def twist_twice(times: int) -> Kernel:
        return e.frobenius(2 * alpha * times)

    k.call(e.from_digits, y, digits)
    with k.step(f"U = Y^(1 + F^2 + ...), with {order // 2} terms"):
        _, chain = cheapest_chain(order // 2, lambda j: 1)
        u = conjugate_product(product, y, e.size, chain, twist_twice, ops.mul)
    with k.step("X^2 = Y (U^F / U)^F"):
        k.call(ops.inv, inverse, u)
        k.call(twist, t, u)
        k.call(ops.mul, t, t, inverse)
        k.call(twist, t, t)
        k.call(ops.mul, t, t, y)
    with k.step("X"):
        k.call(ops.sqrt, t, t)
        k.call(e.to_digits, x, t)
    return [_form_kernel(e, 1, twist), k.finish(k.const(W64, 1))]
