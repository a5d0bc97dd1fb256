"""These kernels find the characteristic polynomial and the eigenvectors of a secret matrix.

None of them divides, so they need no pivots. A polynomial has its lowest coefficient first.
"""

from ...fields import Field
from ...fields.element import Formulas
from ...ir import Array, Kernel, Layout
from .vectors import add_multiple, copy_elements


def berkowitz_layout(field: Field, n: int) -> Layout:
    size = field.size
    return Layout(previous=Array(size, n + 1), columns=Array(size, 2, n), factor=Array(size))


def characteristic_polynomial(field: Field, n: int) -> Kernel:
    """Builds the kernel (polynomial, a, work), whose work space is `berkowitz_layout`.

    Let a leading block have the polynomial p, and grow by a row r, a column c and a corner d. The
    new polynomial is X p - d p - the sum of (r block^t c) (p div X^(t + 1)). Each polynomial lies
    at the top of the array, so the product by X moves nothing.
    """
    operations, f, size = field.operations, field.single, field.size
    k = field.builder(
        "characteristic_polynomial",
        f"polynomial = det(X - a), for a of order {n}",
        method="Berkowitz's method, which takes in one more row and column at each step.",
    )
    polynomial, a = k.output("polynomial", (n + 1) * size), k.input("a", n * n * size)
    work = k.workspace("work", berkowitz_layout(field, n))
    k.clear(polynomial, n * size, field.target.widest)
    f.store(polynomial + n * size, f.constant(k, 1))
    for order in k.loop(n):
        low = n - 1 - order
        copy_elements(field, work["previous"], polynomial + (low + 1) * size, order + 1)
        for row in k.loop(order + 1):
            field.in_memory.copy(work["columns", 0, row], a + (row * n + order) * size)
        for t in k.loop(order + 1):
            with k.step("subtract a multiple of a quotient"):
                k.call(operations.neg, work["factor"], work["columns", t & 1, order])
                operands = work["previous", t], work["factor"], order + 1 - t
                k.call(add_multiple(field), polynomial + low * size, *operands)
            with k.step("the block and the new row, times the column"), k.when(t < order):
                first = (t + 1).equals(order).select(order, 0)  # at last, only the new row counts
                for i in k.loop(order + 1 - first):
                    row, column = first + i, work["columns", t & 1]
                    product = work["columns", (t + 1) & 1, row]
                    k.call(operations.dot, product, a + row * n * size, column, order)
    return k.finish()


def krylov_basis(field: Field, n: int) -> Kernel:
    """Builds the kernel (powers, a), which prepares for `eigenvector`."""
    f, size = field.single, field.size
    k = field.builder("krylov_basis", f"powers[j] = a^j e for j < {n}, where e = (1, 0, 0, ...)")
    powers, a = k.output("powers", n * n * size), k.input("a", n * n * size)
    k.clear(powers, n * size, field.target.widest)
    f.store(powers, f.constant(k, 1))
    for at in k.loop((n - 1) * n * size, stride=n * size):
        for row in k.loop(n):
            entry = powers + at + (n + row) * size
            k.call(field.operations.dot, entry, a + row * n * size, powers + at, n)
    return k.finish()


def eigenvector(field: Field, n: int) -> Kernel:
    """Builds (v, powers, polynomial, root). By Cayley and Hamilton a v = root v, but v may be 0."""
    size = field.size
    k = field.builder(
        "eigenvector",
        "v = g(a) e, for g = polynomial / (X - root) and powers[j] = a^j e",
        method="Horner's rule gives the coefficients of g from the top.",
    )
    v, powers = k.output("v", n * size), k.input("powers", n * n * size)
    polynomial, root = k.input("polynomial", (n + 1) * size), k.input("root", size)
    formulas = Formulas(k, field, inline=False)
    coefficient = formulas.temporary()
    formulas.integer(1).store(coefficient)
    copy_elements(field, v, powers + (n - 1) * n * size, n)
    for done in k.loop(n - 1):
        j = n - 2 - done
        product = formulas.load(coefficient) * formulas.load(root)
        (product + formulas.load(polynomial + (j + 1) * size)).store(coefficient)
        k.call(add_multiple(field), v, powers + j * n * size, coefficient, n)
    return formulas.finish()
