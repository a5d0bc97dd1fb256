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
from .binary import BinaryDigitField


class Scaling(ABC):
    """One factor stands for `together` digits, whose products grow in as many partial sums."""

    method: str
    together, factor_size = 1, 8
    # For the choice of tiles: the operations that split a word, and the registers that a split
    # word and all else but the sums take.
    split_cost, word_registers, other_registers = 0, 1, 2

    def __init__(self, field: BinaryDigitField) -> None:
        self.field, self.algebra = field, field.algebra

    @abstractmethod
    def factor(self, digit: int, place: int) -> bytes:
        """Returns the factor of a digit at one of the `together` places, with 0 at the other."""

    def factor_words(self, digits: Sequence[Value]) -> list[Value]:
        """Returns factors, from a word for each place that has each digit across its factor."""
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

    def split(self, word: Value) -> list[Value]:
        return [word]

    @abstractmethod
    def terms(self, factor: Pointer, split: Sequence[Value]) -> list[Value]:
        """Returns what the product adds to the partial sums."""

    def collect(self, sums: Sequence[Value]) -> list[Value]:
        """Returns the word of each place, from the partial sums."""
        return list(sums)


class _ByIntegerProducts(Scaling):
    """Each element of a word is cut to one bit, so its product by a digit carries nowhere."""

    method = "Each bit plane is multiplied as an integer, by the digit times that power of x."
    split_cost, other_registers = 16, 8

    def factor(self, digit: int, place: int) -> bytes:
        return bytes(self.algebra.mul(digit, self.algebra.reduce(1 << bit)) for bit in range(8))

    def split(self, word: Value) -> list[Value]:
        bits = self.field.bits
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

    def split(self, word: Value) -> list[Value]:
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
        low, high = sums
        exchanged = ((low >> 4) ^ high) & low.type.repeat(15, 8)
        return [low ^ (exchanged << 4), high ^ exchanged]


class _ByBitMatrices(Scaling):
    method = "One bit matrix multiplies both nibbles of a byte."

    def factor(self, digit: int, place: int) -> bytes:
        images = [self.algebra.mul(digit, 1 << bit) << at for at in (0, 4) for bit in range(4)]
        return affine_matrix(bitmatrix.transpose(images, 8)).to_bytes(8, "little")

    def terms(self, factor: Pointer, split: Sequence[Value]) -> list[Value]:
        return [split[0].affine(factor.load_splat(split[0].type, self.factor_size))]


class _ByByteProducts(Scaling):
    method = "GF(256) is the field of AES, in which one instruction multiplies."

    def factor(self, digit: int, place: int) -> bytes:
        return bytes([digit]) * self.factor_size

    def factor_words(self, digits: Sequence[Value]) -> list[Value]:
        return list(digits)

    def terms(self, factor: Pointer, split: Sequence[Value]) -> list[Value]:
        return [split[0].mul_gf256(factor.load_splat(split[0].type, self.factor_size))]


def scaling_for(q: int, target: Target) -> Scaling:
    """Returns the method with the fewest instructions that the target has, for q = 16 or 256."""
    kind: Type = target.widest
    method: type[Scaling]
    if target.has("affine", kind, 64):
        method = _ByBitMatrices if q == 16 else _ByByteProducts
    elif target.has("lookup", kind):
        method = _ByPairedShuffles if q == 16 else _ByShuffles
    else:
        method, kind = _ByIntegerProducts, W64
    algebra = BinaryField(default_modulus(q.bit_length() - 1))
    return method(BinaryDigitField(algebra, target, kind))
