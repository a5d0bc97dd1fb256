"""Computes in GF(2^n), by long division and matrices, on coefficients that are polynomials.

A list of coefficients that are each a set of input bits is also the rows of a matrix.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache, reduce
from operator import xor

from ...algebra.bitmatrix import ones
from ...algebra.integers import ceil_div
from .polynomials import Bits, add


def remainder(coefficients: Sequence[int], modulus: int) -> Bits:
    degree = modulus.bit_length() - 1
    rest, terms = [*coefficients, *[0] * (degree - len(coefficients))], list(ones(modulus))[:-1]
    while len(rest) > degree:
        top = rest.pop()
        for exponent in terms if top else ():
            rest[len(rest) - degree + exponent] ^= top
    return rest


def span(basis: Sequence[int]) -> list[int]:
    """Returns a list whose entry i is the sum of the elements that the bits of i select."""
    sums = [0]
    for element in basis:
        sums += [total ^ element for total in sums]
    return sums


class BitMatrix:
    def __init__(self, rows: Sequence[int]) -> None:
        self.rows = list(rows)

    @staticmethod
    def identity(size: int) -> "BitMatrix":
        return BitMatrix([1 << i for i in range(size)])

    @cached_property
    def _terms(self) -> list[list[int]] | None:
        sparse = sum(row.bit_count() for row in self.rows) <= len(self.rows) ** 2 // 8 + 4096
        return [list(ones(row)) for row in self.rows] if sparse else None

    def __call__(self, vector: Sequence[int]) -> Bits:
        if self._terms is not None:
            entry = vector.__getitem__
            return [reduce(xor, map(entry, terms)) if terms else 0 for terms in self._terms]
        result, size = [0] * len(self.rows), ceil_div(len(vector), 8)
        packed = b"".join(row.to_bytes(size, "little") for row in self.rows)
        for byte in range(size):  # all the sums of eight entries at a time
            sums = span(vector[8 * byte : 8 * byte + 8])
            result = add(result, [sums[picked] for picked in packed[byte::size]])
        return result

    def __matmul__(self, other: "BitMatrix") -> "BitMatrix":
        return BitMatrix(self(other.rows))


@lru_cache(maxsize=128)
def frobenius(modulus: int, times: int) -> BitMatrix:
    """Returns the matrix of a -> a^(2^times)."""
    identity = BitMatrix.identity(modulus.bit_length() - 1)
    if times < 2:
        squared = [bit for row in identity.rows for bit in (row, 0)]
        return BitMatrix(remainder(squared, modulus)) if times else identity
    first = 1 if times % 2 else times // 2
    return frobenius(modulus, first) @ frobenius(modulus, times - first)
