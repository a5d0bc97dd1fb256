"""States the claims about the transposed FFT: a field's power sums, and a Goppa code's syndrome."""

from functools import reduce
from itertools import compress
from operator import xor
from typing import Any

from ...algebra.bitmatrix import ones
from ...contracts import GoppaSyndrome, PowerSums
from .bit_cases import BitCase, bit_claim
from .claims import Case, Claim, Subject
from .executor import Region, UnprovedError, WrongError
from .fft import FftArrays, points_of
from .gf2 import span
from .polynomials import Bits, as_number, has_unknown
from .powers import SLOT, power_sum_columns
from .sliced import BlockLayout
from .tape import Place, Tape

_Flips = dict[tuple[Place, ...], int]


def _names(degree: int, length: int) -> list[Bits]:
    """Gives each bit of each power sum a bit of its own, by which the tape reports it."""
    return [[1 << (SLOT * i + k) for k in range(degree)] for i in range(length)]


def _flipped(planes: list[list[int]], value: int, point: int) -> int:
    return reduce(xor, (planes[c][point] for c in ones(value)), 0)


def _sums(flipped: int, degree: int, length: int) -> list[Bits]:
    return [[(flipped >> (SLOT * i + k)) & 1 for k in range(degree)] for i in range(length)]


def _expect_flips(found: _Flips, expected: _Flips) -> None:
    wrong = [key for key in (*expected, *found) if found.get(key, 0) != expected.get(key, 0)]
    if wrong:
        bits = " times ".join(f"bit {place} of {name}" for name, place in wrong[0])
        raise WrongError(f"{bits} has the wrong effect")


def power_sums_claim(subject: Subject, contract: PowerSums) -> Claim:
    subject.require("fft_coefficients", contract.length)
    modulus, length = contract.field.modulus, contract.length
    degree = modulus.bit_length() - 1
    arrays, points = FftArrays.of(degree, length), 1 << degree
    stride = arrays.repeats * arrays.element_bits

    def make(case: BitCase) -> Case:
        order, tape = points_of(subject, degree), Tape()
        planes = [[plane[x] for x in order] for plane in power_sum_columns(modulus, length)]
        terms, work = Region("terms", arrays.term_bytes), Region("work", subject.sizes[2] or 0)

        def check_tape(_: Any) -> None:
            terms.size = length * arrays.element_bits // 8
            padding = 1 << (SLOT * length)  # the first name for bits that must be zero
            names = [
                own
                + [
                    padding << (i * arrays.element_bits + k)
                    for k in range(degree, arrays.element_bits)
                ]
                for i, own in enumerate(_names(degree, length))
            ]
            expected: _Flips = {
                (("values", x * stride + c),): flips
                for c, plane in enumerate(planes)
                for x, flips in enumerate(plane)
            }
            _expect_flips(tape.flips(terms, arrays.bits_of(names)), expected)

        def check_sample(_: Any) -> None:
            terms.size = length * arrays.element_bits // 8
            total = reduce(xor, (_flipped(planes, value, x) for x, value in enumerate(numbers)))
            case.expect(terms, arrays.bits_of(_sums(total, degree, length)))

        full = points - 1  # on the tape, these are the bits of a value that may be set
        numbers = [as_number(case.unknowns(degree)) if case.sample else full for _ in range(points)]
        data = b"".join(number.to_bytes(stride // 8, "little") for number in numbers)
        if case.sample is None:
            values = tape.input("values", len(data), int.from_bytes(data, "little"))
            return Case(tape, [terms, values, work], check_tape)
        return Case(case, [terms, Region("values", len(data), table=data), work], check_sample)

    return bit_claim(subject, "terms[j] = the sum of values[i] * i^j", make, reach="kernel")


def syndrome_claim(subject: Subject, contract: GoppaSyndrome) -> Claim:
    """The weights may be in any one basis. Sum 0 shows which, since it takes each as it is."""
    subject.require("t", contract.t)
    modulus, length = contract.field.modulus, 2 * contract.t
    blocks = BlockLayout(modulus, contract.lanes)
    degree, sizes = blocks.degree, [size or 0 for size in subject.sizes]

    def make(case: BitCase) -> Case:
        planes, tape = power_sum_columns(modulus, length), Tape()
        points = span([1 << i for i in reversed(range(degree))])
        sums, work = Region("sums", sizes[0]), Region("work", sizes[3], 0)

        def key(place: int, c: int) -> tuple[Place, ...]:
            return ("bits", place), ("weights", blocks.place(place, c))

        def check_tape(_: Any) -> None:
            found = tape.flips(sums, blocks.bits(_names(degree, length)))
            basis = [found.get(key(0, c), 0) % (1 << degree) for c in range(degree)]
            if len(set(span(basis))) < 1 << degree:
                raise WrongError("some weights have no effect")
            expected = {
                key(place, c): _flipped(planes, element, point)
                for c, element in enumerate(basis)
                for place, point in enumerate(points)
            }
            _expect_flips(found, expected)

        def check_sample(_: Any) -> None:
            found = case.content(sums)
            if has_unknown(found):
                raise UnprovedError("sums depends on memory that was never written")
            weight = as_number([found[blocks.place(0, k)] for k in range(degree)])
            chosen = compress(points, word)
            total = reduce(xor, (_flipped(planes, weight, point) for point in chosen))
            wanted = blocks.bits(_sums(total, degree, length))
            named = zip(found, blocks.bits(_names(degree, length)), strict=False)
            case.compare("sums", [bit if name else 0 for bit, name in named], wanted)

        if case.sample is None:
            bits = tape.input("bits", sizes[1], 256 ** sizes[1] - 1)
            weights = tape.input("weights", sizes[2], 256 ** sizes[2] - 1)
            return Case(tape, [sums, bits, weights, work], check_tape)
        word = case.unknowns(len(points))  # an odd number of bits, all with one weight
        word[0] ^= 1 - sum(word) % 2
        weights = case.holding("weights", blocks.bits([case.unknowns(degree)] * len(points)))
        return Case(case, [sums, case.holding("bits", word), weights, work], check_sample)

    statement = f"sums[i] = the sum of bits[x] * weights[x] * x^i, for i < {length}"
    return bit_claim(subject, statement, make, reach="kernel")
