"""Solves y^p - y = a, which is linear over GF(p). With no solution, the result means nothing.

A packed binary field applies the matrix of the inverse map, if that is small enough. Otherwise y is
a sum over the conjugates of a, and each power of the Frobenius map doubles the terms so far.
"""

from ...algebra import bitmatrix
from ...algebra.frobenius import images
from ...algebra.integers import ceil_div
from ...algebra.radicals import trace_one
from ...fields import Operations
from ...fields.binary import PackedField
from ...fields.binary.matrices import VectorRows, WordRows
from ...ir import V256, Builder, Kernel, Pointer
from .cells import Calls
from .common import builder

_MOST_MATRIX_DEGREE = 640


def _by_matrix(k: Builder, field: PackedField, r: Pointer, a: Pointer, t: int) -> None:
    """The map loses 1 and never gives t, of trace 1. So t replaces a row that 1 takes part in."""
    f, n = field.single, field.degree
    squares = images(field.algebra, 1, n, f.reduction.radix_bits)
    rows = [square ^ (1 << i) for i, square in enumerate(squares)]
    rows[f.reduction.stored(1).bit_length() - 1] = f.reduction.stored(t)
    method = VectorRows(f) if field.target.widest == V256 else WordRows(f)
    doc = "What each bit of a adds to a solution of y^2 + y = a."
    table = k.table(method.table("roots_solutions", bitmatrix.inverse(rows), doc))
    f.store(r, method.apply(k, table, a, ceil_div(n, method.unit)))


def _half_trace(k: Builder, operations: Operations, r: Pointer, a: Pointer) -> None:
    """`block` has as many terms as the bit of their number at hand stands for."""
    field, calls = operations.field, Calls(operations)
    terms = field.degree // 2 + 1
    block, moved = k.scratch("block", field.size), k.scratch("moved", field.size)
    calls.copy(block, a)
    for bit in range(terms.bit_length()):
        if (terms >> bit) & 1 and terms % (1 << bit):
            k.call(field.frobenius(2 << bit), r, r)
            k.call(operations.add, r, r, block)
        elif (terms >> bit) & 1:
            calls.copy(r, block)
        if terms >> bit > 1:
            k.call(field.frobenius(2 << bit), moved, block)
            k.call(operations.add, block, block, moved)


def _double_sum(k: Builder, operations: Operations, r: Pointer, a: Pointer, t: int) -> None:
    """The same, but a run of indices has three sums: over the t, the a, and their products."""
    field, calls, size = operations.field, Calls(operations), operations.size
    block, total = (k.scratch(name, 3 * size) for name in ("block", "total"))

    def join(to: Pointer, length: int) -> None:
        """The block, which has that length, and then what `to` has. r is free until the end."""
        frobenius = field.frobenius(length)
        k.call(frobenius, r, to + 2 * size)
        k.call(operations.add, to + 2 * size, block + 2 * size, r)
        k.call(frobenius, r, to + size)
        k.call(operations.add, to + size, block + size, r)
        k.call(operations.mul, r, r, block)
        k.call(operations.add, to + 2 * size, to + 2 * size, r)
        k.call(frobenius, r, to)
        k.call(operations.add, to, block, r)

    calls.constant(block, t)
    calls.copy(block + size, a)
    calls.constant(block + 2 * size, 0)
    for bit in range(field.degree.bit_length()):
        if (field.degree >> bit) & 1 and field.degree % (1 << bit):
            join(total, 1 << bit)
        elif (field.degree >> bit) & 1:
            for at in range(0, 3 * size, size):
                calls.copy(total + at, block + at)
        if field.degree >> bit > 1:
            join(block, 1 << bit)
    calls.copy(r, total + 2 * size)


def artin_schreier(operations: Operations, modulus: tuple[int, ...]) -> Kernel:
    field, p = operations.field, operations.field.characteristic
    k = builder(field, "artin_schreier", f"r^{p} - r = a")
    r, a = k.output("r", field.size), k.input("a", field.size)
    if isinstance(field, PackedField) and field.degree <= _MOST_MATRIX_DEGREE:
        method = "A matrix over GF(2)."
        _by_matrix(k, field, r, a, trace_one(p, modulus))
    elif p == 2 and field.degree % 2 == 1:
        method = "The half-trace: the sum of a^(4^i) for 2i < n."
        _half_trace(k, operations, r, a)
    else:
        method = "For t of trace 1, the sum of t^(p^i) a^(p^j) over i < j < n."
        _double_sum(k, operations, r, a, trace_one(p, modulus))
    k.notes.append(("Method", method))
    return k.finish()
