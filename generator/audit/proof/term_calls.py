"""In this domain, memory is lists of whole elements, which only calls may touch.

Each call is replaced by its proved contract, on terms. It suits a kernel that consists of loops and
calls, and passes too many elements for them to be followed byte by byte.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

from ... import contracts
from ...ir import Buffer, Contract, Kernel, Node
from ...ir.operations import evaluate
from .elements import HeldField
from .executor import Executor, Piece, Region, UnprovedError, View, WrongError
from .terms import Decision, ElementTerm, Terms, Word


class ElementSpan(NamedTuple):
    """These are `length` elements from a place on."""

    view: View
    length: int


def public(value: object) -> int:
    if not isinstance(value, int):
        raise UnprovedError("it passes a number that is not known")
    return value


class TermCalls:
    def __init__(self, terms: Terms, field: HeldField, stride: int) -> None:
        self.terms, self.field, self.stride = terms, field, stride
        self._held: dict[Region, list[Any]] = {}

    # Memory.

    def holding(self, name: str, room: int, values: Sequence[ElementTerm] = ()) -> View:
        view = View(Region(name, room * self.stride))
        self.write(view, values)
        return view

    def _places(self, view: View, count: int) -> tuple[list[Any], slice]:
        memory, (first, rest) = view.memory, divmod(public(view.start) % 2**64, self.stride)
        if count and (first + count) * self.stride > memory.size:
            raise WrongError(f"it goes outside {memory.name}")
        if rest or memory.written or memory.table is not None:
            raise UnprovedError(f"it does not treat {memory.name} as whole elements")
        if memory not in self._held:
            self._held[memory] = [None] * (memory.size // self.stride)
        return self._held[memory], slice(first, first + count)

    def _table_entry(self, view: View, size: int) -> int:
        data = (view.memory.table or b"")[public(view.start) % 2**64 :][:size]
        if len(data) < size:
            raise UnprovedError(f"it reads bytes of {view.memory.name} that are no constants")
        return int.from_bytes(data, "little")

    def read(self, view: View, count: int = 1) -> list[ElementTerm]:
        if view.memory.table is not None and count == 1:
            layout = self.field.layout
            if layout.constant(self._table_entry(view, layout.size)) == 0:
                return [self.terms.zero]
        held, places = self._places(view, count)
        if not all(found := held[places]):
            raise UnprovedError(f"it reads a place in {view.memory.name} that holds no element")
        return found

    def write(self, view: View, values: Sequence[ElementTerm | None]) -> None:
        held, places = self._places(view, len(values))
        held[places] = values

    def require_apart(self, name: str, spans: Sequence[ElementSpan]) -> None:
        for (a, a_length), (b, b_length) in combinations(spans, 2):
            distance = (public(b.start) % 2**64 - public(a.start) % 2**64) // self.stride
            if a.memory is b.memory and a_length and b_length and -b_length < distance < a_length:
                raise UnprovedError(f"the arguments of {name} overlap")

    # Words.

    def gather(self, pieces: Sequence[Piece], size: int) -> None:
        return None

    def apply(self, node: Node, args: list[Any]) -> Word | None:
        try:
            return self.word(lambda *numbers: evaluate(node, list(numbers)), *args)
        except ValueError:  # the IR leaves a case open
            return None

    def word(self, rule: Any, *words: object) -> Word:
        known = [word for word in words if isinstance(word, int | Decision)]
        if len(known) < len(words):
            raise UnprovedError("it computes with the bits of an element")
        return self.terms.word(rule, *known)

    # Calls.

    def call(self, executor: Executor, name: str, args: Sequence[Any]) -> bool:
        self.call_value(executor, name, args)
        return True

    def call_value(self, executor: Executor, name: str, args: Sequence[Any]) -> Word | None:
        return self.by_contract(executor.program.lemma(name), executor.program.kernel(name), args)

    def by_contract(
        self, contract: Contract | None, kernel: Kernel, args: Sequence[Any]
    ) -> Word | None:
        """Does what a proved contract says, and returns the result if that is known."""
        if not isinstance(contract, contracts.FieldOperation):
            raise UnprovedError(f"it calls {kernel.name}, which has no contract about elements")
        operation, terms = contract.operation, self.terms
        if operation == "equal":
            return terms.is_zero(self.read(args[0])[0] - self.read(args[1])[0])
        if operation == "from_uint":
            self.write(args[0], [terms.combination((public(args[1]), terms.one))])
            return None
        if operation == "from_bytes":
            encoding = self._table_entry(args[1], self.field.encoded_size)
            self.write(args[0], [terms.decoded(encoding)])
            return None
        count = public(args[-1]) if operation.endswith(("_many", "scale_add", "dot")) else 1
        views = [arg for arg in args if isinstance(arg, View)]
        lengths = [count] * len(views)
        if operation in ("dot", "scale_add"):
            lengths[operation == "scale_add"] = 1
        result, *sources = map(ElementSpan, views, lengths)
        own, *others = (param for param in kernel.params if isinstance(param, Buffer))
        for source, param in zip(sources, others, strict=True):
            if source != result or param.group != own.group:
                self.require_apart(kernel.name, [result, source])
        inputs = [self.read(*source) for source in sources]
        self.write(result.view, self._results(operation, result, inputs, args[-1]))
        return None

    def _results(
        self, operation: str, result: ElementSpan, inputs: list[list[ElementTerm]], last: object
    ) -> list[ElementTerm]:
        terms, xs, ys = self.terms, inputs[0], inputs[-1]
        match operation:
            case "add" | "add_many":
                return list(map(ElementTerm.__add__, xs, ys))
            case "sub" | "sub_many":
                return list(map(ElementTerm.__sub__, xs, ys))
            case "mul" | "mul_many" | "sqr":
                return list(map(terms.product, xs, ys))
            case "neg":
                return [-xs[0]]
            case "inv":
                return [terms.inverse(xs[0])]
            case "select":
                return [terms.choose(self.word(lambda bit: bit % 2**32 != 0, last), *ys, *xs)]
            case "dot":
                return [terms.combination(*((1, x * y) for x, y in zip(xs, ys, strict=True)))]
            case "scale_add":
                return [r + xs[0] * y for r, y in zip(self.read(*result), ys, strict=True)]
        raise UnprovedError(f"it calls {operation}, which is not followed on terms")
