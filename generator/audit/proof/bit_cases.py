"""Builds claims whose cases run on polynomials over GF(2), with their inputs and checks."""

import random
from collections.abc import Callable, Sequence
from typing import Any

from ...algebra.integers import ceil_div
from .bits import BitDomain, Value
from .claims import Case, Claim, Sample, Subject, run_case, run_counts
from .executor import Program, Region, UnprovedError, WrongError
from .polynomials import UNKNOWN, Bits, has_unknown


class BitCase(BitDomain):
    """Makes a case's inputs and checks its results. Sample 0 is all ones, for the most carries."""

    def __init__(self, sample: Sample) -> None:
        super().__init__()
        self.sample, self._random = sample, random.Random(sample)

    def unknowns(self, count: int, words: bool = False) -> Bits:
        if self.sample is not None:
            return [self._random.getrandbits(1) if self.sample else 1 for _ in range(count)]
        return self.atoms.fresh_words(count) if words else self.atoms.fresh(count)

    def holding(self, name: str, bits: Bits, size: int | None = None) -> Region:
        size = ceil_div(len(bits), 8) if size is None else size
        return Region(name, size, self.compact(self.bits(bits, 8 * size)) if size else 0)

    def content(self, memory: Region) -> Bits:
        memory.require_written()
        size = memory.size
        return self.bits(memory.read(self, 0, size, size), 8 * size) if size else []

    def expect(self, memory: Region, expected: Bits) -> None:
        self.compare(memory.name, self.content(memory), self.bits(expected, 8 * memory.size))

    def expect_result(self, result: Value, expected: int) -> None:
        self.compare("the result", self.bits(result, 32), self.bits(expected % 2**32, 32))

    def compare(self, name: str, found: Sequence[int], expected: Sequence[int]) -> None:
        assert not has_unknown(expected)
        if found == expected:
            return
        for place, (bit, wanted) in enumerate(zip(found, expected, strict=True)):
            if bit != wanted and bit is not UNKNOWN and self.atoms.are_independent:
                raise WrongError(f"bit {place} of {name} is wrong")
        raise UnprovedError(f"{name} is not found to be linear or bilinear")


def bit_claim(
    subject: Subject, statement: str, *cases: Callable[[BitCase], Case], **fields: Any
) -> Claim:
    """Returns the claim that all these cases hold. `fields` are the claim's other fields."""

    def prove(program: Program, sample: Sample) -> None:
        def run(make: Callable[[BitCase], Case]) -> None:
            run_case(program, subject.model.name, lambda: make(BitCase(sample)))

        for make in cases:
            run(make)

    return Claim(statement, prove, **fields)


def counted_claim(
    subject: Subject, statement: str, make: Callable[[BitCase, int], Case], **fields: Any
) -> Claim:
    """Returns the claim that a case holds for every count."""

    def prove(program: Program, sample: Sample) -> None:
        run_counts(program, subject.model.name, lambda n: make(BitCase(sample), n), sample)

    return Claim(f"{statement}, for any count", prove, **fields)
