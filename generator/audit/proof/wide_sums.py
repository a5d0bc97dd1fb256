"""Proves `mul_wide`, `add_wide` and `reduce` where a P_wide is no element, and so has no layout.

A P_wide stands for what `reduce` makes of it, which for a result of `mul_wide` must be the product.
Bounds are found that hold for that result, and that a sum keeps. Within them, `reduce` of a sum
must be the sum of what it makes of each term.
"""

from collections.abc import Hashable

from .array_claims import Elements, MakeElements
from .claims import Case, Claim, Sample, Subject, run_case
from .executor import Program, Region, UnprovedError
from .sums import State, Summation

_STATEMENTS = {
    "mul_wide": "what reduce takes to a * b",
    "reduce": "the element that an unreduced result stands for",
    "add_wide": "the unreduced sum a + b",
}
_ANY_NUMBER = 2**64  # of sums, so that no bound may grow with them


def has_kernel(program: Program, name: str) -> bool:
    try:
        program.kernel(name)
    except UnprovedError:
        return False
    return True


def has_wide_elements(subject: Subject) -> bool:
    """Tells whether a P_wide is an element. Then `mul_wide` is a call of `mul`."""
    return any(callee.name == "mul" for callee in subject.reference.kernel("mul_wide").callees)


class _WideCase:
    def __init__(self, subject: Subject, program: Program, domain: Elements) -> None:
        self.subject, self.program, self.domain = subject, program, domain
        self.factors, inputs = zip(*(domain.elements(x, 1) for x in "ab"), strict=True)
        room = getattr(subject.reference.kernel("mul_wide").params[0], "size", 0)
        self.product = self._result("mul_wide", room, *inputs)
        self.size = [*self.product.cells, None].index(None)  # a target may not use all the room
        if not self.size:
            raise UnprovedError("mul_wide is not found to write its result")

    def _result(self, name: str, size: int, *inputs: Region) -> Region:
        """Runs one of the three. The generator's stands in for another that the folder lacks."""
        r = Region("r", size)
        program = self.program if has_kernel(self.program, name) else self.subject.reference
        case = Case(self.domain, [r, *inputs], lambda _: None)
        run_case(program, name, lambda: case, retry=False)
        return r

    def _whole(self, memory: Region) -> State:
        return [memory.read(self.domain, 0, self.size, self.size)]

    def _reduced(self, state: State) -> Region:
        return self._result("reduce", self.domain.item_size(), Region("a", self.size, state[0]))

    def check_product(self) -> None:
        expected = self.domain.result("mul", *(factor for (factor,) in self.factors))
        self.domain.expect_elements(self._reduced(self._whole(self.product)), [expected])

    def check_sums(self) -> None:
        domain, size, others = self.domain, self.size, list[State]()

        def add(state: State) -> State:
            others.append(domain.invariant(Summation(state, [size], _ANY_NUMBER, list))[0])
            a, b = Region("a", size, state[0]), Region("b", size, others[-1][0])
            return self._whole(self._result("add_wide", size, a, b))

        start = self._whole(self.product)
        first, total = domain.invariant(Summation(start, [size], _ANY_NUMBER, add))
        terms = (domain.element_in(self._reduced(state)) for state in (first, others[-1]))
        domain.expect_elements(self._reduced(total), [domain.result("add", *terms)])


def wide_claim(subject: Subject, elements: MakeElements, field: Hashable) -> Claim:
    """Each of the three has the whole proof, since an edit to one may break it for the others."""

    name, given = subject.model.name, (field, subject.reference)

    def prove(program: Program, sample: Sample) -> None:
        program.kernel(name)  # nothing stands in for this one
        if (wide_claim, given) in program.shared_proofs:
            return
        case = _WideCase(subject, program, elements(sample, 1))
        case.check_product()
        if sample is None:
            if has_kernel(subject.reference, "add_wide"):
                case.check_sums()
            program.shared_proofs.add((wide_claim, given))

    return Claim(_STATEMENTS[name], prove, given=given, serves_callers=False)
