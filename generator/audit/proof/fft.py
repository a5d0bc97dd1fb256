"""States that an additive FFT gives a polynomial's value at every element."""

from collections.abc import Sequence
from typing import NamedTuple

from ...algebra.integers import round_up
from ...contracts import BlockFFT, ElementFFT
from ...targets import TARGETS
from .bases import tower_basis
from .bit_cases import BitCase, bit_claim
from .claims import Case, Claim, Subject
from .executor import Region, WrongError
from .gf2 import span
from .polynomials import Bits, as_number
from .powers import SLOT, evaluation_rows
from .sliced import BlockLayout

_FEWEST_VALUES = 128


class FftArrays(NamedTuple):
    """Describes what the driver of a field's FFT passes. A tiny field repeats each value."""

    element_bits: int
    repeats: int
    value_bytes: int
    term_bytes: int  # at most, with the zeros that pad them

    @staticmethod
    def of(degree: int, length: int) -> "FftArrays":
        repeats = max(1, _FEWEST_VALUES >> degree)
        terms = round_up(length, max(target.widest.bits for target in TARGETS.values()))
        size = next(size for size in (1, 2, 4) if degree <= 8 * size)
        return FftArrays(8 * size, repeats, (repeats << degree) * size, terms * size)

    def bits_of(self, elements: Sequence[Bits]) -> Bits:
        return [bit for one in elements for bit in one + [0] * (self.element_bits - len(one))]


def points_of(subject: Subject, degree: int) -> list[int]:
    """Lists the elements in the order of their encodings."""
    tower = tower_basis(subject)
    return span(tower.elements) if tower else list(range(1 << degree))


def _polynomial(case: BitCase, modulus: int, length: int) -> tuple[list[Bits], list[Bits]]:
    """Returns unknown coefficients, and the polynomial's value at each element."""
    planes, bits = evaluation_rows(modulus, length), case.unknowns(SLOT * length)
    terms = [bits[at : at + len(planes)] for at in range(0, len(bits), SLOT)]
    values = zip(*planes, strict=True)
    if case.sample is None:
        shift = bits[0].bit_length() - 1
        return terms, [[row << shift for row in rows] for rows in values]
    given = as_number(bits)
    return terms, [[(row & given).bit_count() & 1 for row in rows] for rows in values]


def element_fft_claim(subject: Subject, contract: ElementFFT) -> Claim:
    subject.require("fft_coefficients", contract.length)
    modulus, length = contract.field.modulus, contract.length
    arrays = FftArrays.of(modulus.bit_length() - 1, length)

    def make(case: BitCase) -> Case:
        values = Region("values", arrays.value_bytes)
        terms, expected = _polynomial(case, modulus, length)
        given = case.holding("terms", arrays.bits_of(terms), arrays.term_bytes)
        ordered = (expected[point] for point in points_of(subject, contract.field.degree))
        repeated = arrays.bits_of([value for value in ordered for _ in range(arrays.repeats)])
        work = Region("work", subject.sizes[2] or 0)
        return Case(case, [values, given, work], lambda _: case.expect(values, repeated))

    return bit_claim(subject, "the polynomial's value at every element", make, reach="kernel")


def block_fft_claim(subject: Subject, contract: BlockFFT) -> Claim:
    """The contract gives the orders of coefficients and values, which must leave none out."""
    modulus, length = contract.field.modulus, contract.length
    blocks = BlockLayout(modulus, contract.lanes)

    def make(case: BitCase) -> Case:
        values = Region("values", subject.sizes[0] or 0)
        terms, expected = _polynomial(case, modulus, length)
        indices = span([1 << digit for digit in contract.coefficient_digits])
        points = span(contract.basis)
        if len(set(points)) < len(expected) or not set(indices) >= set(range(length)):
            raise WrongError("its contract leaves out some points or coefficients")
        ordered = [terms[i] if i < length else [0] * blocks.degree for i in indices]
        given = case.holding("coefficients", blocks.bits(ordered), subject.sizes[1])
        wanted = blocks.bits([expected[point] for point in points])
        return Case(case, [values, given], lambda _: case.expect(values, wanted))

    statement = f"the value at every element of a polynomial of {length} coefficients"
    return bit_claim(subject, statement, make, reach="kernel")
