"""The dimensions of an oil-and-vinegar key, and the sizes in bytes that follow from them."""

from dataclasses import dataclass

from ...algebra.digit_format import DigitFormat

PUBLIC_SEED_BYTES = 16
MOST_VARIABLES = 512


@dataclass(frozen=True)
class KeyShape:
    """There are m forms in n variables. The last o are oil, and a signature has k vectors.

    The forms are one triangular matrix of m-vectors: P1 for the vinegar variables, P3 for the oil,
    and P2 between them. They vanish on every vector (O b, b), where O is the secret.
    """

    q: int
    n: int
    m: int
    o: int
    k: int
    seed: int
    salt: int

    def packed(self, elements: int) -> int:
        return DigitFormat(self.q).packed_bytes(elements)

    @property
    def v(self) -> int:
        return self.n - self.o

    @property
    def entry(self) -> int:
        return self.packed(self.m)

    @property
    def oil(self) -> int:
        return self.packed(self.v * self.o)

    @property
    def p1(self) -> int:
        return self.v * (self.v + 1) // 2 * self.entry

    @property
    def p2(self) -> int:
        return self.v * self.o * self.entry

    @property
    def p3(self) -> int:
        return self.o * (self.o + 1) // 2 * self.entry

    @property
    def vectors(self) -> int:
        """A signature has its vectors in so many bytes, and then the salt."""
        return self.packed(self.k * self.n)

    @property
    def long_key(self) -> int:
        """A long secret key is the seed, O, P1 and S = (P1 + P1^T) O + P2."""
        return self.seed + self.oil + self.p1 + self.p2
