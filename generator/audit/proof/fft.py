"""Claims about the additive FFT and its transpose, against a plain table of powers."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...algebra import bitmatrix
from .bit_cases import BitCase
from .claims import Case, Claim, Sample, Subject, run_case
from .machine import Memory, Program, UnprovedError, WrongError
from .polynomials import Bits
from .sliced import Blocks, blocks_of
from .tape import Place, Tape

_SLOT = 16  # bits for each coefficient, in a table and among the unknowns
_MOST_ENTRIES = 3 * 10**7  # points times coefficients times the degree
_ELEMENT = 64  # bits, in a field's own arrays
_FEWEST_VALUES = 128  # a smaller field repeats each of its values
_TERMS_ROUND = 256  # the driver pads the terms with zeros, by less than this

_Table = NDArray[np.uint32]


def _times(a: _Table, b: _Table | int, modulus: int) -> _Table:
    degree, product = modulus.bit_length() - 1, np.zeros_like(a)
    for i in reversed(range(degree)):
        product = product << 1 ^ (product >> degree - 1) * modulus ^ a * (b >> i & 1)
    return product


@lru_cache(maxsize=2)
def _powers(modulus: int, length: int) -> _Table:
    """Entry x, i is x^i."""
    degree = modulus.bit_length() - 1
    if degree > _SLOT or length * degree << degree > _MOST_ENTRIES:
        raise UnprovedError("the transform is too large")
    points = np.arange(1 << degree, dtype=np.uint32)
    columns = [np.ones_like(points)]
    while len(columns) < length:
        columns.append(_times(columns[-1], points, modulus))
    return np.stack(columns, axis=1)


def _rows(table: _Table) -> list[int]:
    return [int.from_bytes(row.tobytes(), "little") for row in table.astype("<u2")]


def _multiples(modulus: int, length: int) -> list[_Table]:
    """The powers times each element of the basis."""
    degree, tables = modulus.bit_length() - 1, [_powers(modulus, length)]
    while len(tables) < degree:
        tables.append(tables[-1] << 1 ^ (tables[-1] >> degree - 1) * modulus)
    return tables


@lru_cache(maxsize=1)
def _evaluation(modulus: int, length: int) -> list[list[int]]:
    """For each bit of a value and each point, the bits of coefficients whose sum it is."""
    tables = _multiples(modulus, length)
    return [
        _rows(np.bitwise_or.reduce([(table >> k & 1) << c for c, table in enumerate(tables)]))
        for k in range(len(tables))
    ]


@lru_cache(maxsize=1)
def _power_sums(modulus: int, length: int) -> list[list[int]]:
    """For each bit of a value and each point, the bits of the sums that it flips."""
    return [_rows(table) for table in _multiples(modulus, length)]


def _polynomial(case: BitCase, modulus: int, length: int) -> tuple[list[Bits], list[Bits]]:
    """Unknown coefficients, and the polynomial's value at each element."""
    planes, bits = _evaluation(modulus, length), case.unknowns(_SLOT * length)
    terms = [bits[at : at + len(planes)] for at in range(0, len(bits), _SLOT)]
    if bits[0] > 1:
        shift = bits[0].bit_length() - 1
        return terms, [[row << shift for row in rows] for rows in zip(*planes, strict=True)]
    given = sum(bit << i for i, bit in enumerate(bits))
    values = zip(*planes, strict=True)
    return terms, [[(row & given).bit_count() & 1 for row in rows] for rows in values]


def _names(degree: int, length: int) -> list[Bits]:
    return [[1 << _SLOT * i + k for k in range(degree)] for i in range(length)]


def _as_elements(elements: Sequence[Bits]) -> Bits:
    return [bit for element in elements for bit in element + [0] * (_ELEMENT - len(element))]


def _span(basis: Sequence[int]) -> list[int]:
    sums = [0]
    for element in basis:
        sums += [total ^ element for total in sums]
    return sums


def _expect_flips(
    found: dict[tuple[Place, ...], int], expected: dict[tuple[Place, ...], int]
) -> None:
    for key in found.keys() | expected.keys():
        if found.get(key, 0) != expected.get(key, 0):
            bits = " times ".join(f"bit {place} of {name}" for name, place in key)
            raise WrongError(f"{bits} has the wrong effect")


def _on_unknowns(name: str, statement: str, make: Any, reach: str, given: str = "") -> Claim:
    def prove(program: Program, sample: Sample) -> None:
        if sample is None:
            run_case(program, name, make)

    return Claim(statement, prove, reach, given)


