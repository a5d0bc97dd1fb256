"""GF(2^n) for n up to 32, with each byte of `width` elements in a register of its own.

A product by one factor is a linear map, and so a sum of maps from one byte to one byte. Each of
those is one bit matrix, or two byte shuffles.
"""

from collections.abc import Sequence
from itertools import product

from ...algebra import bitmatrix
from ...algebra.binary_field import BinaryField
from ...algebra.integers import ceil_div
from ...algebra.levels import TowerBasis
from ...algebra.subfield import digit_basis, spread
from ...ir import W64, Builder, Pointer, Type, Value
from ...ir.operations import GF256_MODULUS, affine_matrix
from ...targets import Target
from ..protocol import Prepared, Reduced, Wide
from .binary import BinaryLanes

_GF256 = BinaryField(GF256_MODULUS)
_IDENTITY = [1 << i for i in range(8)]


def _repeated_bytes(k: Builder, kind: Type, data: Sequence[int]) -> Value:
    return k.const(kind, kind.repeat(int.from_bytes(bytes(data), "little"), 8 * len(data)))


def _basis_over_bytes(algebra: BinaryField) -> Sequence[int]:
    """Returns the element for each bit of each coordinate. The field of AES needs no change."""
    return _IDENTITY if algebra == _GF256 else digit_basis(algebra, _GF256)


class BytePlanes(BinaryLanes):
    """With a `tower`, `scale` works on its encodings. A `factor` is still made from a P_elem."""

    tower: TowerBasis | None = None

    def _encoded_products(self, at: Pointer, elements: Sequence[int]) -> Reduced:
        """Returns the encodings of a P_elem times each of some elements, in turns in the lanes."""
        assert self.tower is not None
        k, word = at.offset.builder, at.load(W64, self.size)
        total = self.zero(k)
        for bit in range(self.degree):
            mask = self.mask(-((word >> bit) & 1))
            images = (self.tower.number(self.algebra.mul(1 << bit, e)) for e in elements)
            planes = zip(*map(self.stored_parts, images), strict=True)
            total = self.add(total, [mask & _repeated_bytes(k, self.kind, x) for x in planes])
        return total


