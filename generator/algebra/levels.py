"""A field as a tower of extensions, in any characteristic, beside the flat field that it equals.

The *flat* field is GF(p)[x] modulo one polynomial, and its elements are the integers of
`OddField` and `BinaryField`. The tower's basis is the products of powers of its variables, with the
lowest variable running fastest. An element's *coordinates* are its coefficients in that basis.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from itertools import count
from math import prod
from typing import Any, NamedTuple

import flint

from .binary_field import BinaryField
from .moduli import default_modulus
from .odd_field import OddField, centred, to_text
from .odd_moduli import default_odd_modulus

_SPARSE_TERMS, _SMALL_COEFFICIENT, _SMALL_PRIME = 3, 2**16, 2**15
_MOST_ROOT_WORK = 2**27  # a few seconds of finding roots

Polynomial = tuple[int, ...]
"""The modulus of a level without its leading 1, lowest first. Each coefficient is the number whose
base-p digits are its coordinates over the levels below."""

LinearForm = tuple[tuple[int, int], ...]
"""The sum of c times coordinate j of an element, over the pairs (c, j)."""


class MatrixEntry(NamedTuple):
    """One term of a product: a coordinate of one factor, times a form of the other."""

    place: int
    form: LinearForm


def digits(number: int, base: int, length: int) -> list[int]:
    found = []
    for _ in range(length):
        number, digit = divmod(number, base)
        found.append(digit)
    return found


def from_digits(values: Sequence[Any], base: int) -> int:
    number = 0
    for digit in reversed(values):
        number = number * base + int(digit) % base
    return number


def _matrix(p: int, rows: Iterable[Sequence[Any]]) -> Any:
    entries = [[int(entry) % p for entry in row] for row in rows]
    if p < 2**63:
        return flint.nmod_mat(entries, p)
    return flint.fmpz_mod_mat(entries, flint.fmpz_mod_ctx(p))


@dataclass(frozen=True)
class TowerBasis:
    """`basis` has the flat element for each coordinate, and `degrees` the degree of each level.

    Level i is the subfield that the first degrees[0] ... degrees[i] elements of the basis span.
    """

    characteristic: int
    modulus: tuple[int, ...]  # of the flat field, lowest coefficient first
    basis: tuple[int, ...] = (1,)
    degrees: tuple[int, ...] = ()

    @property
    def degree(self) -> int:
        return len(self.basis)

    @cached_property
    def field(self) -> BinaryField | OddField:
        if self.characteristic == 2:
            return BinaryField(from_digits(self.modulus, 2))
        return OddField(self.characteristic, self.modulus)

    @property
    def name(self) -> str:
        return OddField(self.characteristic, self.modulus).name

    @property
    def is_flat(self) -> bool:
        """Tells whether the coordinates are the coefficients of the flat field."""
        return self.basis == self.flat.basis

    @cached_property
    def flat(self) -> TowerBasis:
        """The same field as a single level, with the powers of x as its basis."""
        p, n = self.characteristic, self.degree
        return TowerBasis(p, self.modulus, tuple(p**i for i in range(n)), (n,))

    @cached_property
    def variables(self) -> list[int]:
        return [self.basis[prod(self.degrees[:level])] for level in range(len(self.degrees))]

    # The change of basis.

    def _digits(self, number: int) -> list[int]:
        return digits(number, self.characteristic, self.degree)

    @cached_property
    def _to_flat(self) -> Any:
        return _matrix(self.characteristic, map(self._digits, self.basis))

    @cached_property
    def _from_flat(self) -> Any:
        return self._to_flat.inv()

    def _times(self, number: int, matrix: Any) -> int:
        row = _matrix(self.characteristic, [self._digits(number)])
        return from_digits((row * matrix).entries(), self.characteristic)

    def element(self, number: int) -> int:
        """Returns the flat element whose coordinates are the base-p digits of a number."""
        return self._times(number, self._to_flat)

    def number(self, element: int) -> int:
        """Undoes `element`."""
        return self._times(element, self._from_flat)

    @cached_property
    def numbers_of_powers(self) -> tuple[int, ...]:
        """Holds number(x^i) for each i below the degree."""
        return tuple(from_digits(row, self.characteristic) for row in self._from_flat.tolist())

    def coordinates(self, element: int) -> list[int]:
        """Returns those of least magnitude."""
        return [centred(c, self.characteristic) for c in self._digits(self.number(element))]

    def multiples(self, element: int, length: int) -> list[list[int]]:
        """Returns the coordinates of an element times each of the first elements of the basis."""
        return [self.coordinates(self.field.mul(element, e)) for e in self.basis[:length]]

    @cached_property
    def _products(self) -> list[list[list[int]]]:
        return [self.multiples(element, self.degree) for element in self.basis]

    def product_terms(self, squares: bool) -> list[list[MatrixEntry]]:
        """Lists the terms of each coordinate of a b. A square has each pair of coordinates once."""
        rows: list[list[MatrixEntry]] = [[] for _ in self.basis]
        for i, multiples in enumerate(self._products):
            for row, factors in zip(rows, zip(*multiples, strict=True), strict=True):
                form = [(c, j) for j, c in enumerate(factors) if c]
                if squares:
                    form = [(c if j == i else 2 * c, j) for c, j in form if j >= i]
                if form:
                    row.append(MatrixEntry(i, tuple(form)))
        return rows

    # Building a tower.

    @cached_property
    def context(self) -> Any:
        """The flat field in FLINT."""
        modulus = flint.fmpz_mod_poly_ctx(self.characteristic)(list(self.modulus))
        return flint.fq_default_ctx(modulus=modulus, check_prime=False, check_modulus=False)

    @cached_property
    def polynomials(self) -> Any:
        """The polynomials over it."""
        return flint.fq_default_poly_ctx(self.context)

    def to_flint(self, element: int) -> Any:
        return self.context(self._digits(element))

    def from_flint(self, element: Any) -> int:
        return from_digits(element.to_list(), self.characteristic)

    def polynomial(self, lower: Polynomial) -> Any:
        """Returns the modulus of a next level, as a polynomial in FLINT."""
        coefficients = [self.to_flint(c and self.element(c)) for c in lower]
        return self.polynomials([*coefficients, self.context(1)])

    def extended(self, lower: Polynomial) -> TowerBasis:
        """Adds a level by an irreducible modulus in y. The new x is the first y + c that will do.

        The multiples of p stand for the c in turn, so c is 0, x, 2x and so on.
        """
        p, m, d, divisor = self.characteristic, self.degree, len(lower), self.polynomial(lower)
        ring = divisor.context()

        def vector(f: Any) -> list[Any]:
            return [c for i in range(d) for c in f[i].to_list()]

        for shift in count(0, p):
            generator, powers = ring([self.to_flint(shift), self.context(1)]), [ring([1])]
            while len(powers) <= m * d:
                powers.append(powers[-1] * generator % divisor)
            if (matrix := _matrix(p, map(vector, powers[:-1]))).rank() == m * d:
                break
        inverse = matrix.inv()
        top = (_matrix(p, [vector(powers[-1])]) * inverse).entries()
        rows = inverse.tolist()
        blocks = (self._to_flat * _matrix(p, rows[at : at + m]) for at in range(0, m * d, m))
        basis = tuple(from_digits(row, p) for block in blocks for row in block.tolist())
        return TowerBasis(p, (*(-int(c) % p for c in top), 1), basis, (*self.degrees, d))

    def inside(self, modulus: tuple[int, ...], moduli: Sequence[Polynomial]) -> TowerBasis:
        """Finds the same tower in another flat field. Each variable is the least root there."""
        p = self.characteristic
        flat = TowerBasis(p, modulus, self.basis)
        basis, ring = [flat.context(1)], flat.polynomials
        for lower in moduli:
            terms = (zip(digits(c, p, len(basis)), basis, strict=True) for c in lower)
            values = [sum((e * c for c, e in each if c), flat.context(0)) for each in terms]
            roots = ring([*values, flat.context(1)]).roots()
            root = min((root for root, _ in roots), key=flat.from_flint)
            basis = [e * power for power in (root**i for i in range(len(lower))) for e in basis]
        return TowerBasis(p, modulus, tuple(map(flat.from_flint, basis)), self.degrees)


@dataclass(frozen=True)
class FieldTower:
    """A tower as a spec gives it: the variable and the modulus of each level."""

    names: tuple[str, ...]
    moduli: tuple[Polynomial, ...]
    levels: TowerBasis

    @property
    def degrees_text(self) -> str:
        return ", ".join(map(str, self.levels.degrees))

    def without_top(self) -> TowerBasis:
        """Returns the levels below the top one, in the flat field that they would have alone."""
        prime_field, moduli = TowerBasis(self.levels.characteristic, (0, 1)), self.moduli[:-1]
        return with_fast_modulus(reduce(TowerBasis.extended, moduli, prime_field), moduli)

    def flat_text(self) -> str:
        """Says which flat field the tower equals, and where its variables lie there."""
        levels, p = self.levels, self.levels.characteristic

        def text(coefficients: Sequence[int]) -> str:
            return to_text([centred(c, p) if p > 2 else c for c in coefficients])

        pairs = zip(self.names, levels.variables, strict=True)
        places = "; ".join(f"{name} is {text(digits(v, p, levels.degree))}" for name, v in pairs)
        return f"The tower equals the flat field modulo {text(levels.modulus)}, where {places}."

    def _monomial(self, index: int) -> str:
        powers = []
        for name, degree in zip(self.names, self.levels.degrees, strict=True):
            index, exponent = divmod(index, degree)
            if exponent:
                powers.append(name if exponent == 1 else f"{name}^{exponent}")
        return "*".join(powers)

    def texts(self) -> list[str]:
        """Writes each modulus out, such as `u^2 - i - 2`."""
        p, texts, below = self.levels.characteristic, [], 1
        for name, lower in zip(self.names, self.moduli, strict=True):
            text, every = f"{name}^{len(lower)}", [c for x in lower for c in digits(x, p, below)]
            for index, c in reversed(list(enumerate(every))):
                if c := centred(c, p) if p > 2 else c:
                    term = to_text([0, abs(c)] if index else [abs(c)])
                    text += f" {'+' if c > 0 else '-'} {term.replace('x', self._monomial(index))}"
            texts.append(text)
            below *= len(lower)
        return texts


@lru_cache(maxsize=16)
def with_fast_modulus(levels: TowerBasis, moduli: tuple[Polynomial, ...]) -> TowerBasis:
    """Moves a tower into the field of the default modulus, unless its own is as good.

    A flat field has no part in an encoding, but it decides between square roots. So this rule
    never changes.
    """
    p, n = levels.characteristic, levels.degree
    terms = [abs(centred(c, p)) for c in levels.modulus if c]
    is_sparse = len(terms) <= _SPARSE_TERMS and max(terms) < _SMALL_COEFFICIENT and p > _SMALL_PRIME
    work = n * n * p.bit_length() * max(p.bit_length(), 32) * max(levels.degrees)
    if len(moduli) == 1 or is_sparse or work > _MOST_ROOT_WORK:
        return levels
    default = digits(default_modulus(n), 2, n + 1) if p == 2 else default_odd_modulus(p, n)
    return levels.inside(tuple(default), moduli)


@lru_cache(maxsize=16)
def own_levels(field: OddField) -> TowerBasis:
    """Returns the tower inside a field whose modulus is g(x^t): a root of g, then roots of that."""
    p, step = field.characteristic, field.degree // field.inner.degree
    degrees = [field.inner.degree] if field.inner.degree > 1 else []
    exponents = list(range(0, field.degree, step))
    for prime, times in sorted(flint.fmpz(step).factor(), reverse=True):
        for factor in [int(prime)] * times:
            step //= factor
            exponents = [e + i * step for i in range(factor) for e in exponents]
            degrees.append(factor)
    return TowerBasis(p, field.modulus, tuple(p**e for e in exponents), tuple(degrees))