def field_fft_claim(subject: Subject, modulus: int, length: int) -> Claim | None:
    """The two kernels behind `evaluate_all` and `power_sums`, as their driver calls them."""
    name, degree = subject.model.name, modulus.bit_length() - 1
    points, padded = 1 << degree, -(-length // _TERMS_ROUND) * _TERMS_ROUND * _ELEMENT // 8
    repeats = max(1, _FEWEST_VALUES // points)
    size = points * repeats * _ELEMENT // 8

    def evaluation(sample: Sample) -> Case:
        case, values = BitCase(sample), Memory("values", size)
        terms, expected = _polynomial(case, modulus, length)
        given = case.holding("terms", _as_elements(terms), padded)
        repeated = _as_elements([value for value in expected for _ in range(repeats)])
        work = Memory("work", subject.sizes[2] or 0)
        return Case(case, [values, given, work], lambda _: case.expect(values, repeated))

    def sums() -> Case:
        planes, tape, terms = _power_sums(modulus, length), Tape(), Memory("terms", padded)
        stride = repeats * _ELEMENT
        support = (points - 1).to_bytes(stride // 8, "little") * points
        values = tape.input("values", size, int.from_bytes(support, "little"))

        def check(_: Any) -> None:
            terms.size = length * _ELEMENT // 8
            padding = 1 << _SLOT * length  # the first name for bits that must be zero
            names = [
                own + [padding << i * _ELEMENT + k for k in range(degree, _ELEMENT)]
                for i, own in enumerate(_names(degree, length))
            ]
            expected: dict[tuple[Place, ...], int] = {
                (("values", x * stride + c),): flips
                for c, plane in enumerate(planes)
                for x, flips in enumerate(plane)
            }
            _expect_flips(tape.flips(terms, _as_elements(names)), expected)

        return Case(tape, [terms, values, Memory("work", subject.sizes[2] or 0)], check)

    def prove(program: Program, sample: Sample) -> None:
        run_case(program, name, lambda: evaluation(sample))

    if name == "evaluate_elements" and subject.takes("values", "terms", "work"):
        return Claim("the polynomial's value at every element", prove, "kernel")
    if name == "sum_elements" and subject.takes("terms", "values", "work"):
        return _on_unknowns(name, "terms[j] = the sum of values[i] * i^j", sums, "kernel")
    return None


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]


def scheme_fft_claim(subject: Subject, modulus: int) -> Claim | None:
    """The FFT on blocks, with its coefficients and values in the orders that its head gives."""
    blocks, name = blocks_of(subject, modulus), subject.model.name
    stated = re.search(
        r"a polynomial of (\d+) coefficients.* are digits \[([\d, ]+)\] of its index, and unused "
        r"places hold zero\. Digit p of a value's place stands for element p of \[([\d, ]+)\]",
        subject.head,
    )
    if not (blocks and stated and subject.takes("values", "coefficients")):
        return None
    if "transpose" in subject.head or "transpose" in name:
        return None
    length, digits, basis = int(stated[1]), _numbers(stated[2]), _numbers(stated[3])

    def make(blocks: Blocks, sample: Sample) -> Case:
        case, values = BitCase(sample), Memory("values", subject.sizes[0] or 0)
        terms, expected = _polynomial(case, modulus, length)
        indices, points = _span([1 << digit for digit in digits]), _span(basis)
        if len(set(points)) < len(expected) or not set(indices) >= set(range(length)):
            raise UnprovedError("its head leaves out some points or coefficients")
        ordered = [terms[i] if i < length else [0] * blocks.degree for i in indices]
        given = case.holding("coefficients", blocks.bits(ordered), subject.sizes[1])
        wanted = blocks.bits([expected[point] for point in points])
        return Case(case, [values, given], lambda _: case.expect(values, wanted))

    def prove(program: Program, sample: Sample) -> None:
        run_case(program, name, lambda: make(blocks, sample))

    statement = f"the value at every element of a polynomial of {length} coefficients"
    return Claim(statement, prove, "kernel")


def syndrome_claim(subject: Subject, modulus: int, length: int) -> Claim | None:
    """The weights may be in any one basis. Sum 0 shows which, since it takes each as it is."""
    blocks = blocks_of(subject, modulus)
    if not (
        blocks
        and subject.model.name == "syndrome"
        and subject.takes("sums", "bits", "weights", "work")
    ):
        return None
    degree, sizes = blocks.degree, [size or 0 for size in subject.sizes]

    def make() -> Case:
        planes, tape, sums = _power_sums(modulus, length), Tape(), Memory("sums", sizes[0])
        bits = tape.input("bits", sizes[1], (1 << 8 * sizes[1]) - 1)
        weights = tape.input("weights", sizes[2], (1 << 8 * sizes[2]) - 1)

        def key(place: int, c: int) -> tuple[Place, ...]:
            return ("bits", place), ("weights", blocks.place(place, c))

        def check(_: Any) -> None:
            found = tape.flips(sums, blocks.bits(_names(degree, length)))
            basis = [found.get(key(0, c), 0) % (1 << degree) for c in range(degree)]
            if len(set(_span(basis))) < 1 << degree:
                raise WrongError("some weights have no effect")
            points = _span([1 << i for i in reversed(range(degree))])
            expected = {
                key(place, c): _flipped_by(planes, element, point)
                for c, element in enumerate(basis)
                for place, point in enumerate(points)
            }
            _expect_flips(found, expected)

        return Case(tape, [sums, bits, weights, Memory("work", sizes[3], 0)], check)

    statement = f"sums[i] = the sum of bits[x] * weights[x] * x^i, for i < {length}"
    return _on_unknowns("syndrome", statement, make, "kernel")


def _flipped_by(planes: list[list[int]], element: int, point: int) -> int:
    total = 0
    for c in bitmatrix.ones(element):
        total ^= planes[c][point]
    return total