class MaskedPlanes(BytePlanes):
    """Each bit of one factor masks the other. A Wide is the element that goes with each x^i."""

    method = "Each bit of one factor masks the other, and Horner's rule sums the results."

    def __init__(self, algebra: BinaryField, target: Target, kind: Type) -> None:
        super().__init__(algebra, target, kind, 8)
        self.wide_count = self.degree * self.element_count

    def _bit_mask(self, a: Reduced, bit: int) -> Value:
        """Returns the mask of the elements that have this bit set."""
        byte, place = a[bit // 8], bit % 8
        if self.kind.is_vector:
            return (byte << (7 - place)).sar(7, 8)
        ones = (byte >> place) & self.kind.repeat(1, 8)
        return (ones << 8) - ones

    def _times_x(self, a: Reduced) -> Reduced:
        k, n = a[0].builder, self.degree
        top, result = self._bit_mask(a, n - 1), []
        for j, part in enumerate(self.stored_parts(self.algebra.modulus % (1 << (8 * len(a))))):
            if self.kind.is_vector:
                moved = a[j].add(a[j], 8)
            else:
                moved = (a[j] & self.kind.repeat(0x7F, 8)) << 1
            if j:
                moved ^= (a[j - 1] >> 7) & self.kind.repeat(1, 8)
            result.append(moved ^ (top & self.repeated(k, part)))
        return result

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        masks = (self._bit_mask(b, bit) for bit in range(self.degree))
        return [byte & mask for mask in masks for byte in a]

    def reduce(self, total: Wide) -> Reduced:
        size = self.element_count
        result = total[-size:]
        for at in reversed(range(0, len(total) - size, size)):
            result = self.add(self._times_x(result), total[at : at + size])
        return result

    def factor(self, at: Pointer) -> list[Value]:
        """Returns the factor times each x^i."""
        if self.tower:
            return [byte for e in self.tower.basis for byte in self._encoded_products(at, [e])]
        multiples = [self.load_splat(at)]
        while len(multiples) < self.degree:
            multiples.append(self._times_x(multiples[-1]))
        return [byte for multiple in multiples for byte in multiple]

    def scale(self, factor: Sequence[Value], a: Reduced) -> Reduced:
        k, size = a[0].builder, self.element_count
        masks = [self._bit_mask(a, bit) for bit in range(self.degree)]
        return [k.xor_all(map(Value.__and__, masks, factor[j::size])) for j in range(size)]


class ShuffledPlanes(MaskedPlanes):
    """A factor is a table of 16 products for each nibble of the other and each result byte."""

    def factor(self, at: Pointer) -> list[Value]:
        k, size, multiples = at.offset.builder, self.element_count, super().factor(at)
        has_bit = [
            _repeated_bytes(k, self.kind, [255 * ((entry >> bit) & 1) for entry in range(16)])
            for bit in range(4)
        ]
        return [
            k.xor_all(map(Value.__and__, has_bit, multiples[j::size][start : start + 4]))
            for start in range(0, self.degree, 4)
            for j in range(size)
        ]

    def scale(self, factor: Sequence[Value], a: Reduced) -> Reduced:
        k, size, low = a[0].builder, self.element_count, self.kind.repeat(15, 8)
        nibbles = [(a[bit // 8] >> bit % 8) & low for bit in range(0, self.degree, 4)]
        return [k.xor_all(map(Value.lookup, factor[j::size], nibbles)) for j in range(size)]


class MatrixPlanes(BytePlanes):
    """Bit matrices turn an element into *digits* in the field of AES, where bytes multiply.

    If 8 divides n, the digits are the coordinates over the subfield GF(2^8). Any other field has
    nibbles as digits, whose products never wrap. A Wide is the coefficients of the product of two
    polynomials with those digits, and more matrices take it back.
    """

    method = "Bit matrices change the basis, so that bytes multiply in the field of AES."

    def __init__(self, algebra: BinaryField, target: Target, kind: Type) -> None:
        super().__init__(algebra, target, kind, 8)
        n = self.degree
        # `_into` has the digits of each x^i, and `_back` the element for each bit of a Wide.
        if n % 8 == 0:
            self._digits, basis = n // 8, _basis_over_bytes(algebra)
            self._into = bitmatrix.inverse(basis)
            exponents = range(2 * self._digits - 1)
            self._back = [algebra.reduce(bit << e) for e in exponents for bit in basis[:8]]
        else:
            self._digits = ceil_div(n, 4)
            self._into = [spread(1 << i, 4) for i in range(n)]
            exponents = range(0, 4 * (2 * self._digits - 1), 4)
            self._back = [algebra.reduce(bit << e) for e in exponents for bit in _IDENTITY]
        self.wide_count = 2 * self._digits - 1

    @property
    def prepared_count(self) -> int:
        return self._digits

    def _mapped(self, planes: Sequence[Value], images: Sequence[int], count: int) -> list[Value]:
        """Returns `count` planes of the sum of the images of the set bits."""
        terms: list[list[Value]] = [[] for _ in range(count)]
        for (i, plane), j in product(enumerate(planes), range(count)):
            columns = [(image >> (8 * j)) & 255 for image in images[8 * i : 8 * i + 8]]
            if columns == _IDENTITY[: len(columns)]:
                terms[j].append(plane)
            elif any(columns):
                terms[j].append(plane.affine(affine_matrix(bitmatrix.transpose(columns, 8))))
        return [planes[0].builder.xor_all(own, self.kind) for own in terms]

    def prepare(self, a: Reduced) -> Prepared:
        return self._mapped(a, self._into, self._digits)

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        terms: list[list[Value]] = [[] for _ in range(self.wide_count)]
        for i, j in product(range(self._digits), repeat=2):
            terms[i + j].append(a[i].mul_gf256(b[j]))
        return [a[0].builder.xor_all(own) for own in terms]

    def widen(self, a: Reduced) -> Wide:
        return super().widen(self.prepare(a))

    def reduce(self, total: Wide) -> Reduced:
        return self._mapped(total, self._back, self.element_count)

    def factor(self, at: Pointer) -> list[Value]:
        """Returns a matrix for each byte of the other factor and each byte of the result."""
        k, factor, matrices = at.offset.builder, self.load_splat(at), []
        descending = _repeated_bytes(k, self.kind, _IDENTITY[::-1])
        for i in range(self.element_count):
            powers = [self.algebra.reduce(bit << (8 * i)) for bit in reversed(_IDENTITY)]
            planes = zip(*map(self.stored_parts, powers), strict=True)
            columns = self.mul(factor, [_repeated_bytes(k, self.kind, plane) for plane in planes])
            if self.tower:
                columns = self._encoded_products(at, self.tower.basis[8 * i : 8 * i + 8][::-1])
            matrices += [descending.affine(plane) for plane in columns]  # a transposition
        return matrices

    def scale(self, factor: Sequence[Value], a: Reduced) -> Reduced:
        k, size = a[0].builder, self.element_count
        return [k.xor_all(map(Value.affine, a, factor[j::size])) for j in range(size)]
