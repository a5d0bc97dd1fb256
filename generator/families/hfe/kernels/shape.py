"""`HfeShape` has the dimensions of a set, and says where each part of its keys lies."""

from dataclasses import dataclass

from ....algebra.integers import ceil_div, round_up
from ....ir import V256, Index, Type
from ....targets import Target


def triangle_row(i: Index) -> Index:
    """Returns where row i of a triangle starts. Row i has i / 64 + 1 words."""
    block = i >> 6
    return (block + 1) * (i - block * 32) * 8


def triangle_bytes(rows: int) -> int:
    block = rows >> 6
    return (block + 1) * (rows - block * 32) * 8


@dataclass(frozen=True)
class HfeShape:
    """The *key* is the output of the XOF on the seed. Kernels read it as it is, so they ignore the
    spare bits of its elements and triangles.
    """

    n: int
    degree: int
    minus: int
    vinegar: int
    target: Target

    @property
    def word(self) -> Type:
        """Returns the type for vectors of bits. A wider one would be mostly padding."""
        return self.target.at_most(max(V256.bits, 2 * self.n - 1))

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
    def padded_monomials(self) -> int:
        """Returns the monomials, rounded up so that a byte for each fills whole vectors."""
        return round_up(self.monomials, self.span(1))

    @property
    def powers(self) -> int:
        """Returns I + 1, which is how many of X, X^2, X^4, ... occur."""
        return (self.degree - 1).bit_length()

    def span(self, bits: int) -> int:
        """Returns the bytes of a vector in work space: whole words, and whole units of 16."""
        return round_up(max(bits, 1), max(self.word.bits, 128)) // 8

    def words(self, bits: int) -> int:
        return ceil_div(bits, self.word.bits)

    # The key: c, the c_pq, then for each i: b_i, its vinegar terms and the a_ij; four triangles.

    @property
    def entry(self) -> int:
        """Returns the bytes of one element of the key."""
        return 8 * ceil_div(self.n, 64)

    def linear_at(self, i: int) -> int:
        """Returns where b_i lies."""
        v = self.vinegar
        return self.entry * (1 + v * (v + 1) // 2 + i * (v + 1) + i * (i - 1) // 2)

    def quadratic_at(self, i: int) -> int:
        """Returns where a_i0 lies."""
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

    # The public key: whole bytes of equations by monomial, then the leftover equations one by one.

    @property
    def coefficient_bytes(self) -> int:
        return self.equations // 8

    @property
    def leftover(self) -> int:
        return self.equations % 8

    @property
    def leftover_at(self) -> int:
        return self.monomials * self.coefficient_bytes

    @property
    def leftover_bytes(self) -> int:
        """Returns the bytes from the start of one leftover equation to that of the next."""
        return ceil_div(self.monomials, 8)

    @property
    def pad(self) -> int:
        """Returns the spare bits after a leftover equation. The end of the last one fills them."""
        return -self.monomials % 8

    @property
    def head(self) -> int:
        """Returns how many bits of the last equation stay in its own place."""
        return self.monomials - (self.leftover - 1) * self.pad

    @property
    def public_key_bytes(self) -> int:
        return ceil_div(self.monomials * self.equations, 8)
