"""Proves the kernels of `combine`, for any number of columns, any length and any places.

A *factor* is whatever linear function of an element the generator's own kernel computes. Nothing is
lost by taking that on trust: the kernels for the rows are proved to multiply by its element.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from typing import Any

from ...contracts import BlockCombination, CombinationFactors
from .bases import tower_basis
from .binary_layout import conversions
from .bit_cases import BitCase
from .claims import Claim, ContractError, Sample, Subject
from .executor import Executor, Program, Region, UnprovedError, View
from .gf2 import BitMatrix, remainder
from .polynomials import Bits, add, has_unknown
from .trips import LoopNest, Symbolic, Window, symbols

_OFFSET_BYTES = 8


@lru_cache(maxsize=8)
def _factor_map(reference: Program, name: str, degree: int) -> tuple[int, ...]:
    """Returns, for each bit of a factor, the bits of the element that it is the sum of."""
    case, factor = BitCase(None), Region("factors", 8 * degree * degree)
    given = case.unknowns(degree)
    Executor(reference, case).run(name, [View(factor), View(case.holding("a", given)), 1])
    factor.size = len(factor.cells) - factor.cells.count(None)
    bits, every = case.content(factor), sum(given)
    if any(bit & every != bit for bit in bits):
        raise UnprovedError(f"{name} is not found to be linear")
    return tuple(bit // given[0] for bit in bits)


def factors_claim(subject: Subject, contract: CombinationFactors) -> Claim:
    name, degree = subject.model.name, contract.field.degree
    rows = _factor_map(subject.reference, name, degree)
    if len(rows) != 8 * contract.size:
        raise ContractError("its factors have another size")

    def prove(program: Program, sample: Sample) -> None:
        case, (_, i, count, *_) = BitCase(sample), symbols()
        element, factor = case.unknowns(degree), Region("factors", len(rows) // 8)
        factors, a = Region("factors", 0), Region("a", 0)
        windows = {
            (factors, i * factor.size): Window(factor, 1),
            (a, i * (degree // 8)): Window(case.holding("a", element)),
        }
        LoopNest(program, case, [count], windows).run_nest(name, [factors, a, count])
        case.expect(factor, BitMatrix(rows)(element))

    return Claim("the factor of each element, for any count", prove, "kernel", rows)


class _Sums(LoopNest):
    """A variable of the loop over the columns starts as 0, and each trip adds a term to it.

    The sum of the other trips is fresh unknowns, with which no product is kept. So if a result is
    right but for those unknowns, it is linear in the sums, and right for every trip's term.
    """

    domain: BitCase
    earlier = 0  # the unknowns of all sums

    def before_trip(self, first: Any, bits: int) -> Any:
        if first != 0 or self._depth == 0:
            return None
        unknowns = self.domain.atoms.fresh(bits, factors=False)
        self.earlier |= sum(unknowns)
        return unknowns

    def after_trips(self, before: Any, after: Any, bits: int) -> Any:
        if before is None:
            return None
        term = add(self.domain.bits(after, bits), before)
        is_own = not has_unknown(term) and not any(bit & (self.earlier | 1) for bit in term)
        return after if is_own else None


def _offsets(name: str, offsets: Sequence[Symbolic]) -> Region:
    memory = Region(name, len(offsets) * _OFFSET_BYTES)
    for i, offset in enumerate(offsets):
        memory.write(i * _OFFSET_BYTES, _OFFSET_BYTES, offset, _OFFSET_BYTES)
    return memory


def _joined(elements: Iterable[Bits]) -> Bits:
    return [bit for element in elements for bit in element]


class _Operands:
    """These are some columns of a matrix, and one group of each of their blocks."""

    def __init__(
        self, subject: Subject, contract: BlockCombination, sample: Sample, count: int
    ) -> None:
        self.case = case = BitCase(sample)
        self._modulus, degree = contract.field.modulus, contract.field.degree
        _, self._encoded = conversions(degree, tower_basis(subject))
        elements = range(0, 8 * contract.group, degree)
        self._columns = [
            [case.unknowns(degree) for _ in range(contract.rows)] for _ in range(count)
        ]
        self._blocks = [[case.unknowns(degree) for _ in elements] for _ in range(count)]
        prepare = BitMatrix(_factor_map(subject.reference, contract.preparation, degree))
        entries = (entry for column in self._columns for entry in column)
        self.factors = case.holding("factors", _joined(map(prepare, entries)))
        self.blocks = [_joined(map(self._encoded, block)) for block in self._blocks]

    def results(self) -> Iterator[Bits]:
        for row in zip(*self._columns, strict=True):
            places = zip(*self._blocks, strict=True)
            sums = (reduce(add, map(self.case.atoms.convolution, row, xs)) for xs in places)
            yield _joined(self._encoded(remainder(total, self._modulus)) for total in sums)


def _prove(program: Program, name: str, contract: BlockCombination, given: _Operands) -> None:
    case, size, together = given.case, contract.group, contract.together
    _, group, trip, groups, trips, *others = symbols()
    sources, places = others[:together], others[together : together + contract.rows]
    read = [case.holding("in", block) for block in given.blocks]
    results = [Region("out", size) for _ in range(contract.rows)]
    memory, outs, ins, factors = (Region(x, 0) for x in ("memory", "outs", "ins", "factors"))
    windows = {
        (outs, group * 0): Window(_offsets("outs", places)),
        (ins, trip * together * _OFFSET_BYTES): Window(_offsets("ins", sources)),
        (factors, trip * given.factors.size): Window(given.factors),
    }
    for depth, offsets, regions in ((2, sources, read), (1, places, results)):
        for offset, region in zip(offsets, regions, strict=True):
            windows[memory, offset + group * size] = Window(region, depth)
    executor = _Sums(program, case, [groups, trips], windows)
    executor.run_nest(name, [memory, outs, ins, factors, trips * together, groups])
    if any(block.written for block in read):
        raise UnprovedError("it writes to a block that it reads")
    for result, expected in zip(results, given.results(), strict=True):
        found = [bit ^ (bit & executor.earlier) for bit in case.content(result)]
        case.compare(result.name, found, expected)


def _try(program: Program, name: str, contract: BlockCombination, given: _Operands) -> None:
    """Runs the kernel on known blocks of one group, which lie back to back."""
    columns, size = len(given.blocks), contract.group
    starts = range(0, (columns + contract.rows) * size, size)
    memory = given.case.holding("memory", _joined(given.blocks), starts.stop)
    arrays = memory, _offsets("outs", starts[columns:]), _offsets("ins", starts), given.factors
    Executor(program, given.case).run(name, [*map(View, arrays), columns, 1])
    given.case.expect(memory, _joined([*given.blocks, *given.results()]))


def combination_claim(subject: Subject, contract: BlockCombination) -> Claim:
    name, degree, together = subject.model.name, contract.field.degree, contract.together
    if degree not in (8, 16) or contract.group % (degree // 8):
        raise ContractError("its group is no whole elements")

    def prove(program: Program, sample: Sample) -> None:
        method, columns = (_prove, together) if sample is None else (_try, 2 * together)
        method(program, name, contract, _Operands(subject, contract, sample, columns))

    statement = "each row times the blocks, for any number of them and any length"
    given = _factor_map(subject.reference, contract.preparation, degree)
    return Claim(statement, prove, "kernel", given)
