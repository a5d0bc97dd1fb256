"""Finds how a target holds an element of GF(2^n), and so what a product or a power is there.

The layout is whatever `from_bytes` does, provided that it is a linear bijection onto n of the
element's bits. That covers plain coefficients, Montgomery's form and towers. Nothing is lost by
taking it on trust: the other claims then show that it is an isomorphism, which `to_bytes` undoes.
"""

from functools import cache, cached_property, lru_cache
from random import Random

from ...algebra import bitmatrix
from ...algebra.integers import ceil_div
from ...ir import Buffer
from .bases import Basis
from .bit_cases import BitCase
from .executor import Executor, Program, Region, UnprovedError, View
from .gf2 import BitMatrix, frobenius, remainder
from .polynomials import Bits, as_number, has_unknown

_LARGEST_TOWER = 512  # degree; the table of its products takes degree^3 / 8 bytes


def conversions(degree: int, tower: Basis | None) -> tuple[BitMatrix, BitMatrix]:
    """Returns the matrices from the bits of an encoding to the plain coefficients, and back."""
    if tower is None:
        return BitMatrix.identity(degree), BitMatrix.identity(degree)
    rows = bitmatrix.transpose(tower.elements, degree)
    return BitMatrix(rows), BitMatrix(_inverse(rows, degree))


class BinaryLayout:
    """An element is `size` bytes. Its *digits* are the bits at `places`; the rest are zero."""

    def __init__(self, modulus: int, images: tuple[int, ...], tower: Basis | None = None) -> None:
        self.decoded, self.encoded = conversions(modulus.bit_length() - 1, tower)
        self.modulus, self.degree, self.size = modulus, modulus.bit_length() - 1, len(images) // 8
        self.places = [place for place, image in enumerate(images) if image]
        self.to_digits = BitMatrix([images[place] for place in self.places])
        self.to_plain = BitMatrix(_inverse(self.to_digits.rows, self.degree))
        identity = BitMatrix.identity(self.degree).rows
        assert (self.to_plain @ self.to_digits).rows == identity
        times_x = BitMatrix(remainder([0, *identity], modulus))
        # Only a product by a constant commutes with that by x.
        self.is_scaled = (times_x @ self.to_digits).rows == (self.to_digits @ times_x).rows
        self.power = cache(self._power)

    @property
    def used(self) -> int:
        return self.places[-1] // 8 + 1

    def constant(self, stored: int) -> int | None:
        one = as_number(self.placed(self.to_digits([1] + [0] * (self.degree - 1))))
        return {0: 0, one: 1}.get(stored)

    def sample(self, rng: Random) -> int:
        return as_number(self.placed([rng.getrandbits(1) for _ in self.places]))

    def placed(self, digits: Bits) -> Bits:
        bits = [0] * 8 * self.size
        for place, digit in zip(self.places, digits, strict=True):
            bits[place] = digit
        return bits

    def digits(self, bits: Bits) -> Bits | None:
        """Returns the digits of these bits, or None if they are no element."""
        digits = [bits[place] for place in self.places]
        is_padded = bits.count(0) - digits.count(0) == len(bits) - len(digits)
        return digits if is_padded and not has_unknown(digits) else None

    def _power(self, times: int) -> BitMatrix:
        return self.to_digits @ frobenius(self.modulus, times % self.degree) @ self.to_plain

    def reduced(self, product: Bits) -> Bits:
        """Returns the digits of a b, from the product of their digits in a scaled layout."""
        return self.to_plain(remainder(product, self.modulus))

    def dot(self, case: BitCase, pairs: list[tuple[Bits, Bits]]) -> Bits:
        total = [0] * 2 * self.degree
        for a, b in pairs:
            for i, bit in enumerate(self._term(case, a, b)):
                total[i] ^= bit
        return self.reduced(total) if self.is_scaled else total[: self.degree]

    def _term(self, case: BitCase, a: Bits, b: Bits) -> Bits:
        if self.is_scaled:
            return case.atoms.convolution(a, b)
        grid = case.atoms.grid(a[0], b[0])
        if grid is not None:
            return [bit << grid[0] for bit in self._table]
        plain = case.atoms.convolution(self.to_plain(a), self.to_plain(b))
        return self.to_digits(remainder(plain, self.modulus))

    @cached_property
    def _table(self) -> Bits:
        """Holds the digits of a product, with a_i b_j where `Atoms.grid` has it."""
        if self.degree > _LARGEST_TOWER:
            raise UnprovedError("the field is too large for a table of its products")
        n, row = self.degree, ceil_div(self.degree, 8)
        multiple, multiples = self.to_plain.rows, []  # x^t b, with a row for each coefficient
        for _ in range(n):
            packed = b"".join(bit.to_bytes(row, "little") for bit in multiple)
            multiples.append(int.from_bytes(packed, "little"))
            multiple = remainder([0, *multiple], self.modulus)
        by_digit = BitMatrix(bitmatrix.transpose(self.to_plain.rows, n))(multiples)
        parts = [part.to_bytes(n * row, "little") for part in by_digit]
        columns = (b"".join(p[at : at + row] for p in parts) for at in range(0, n * row, row))
        return self.to_digits([int.from_bytes(column, "little") for column in columns])


_shared = lru_cache(maxsize=4)(BinaryLayout)


def _rows(reference: Program, name: str, count: int | None) -> list[int]:
    """Returns the matrix of a conversion, for so many of its input's bits or for all."""
    case, (result, source) = BitCase(None), reference.kernel(name).params
    assert isinstance(result, Buffer) and isinstance(source, Buffer) and source.size
    given, r = case.unknowns(count or 8 * source.size), Region(result.name, result.size or 0)
    Executor(reference, case).run(name, [View(r), View(case.holding("in", given, source.size))])
    bits, every = case.content(r), sum(given)
    if any(bit & every != bit for bit in bits):
        raise UnprovedError(f"{name} is not found to be linear")
    return [bit // given[0] for bit in bits]


def _inverse(rows: list[int], degree: int) -> list[int]:
    if rows == BitMatrix.identity(degree).rows:
        return rows
    try:
        if len(rows) == degree:
            return bitmatrix.inverse(rows)
    except StopIteration:
        pass
    raise UnprovedError("the encoding is not one to one")


@lru_cache(maxsize=8)
def layout_of(modulus: int, reference: Program, tower: Basis | None) -> BinaryLayout:
    """Finds the layout. Without `from_bytes`, digits are the first bits that `to_bytes` reads."""
    degree = modulus.bit_length() - 1
    decoded, encoded = conversions(degree, tower)
    try:
        reference.kernel("from_bytes")
    except UnprovedError:
        source = reference.kernel("to_bytes").params[1]
        assert isinstance(source, Buffer) and source.size
        plain = decoded(_rows(reference, "to_bytes", None)[:degree])
        columns = bitmatrix.transpose(plain, 8 * source.size)
        places = [place for place, column in enumerate(columns) if column][:degree]
        to_plain = bitmatrix.transpose([columns[place] for place in places], degree)
        images = dict(zip(places, _inverse(to_plain, degree), strict=False))
        return _shared(modulus, tuple(images.get(place, 0) for place in range(len(columns))), tower)
    return _shared(
        modulus, tuple((BitMatrix(_rows(reference, "from_bytes", degree)) @ encoded).rows), tower
    )
