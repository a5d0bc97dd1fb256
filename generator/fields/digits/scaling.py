"""Words of packed elements of GF(16) or GF(256), times digits that were prepared as *factors*.

A word has two elements of GF(16) in each byte, or one of GF(256). It is *split* once, and then
serves any number of factors. A factor is a few bytes that are linear in the digit.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from ...algebra import bitmatrix
from ...algebra.binary_field import BinaryField
from ...algebra.moduli import default_modulus
from ...ir import W64, Pointer, Type, Value
from ...ir.operations import affine_matrix
from ...targets import Target
from ..bitsliced.lanes import exchange
from .binary import BinaryDigitField

_FEWEST_ROWS_FOR_BLOCKS = 4  # with fewer, exchanging the nibbles costs what it saves


class Scaling(ABC):
    """One factor stands for a block of digits, of `together` rows and `depth` columns.

    It multiplies `depth` words, and the products of each row grow in a partial sum.
    """

    method: str
    together, depth, factor_size = 1, 1, 8
    # For the choice of tiles: the operations that split a word, and the registers that a split
    # word and all else but the sums take.
    split_cost, word_registers, other_registers = 0, 1, 2

    def __init__(self, field: BinaryDigitField) -> None:
        self.field, self.algebra = field, field.algebra

    @abstractmethod
    def factor(self, digit: int, place: int) -> bytes:
        """Returns the factor of a digit at one of the `together` places, with 0 at the other."""

    def factor_words(self, digits: Sequence[Value]) -> list[Value]:
        """Returns factors, from a word for each digit of the block, by rows, across its factor."""
        field, k, size = self.field, digits[0].builder, self.field.kind.size
        terms = [
            (mask, self.factor(1 << bit, place))
            for place, word in enumerate(digits)
            for bit, mask in enumerate(field.bit_masks(word))
        ]
        return [
            k.xor_all(mask & field.repeated(k, image[at : at + size], 8) for mask, image in terms)
            for at in range(0, self.factor_size, size)
        ]

    def split(self, words: Sequence[Value]) -> list[Value]:
        return list(words)

    @abstractmethod
    def terms(self, factor: Pointer, split: Sequence[Value]) -> list[Value]:
        """Returns what the product adds to the partial sums."""

    def collect(self, sums: Sequence[Value]) -> list[Value]:
        """Returns the word of each place, from the partial sums."""
        return list(sums)

    def _exchange_nibbles(self, words: Sequence[Value]) -> list[Value]:
        """Returns the low nibbles of two words side by side, and then their high ones."""
        a, b = words
        if not self.field.target.has("ternary", a.type, 1):
            return list(exchange(a, b, 2))
        low, high = a.type.repeat(0x0F, 8), a.type.repeat(0xF0, 8)
        return [a ^ ((a ^ (b << 4)) & high), b ^ ((b ^ (a >> 4)) & low)]


class _ByIntegerProducts(Scaling):
    """Each element of a word is cut to one bit, so its product by a digit carries nowhere."""

    method = "Each bit plane is multiplied as an integer, by the digit times that power of x."
    split_cost, other_registers = 16, 8

    def factor(self, digit: int, place: int) -> bytes:
        return bytes(self.algebra.mul(digit, self.algebra.reduce(1 << bit)) for bit in range(8))

    def split(self, words: Sequence[Value]) -> list[Value]:
        (word,), bits = words, self.field.bits
        return [(word >> bit) & W64.repeat(1, bits) for bit in range(bits)]

    def terms(self, factor: Pointer, split: Sequence[Value]) -> list[Value]:
        products = (plane * (factor + bit).load(W64, 1) for bit, plane in enumerate(split))
        return [split[0].builder.xor_all(products)]


class _ByShuffles(Scaling):
    method = "A byte shuffle looks up the product of each nibble."
    factor_size = 32
    split_cost, word_registers = 3, 2

    def factor(self, digit: int, place: int) -> bytes:
        return bytes(self.algebra.mul(digit, i << shift) for shift in (0, 4) for i in range(16))

    def split(self, words: Sequence[Value]) -> list[Value]:
        (word,) = words
        low = word.type.repeat(15, 8)
        return [word & low, (word >> 4) & low]

    def terms(self, factor: Pointer, split: Sequence[Value]) -> list[Value]:
        low, high = ((factor + at).load_splat(split[0].type, 16) for at in (0, 16))
        return [low.lookup(split[0]) ^ high.lookup(split[1])]


class _ByPairedShuffles(_ByShuffles):
    method = "A byte shuffle looks up the products of each nibble by two digits at once."
    together, factor_size, other_registers = 2, 16, 3

    def factor(self, digit: int, place: int) -> bytes:
        return bytes(self.algebra.mul(digit, i) << (4 * place) for i in range(16))

    def terms(self, factor: Pointer, split: Sequence[Value]) -> list[Value]:
        return list(map(factor.load_splat(split[0].type, 16).lookup, split))

    def collect(self, sums: Sequence[Value]) -> list[Value]:
        return self._exchange_nibbles(sums)


class _ByBitMatrices(Scaling):
    method = "One bit matrix multiplies both nibbles of a byte."

    def factor(self, digit: int, place: int) -> bytes:
        images = [self.algebra.mul(digit, 1 << bit) << at for at in (0, 4) for bit in range(4)]
        return affine_matrix(bitmatrix.transpose(images, 8)).to_bytes(8, "little")

    def terms(self, factor: Pointer, split: Sequence[Value]) -> list[Value]:
        matrix = factor.load_splat(split[0].type, self.factor_size)
        return [word.affine(matrix) for word in split]


class _ByBlockMatrices(_ByBitMatrices):
    method = "A byte takes a nibble from each of two rows, and one bit matrix is 2 x 2 digits."
    together, depth = 2, 2
    split_cost, word_registers = 5, 2

    def factor_words(self, digits: Sequence[Value]) -> list[Value]:
        """Bit i of an element is the lowest bit of its product by some c[i].

        So row i of the bit matrix of a digit is row 0 of that of the digit times c[i].
        """
        field, k = self.field, digits[0].builder

        def first_row(element: int) -> int:
            return sum((self.algebra.mul(element, 1 << bit) & 1) << bit for bit in range(4))

        c = [next(a for a in range(16) if first_row(a) == 1 << i) for i in reversed(range(4))]
        by_row = [field.repeated(k, row, 8) for row in ([0] * 4 + c, c + [0] * 4)]

        def column(j: int) -> Value:
            products = k.xor_all(map(Value.mul_gf256, digits[j :: self.depth], by_row))
            images = [first_row(1 << bit) << (4 * j) for bit in range(8)]
            return products.affine(affine_matrix(bitmatrix.transpose(images, 8)))

        return [column(0) ^ column(1)]

    def split(self, words: Sequence[Value]) -> list[Value]:
        return self._exchange_nibbles(words)

    def collect(self, sums: Sequence[Value]) -> list[Value]:
        return self._exchange_nibbles(sums)


class _ByByteProducts(Scaling):
    method = "GF(256) is the field of AES, in which one instruction multiplies."

    def factor(self, digit: int, place: int) -> bytes:
        return bytes([digit]) * self.factor_size

    def factor_words(self, digits: Sequence[Value]) -> list[Value]:
        return list(digits)

    def terms(self, factor: Pointer, split: Sequence[Value]) -> list[Value]:
        return [split[0].mul_gf256(factor.load_splat(split[0].type, self.factor_size))]


def scaling_for(q: int, target: Target, rows: int) -> Scaling:
    """Returns the target's shortest method for so many rows of digits, with q = 16 or 256."""
    kind: Type = target.widest
    method: type[Scaling]
    if target.has("affine", kind, 64):
        for_nibbles = _ByBlockMatrices if rows >= _FEWEST_ROWS_FOR_BLOCKS else _ByBitMatrices
        method = for_nibbles if q == 16 else _ByByteProducts
    elif target.has("lookup", kind):
        method = _ByPairedShuffles if q == 16 else _ByShuffles
    else:
        method, kind = _ByIntegerProducts, W64
    algebra = BinaryField(default_modulus(q.bit_length() - 1))
    return method(BinaryDigitField(algebra, target, kind))
