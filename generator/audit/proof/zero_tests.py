"""Shows that a kernel's result says whether some bits are all zero, and finds which bits.

The run is recorded. One of the last words is the *tested* one if the result follows from it alone:
one value if it is zero, and another whichever its lowest set bit is. That word is then taken apart
into the values that were ORed into it, and a claim says what those must be.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...ir import Kernel, Node
from .bits import BitDomain
from .claims import Case, run_case
from .elements import Bytes, ElementDomain, HeldField
from .executor import Domain, Piece, Program, Region, UnprovedError, operate
from .moves import ZERO, picks_of, stride_of
from .polynomials import Bits, Words

_MOST_STEPS = 16  # from the tested word to the result


@dataclass(eq=False)
class RecordedStep:
    """A step is an operation, or without a node a read of `pieces`. `value` is its inner value."""

    number: int
    node: Node | None
    args: Sequence[Any]
    size: int
    value: Any
    pieces: Sequence[Piece] = ()


def inner(value: Any) -> Any:
    return value.value if isinstance(value, RecordedStep) else value


class Recording:
    """This domain records the steps that another takes. What that cannot follow is unknown."""

    def __init__(self, domain: Domain) -> None:
        self.domain, self._count = domain, 0

    def prepared(self, kernel: Kernel) -> Kernel:
        return self.domain.prepared(kernel) if hasattr(self.domain, "prepared") else kernel

    def holding(self, memory: Region) -> Region:
        """Returns a copy of memory, whose content is a step like any other."""
        content = memory.read(self.domain, 0, memory.size, memory.size)
        step = self._step(RecordedStep(self._count, None, (), memory.size, content))
        return Region(memory.name, memory.size, step)

    def _step(self, step: RecordedStep) -> RecordedStep | int:
        self._count += 1
        return step.value if isinstance(step.value, int) else step

    def apply(self, node: Node, args: list[Any]) -> RecordedStep | int:
        try:
            value = self.domain.apply(node, list(map(inner, args)))
        except UnprovedError:
            value = None
        return self._step(RecordedStep(self._count, node, args, node.type.size, value))

    def gather(self, pieces: Sequence[Piece], size: int) -> RecordedStep | int:
        try:
            value = self.domain.gather([(inner(v), at, count) for v, at, count in pieces], size)
        except UnprovedError:
            value = None
        return self._step(
            RecordedStep(self._count, None, [v for v, _, _ in pieces], size, value, pieces)
        )


def _ancestors(values: Sequence[Any], since: int) -> list[RecordedStep]:
    """Lists the steps from that number on which these values need, in order."""
    found: set[RecordedStep] = set()
    waiting = list(values)
    while waiting:
        step = waiting.pop()
        if isinstance(step, RecordedStep) and step.number >= since and step not in found:
            found.add(step)
            waiting += step.args
    return sorted(found, key=lambda step: step.number)


class ZeroTest:
    """The lowest `width` bits of `word` are tested."""

    def __init__(self, word: RecordedStep, width: int) -> None:
        self.word, self.width = word, width

    def outcomes(self, values: Sequence[Any], is_zero: bool) -> Iterator[list[Any]]:
        """Yields the bits of these values, for each case of the tested word."""
        steps = _ancestors(values, self.word.number + 1)
        lows = [[0] * self.width] if is_zero else ([0] * i + [1] for i in range(self.width))
        for low in lows:
            yield self._replay(steps, low, values)

    def _replay(self, steps: Sequence[RecordedStep], low: Bits, values: Sequence[Any]) -> list[Any]:
        """Runs these steps on a word that starts with these bits. Earlier values are anything."""
        domain = BitDomain()
        known: dict[RecordedStep, Any] = {
            self.word: low + domain.atoms.fresh(8 * self.word.size - len(low))
        }

        def bits(value: Any) -> Any:
            if not isinstance(value, RecordedStep):
                return value if isinstance(value, int) else None
            if value not in known:
                known[value] = domain.atoms.fresh(8 * value.size, factors=False)
            return known[value]

        for step in steps:
            if step.node:
                found = operate(domain, step.node, list(map(bits, step.args)))
            else:
                pieces = [(bits(v), at, count) for v, at, count in step.pieces]
                found = domain.gather(pieces, step.size)
            known[step] = domain.atoms.expand(found) if isinstance(found, Words) else found
        return list(map(bits, values))

    def gives(self, result: Any, is_zero: bool, expected: int) -> bool:
        bits = BitDomain().bits
        wanted = bits(expected % 2**32, 32)
        return all(bits(found, 32) == wanted for (found,) in self.outcomes([result], is_zero))

    def clears(self, value: Any, size: int) -> bool:
        """Tells whether a value of so many bytes is zero whenever the word is not."""
        bits = BitDomain().bits
        return not any(any(bits(found, 8 * size)) for (found,) in self.outcomes([value], False))

    def sources(self) -> Iterator[tuple[Any, int]]:
        """Yields inner values and masks. The word is zero exactly if all those bits are."""
        waiting: list[tuple[Any, int]] = [(self.word, (1 << self.width) - 1)]
        masks: dict[RecordedStep, int] = {}
        while waiting:
            value, mask = waiting.pop()
            if isinstance(value, RecordedStep):
                mask &= ((1 << (8 * value.size)) - 1) & ~masks.get(value, 0)
                masks[value] = masks.get(value, 0) | mask
            if not mask or (isinstance(value, int) and not value & mask):
                continue
            parts = _parts(value, mask) if isinstance(value, RecordedStep) else None
            if parts is None:
                yield inner(value), mask
            else:
                waiting += parts


def _parts(step: RecordedStep, mask: int) -> list[tuple[Any, int]] | None:
    """Returns the bits of its operands that are ORed into these bits of a step, if it is such."""
    node, args = step.node, step.args
    if not args:
        return None
    if node is None:
        parts = []
        for value, at, count in step.pieces:
            parts.append((value, (mask & ((1 << (8 * count)) - 1)) << (8 * at)))
            mask >>= 8 * count
        return parts
    if node.op == "or":
        return [(arg, mask) for arg in args]
    if node.op == "and" and any(isinstance(arg, int) for arg in args):
        value, kept = sorted(args, key=lambda arg: isinstance(arg, int))
        return [(value, mask & kept)]
    picks = picks_of(node, args)
    if picks is None:
        return None
    stride = stride_of(node)
    places = {pick for i, pick in enumerate(picks) if (mask >> i) & 1 and pick != ZERO}
    every = sum(1 << place for place in places)
    return [(arg, (every >> (i * stride)) & ((1 << stride) - 1)) for i, arg in enumerate(args)]


def zero_test(result: Any, if_zero: int, otherwise: int) -> ZeroTest:
    """Returns the test from which a kernel's result comes."""
    for step in reversed(_ancestors([result], 0)[-_MOST_STEPS:]):
        for width in sorted({64, 8 * step.size}):
            test = ZeroTest(step, width)
            if test.gives(result, True, if_zero) and test.gives(result, False, otherwise):
                return test
    raise UnprovedError("its result is not found to be a test for zero")


def prove_equal_bytes(program: Program, name: str, field: HeldField) -> None:
    """Proves `equal` for a layout in which each element has only one form."""
    domain = ElementDomain(field, 2)
    inputs = [domain.holding(x, [value]) for x, value in zip("ab", domain.unknowns, strict=True)]

    def check(result: Any) -> None:
        compared = 0
        for value, mask in zero_test(result, 1, 0).sources():
            runs = value.runs if isinstance(value, Bytes) else ()
            if len(runs) != 2 or len({run[1:] for run in runs}) != 1:
                raise UnprovedError("it tests more than the differences of bytes")
            _, shift, start, stop = next(iter(runs))
            own = (mask >> (8 * start)) & ((1 << (8 * (stop - start))) - 1)
            compared |= own << (8 * (start + shift))
        if compared != (1 << (8 * field.layout.used)) - 1:
            raise UnprovedError("it does not compare every byte")

    run_case(program, name, lambda: Case(Recording(domain), inputs, check))
