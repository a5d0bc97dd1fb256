"""The dimensions of a set, and where each part of its keys lies."""

from dataclasses import dataclass

from ....algebra.integers import ceil_div, round_up
from ....ir import Index, Type


def whole(count: int, unit: int) -> int:
    """Rounded up to a multiple."""
    return round_up(count, unit)


def triangle_row(i: Index) -> Index:
    """Where row i of a triangle starts. Row i has i / 64 + 1 words."""
    block = i >> 6
    return (block + 1) * (i - block * 32) * 8


def triangle_bytes(rows: int) -> int:
    block = rows >> 6
    return (block + 1) * (rows - block * 32) * 8


@dataclass(frozen=True)
class Shape:
    """The *key* is the output of the XOF on the seed. Kernels read it as it is, so they ignore the
    spare bits of its elements and triangles.
    """

    n: int
    degree: int
    minus: int
    vinegar: int
    word: Type

    @property
    def equations(self) -> int:
        return self.n - self.minus

    @property
    def variables(self) -> int:
        return self.n + self.vinegar

    @property
    def monomials(self) -> int:
        return 1 + self.variables * (self.variables + 1) // 2

    @property
    def powers(self) -> int:
        """I + 1: how many of X, X^2, X^4, ... occur."""
        return (self.degree - 1).bit_length()

    def span(self, bits: int) -> int:
        """The bytes that a vector takes in work space: whole words, and whole units of 16."""
        return whole(max(bits, 1), max(self.word.bits, 128)) // 8

    def words(self, bits: int) -> int:
        return ceil_div(bits, self.word.bits)

    # The key: c, the c_pq, then for each i: b_i, its vinegar terms and the a_ij; four triangles.

    @property
    def entry(self) -> int:
        """The bytes of one element of the key."""
        return whole(self.n, 64) // 8

    def linear_at(self, i: int) -> int:
        """Where b_i lies."""
        v = self.vinegar
        return self.entry * (1 + v * (v + 1) // 2 + i * (v + 1) + i * (i - 1) // 2)

    def quadratic_at(self, i: int) -> int:
        """Where a_i0 lies."""
        return self.linear_at(i) + self.entry * (self.vinegar + 1)

    @property
    def input_triangles_at(self) -> int:
        return self.quadratic_at(self.powers - 1)

    @property
    def output_triangles_at(self) -> int:
        return self.input_triangles_at + 2 * triangle_bytes(self.variables)

    @property
    def key_bytes(self) -> int:
        return self.output_triangles_at + 2 * triangle_bytes(self.n)

    # The public key: whole bytes of equations by monomial, then the loose equations one by one.

    @property
    def coefficient_bytes(self) -> int:
        return self.equations // 8

    @property
    def loose(self) -> int:
        return self.equations % 8

    @property
    def loose_at(self) -> int:
        return self.monomials * self.coefficient_bytes

    @property
    def loose_bytes(self) -> int:
        """From the start of one loose equation to that of the next."""
        return whole(self.monomials, 8) // 8

    @property
    def pad(self) -> int:
        """The spare bits after a loose equation. The end of the last one fills them."""
        return -self.monomials % 8

    @property
    def head(self) -> int:
        """The bits of the last equation that stay in its own place."""
        return self.monomials - (self.loose - 1) * self.pad

    @property
    def public_key_bytes(self) -> int:
        return whole(self.monomials * self.equations, 8) // 8
