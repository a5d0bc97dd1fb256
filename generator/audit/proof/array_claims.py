"""States what the functions on arrays compute, once for every domain that can hold elements."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

from ...contracts import FieldOperationName
from .claims import Case, Claim, Sample, Subject, run_case, run_counts
from .executor import Program, Region, UnprovedError, WrongError
from .stages import stages_of
from .statements import STATEMENTS
from .sums import SumDomain, prove_sum


class Elements(SumDomain, Protocol):
    """This is a domain in which arrays hold elements, or with `encoded` their encodings."""

    def item_size(self, encoded: bool = False) -> int:
        """Returns the bytes from one item of an array to the next."""

    def elements(self, name: str, count: int, encoded: bool = False) -> tuple[list[Any], Region]:
        """Returns unknown inputs, and the array that holds them."""

    def result(self, operation: FieldOperationName, *inputs: Any) -> Any:
        """Returns what add, sub, mul or a conversion makes of these, or from_uint of a zero."""

    def element_in(self, memory: Region) -> Any:
        """Returns the first element of an array."""

    def expect_elements(self, memory: Region, values: Sequence[Any], encoded: bool = False) -> None:
        """Checks that an array holds these values, each in its valid form."""


# Gives a new domain for a sample, and for the most items that an array will have.
MakeElements = Callable[[Sample, int], Elements]


def termwise(operation: FieldOperationName, domain: Elements, count: int) -> Case:
    """Makes the case in which item i of the result is that operation on item i of each input."""
    reads, writes = operation == "from_bytes", operation == "to_bytes"
    inputs = [domain.elements(name, count, reads) for name in ("a" if reads or writes else "ab")]
    r = Region("r", count * domain.item_size(writes))

    def check(_: object) -> None:
        items = zip(*(values for values, _ in inputs), strict=True)
        domain.expect_elements(r, [domain.result(operation, *item) for item in items], writes)

    arrays = {r: domain.item_size(writes)} | {a: domain.item_size(reads) for _, a in inputs}
    return Case(domain, [*arrays, count], check, arrays)


def _scaled_sums(domain: Elements, count: int) -> Case:
    (olds, r), ((factor,), c) = domain.elements("r", count), domain.elements("c", 1)
    xs, a = domain.elements("a", count)

    def check(_: object) -> None:
        terms = (domain.result("mul", factor, x) for x in xs)
        domain.expect_elements(r, list(map(partial(domain.result, "add"), olds, terms)))

    return Case(domain, [r, c, a, count], check, dict.fromkeys((r, a), domain.item_size()))


_CASES: dict[str, Callable[[Elements, int], Case]] = {
    "add_many": partial(termwise, "add"),
    "sub_many": partial(termwise, "sub"),
    "mul_many": partial(termwise, "mul"),
    "to_bytes_many": partial(termwise, "to_bytes"),
    "scale_add": _scaled_sums,
}
ON_ARRAYS = frozenset({*_CASES, "dot"})
_DOT_COUNTS = 6, 1, 11  # of the samples; the first has a group of four and a rest


class _Products:
    """These are the arrays of `dot`, in one domain."""

    def __init__(self, domain: Elements, count: int) -> None:
        self.domain, self.count = domain, count
        (self.xs, self.a), (self.ys, self.b) = (domain.elements(name, count) for name in "ab")
        self._terms: list[Any] = []

    def case(self, _: int = 0) -> tuple[Case, Region]:
        r, size = Region("r", self.domain.item_size()), self.domain.item_size()
        args, arrays = [r, self.a, self.b, self.count], dict.fromkeys((self.a, self.b), size)
        return Case(self.domain, args, lambda _: None, arrays), r

    def expect_gain(self, before: Region | None, after: Region, count: int) -> None:
        domain, known = self.domain, len(self._terms)
        self._terms += map(
            partial(domain.result, "mul"), self.xs[known:count], self.ys[known:count]
        )
        total = domain.element_in(before) if before else domain.result("from_uint")
        for term in self._terms[:count]:
            total = domain.result("add", total, term)
        domain.expect_elements(after, [total])


def _prove_dot(program: Program, name: str, make: MakeElements, sample: Sample) -> None:
    def run_fixed(count: int) -> None:
        products = _Products(make(sample, count), count)
        case, r = products.case()
        run_case(program, name, lambda: case, retry=False)
        products.expect_gain(None, r, count)

    if sample is not None:
        run_fixed(_DOT_COUNTS[sample % len(_DOT_COUNTS)])
        return
    case, _ = _Products(make(None, 1), 1).case()
    for stages in stages_of(program, name, case.args[:-1], case.arrays):
        most = max(stage.group for stage in stages)
        products = _Products(make(None, most), most)
        try:
            prove_sum(program, name, stages, products.case, products.expect_gain)
        except WrongError:
            for count in sorted({2 * most + 1, *(stage.group for stage in stages)}):
                run_fixed(count)
            raise UnprovedError("the induction over the count does not close") from None


def array_claim(
    subject: Subject, operation: str, make: MakeElements, given: Any, scale: int = 1
) -> Claim:
    """Returns the claim for an operation in ON_ARRAYS. A P_elem is `scale` items of the domain."""

    def prove(program: Program, sample: Sample) -> None:
        if make(None, 1).item_size() * scale != subject.stride:
            raise UnprovedError("the layout of its elements does not fill a P_elem")
        if operation == "dot":
            _prove_dot(program, subject.model.name, make, sample)
            return

        def case(count: int) -> Case:
            return _CASES[operation](make(sample, count), count)

        run_counts(program, subject.model.name, case, sample, scale)

    return Claim(STATEMENTS[operation], prove, given=(given, subject.stride))
