"""Records what a run computes from what, and cuts out the operations between given values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from ....contracts import WordProduct
from ....ir import V128, Node
from ..executor import Domain, Executor, Piece, UnprovedError, View, operate


class _Gathering(NamedTuple):
    parts: tuple[tuple[int, int], ...]  # the first byte and the length of each piece
    size: int


@dataclass(eq=False, slots=True)
class Recorded:
    """A value that `rule` makes from `args`. One without a rule came from outside."""

    serial: int
    rule: Node | _Gathering | None
    args: Sequence[Any] = ()


class Recorder:
    """In this domain, a value is just the record of how it was made."""

    def __init__(self) -> None:
        self._serials = count()

    def source(self) -> Recorded:
        return Recorded(next(self._serials), None)

    def apply(self, node: Node, args: list[Any]) -> Recorded:
        return Recorded(next(self._serials), Node(0, node.op, node.type, imm=node.imm), args)

    def gather(self, pieces: Sequence[Piece], size: int) -> Recorded:
        rule = _Gathering(tuple((at, length) for _, at, length in pieces), size)
        return Recorded(next(self._serials), rule, [value for value, _, _ in pieces])

    def call(self, executor: Executor, name: str, args: Sequence[Any]) -> bool:
        """Records a proved product of words as the one operation that it stands for."""
        takes_words = len(args) == 3 and not isinstance(args[1], View)
        if not (takes_words and isinstance(executor.program.lemma(name), WordProduct)):
            return False
        wide = [operate(self, Node(0, "resize", V128), [word]) for word in args[1:]]
        executor.store(args[0], 16, operate(self, Node(0, "clmul", V128, imm=(0, 0)), wide), 16)
        return True


class _Earlier(NamedTuple):
    number: int  # among a slice's given values and then its results


class Slice(NamedTuple):
    """The operations that make some values from given ones. Equal slices compute the same."""

    operations: tuple[tuple[Node | _Gathering, tuple[Any, ...]], ...]
    results: tuple[Any, ...]

    @staticmethod
    def between(given: Sequence[Any], results: Sequence[Any]) -> "Slice":
        numbers = {value: i for i, value in enumerate(given) if isinstance(value, Recorded)}
        needed, waiting = set[Recorded](), list(results)
        while waiting:
            value = waiting.pop()
            if isinstance(value, Recorded) and value not in numbers and value not in needed:
                needed.add(value)
                waiting += value.args
        operations = []
        for value in sorted(needed, key=lambda value: value.serial):
            if value.rule is None:
                raise UnprovedError("a step reads more than its operands")
            operations.append((value.rule, _numbered(value.args, numbers)))
            numbers[value] = len(given) + len(operations) - 1
        return Slice(tuple(operations), _numbered(results, numbers))

    def replayed(self, domain: Domain, given: Sequence[Any]) -> list[Any]:
        """Returns the results in another domain, from the given values in that."""
        values = list(given)

        def found(args: Sequence[Any]) -> list[Any]:
            return [values[arg.number] if isinstance(arg, _Earlier) else arg for arg in args]

        for rule, args in self.operations:
            if isinstance(rule, Node):
                values.append(operate(domain, rule, found(args)))
            else:
                parts = zip(found(args), rule.parts, strict=True)
                values.append(domain.gather([(value, *part) for value, part in parts], rule.size))
        return found(self.results)


def _numbered(args: Sequence[Any], numbers: Mapping[Recorded, int]) -> tuple[Any, ...]:
    return tuple(_Earlier(numbers[arg]) if isinstance(arg, Recorded) else arg for arg in args)
