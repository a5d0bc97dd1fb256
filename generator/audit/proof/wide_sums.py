"""Proves `add_wide` where a P_wide is no element, and so has no layout to go by.

Bounds are found that hold for a result of `mul_wide`, and that a sum keeps. Within them, `reduce`
of a sum must be the sum of what it makes of each term.
"""

from typing import Any

from .array_claims import Elements
from .claims import Case, run_case
from .executor import Executor, Program, Region, View
from .sums import State, Summation

_ANY_NUMBER = 2**64  # of sums, so that no bound may grow with them


def prove_wide_sum(program: Program, name: str, domain: Elements, room: int) -> None:
    """A P_wide has `room` bytes, of which a target may use only the first."""

    def result(kernel: str, length: int, *inputs: Region) -> Region:
        r = Region("r", length)
        Executor(program, domain).run(kernel, list(map(View, (r, *inputs))))
        return r

    product = result("mul_wide", room, *(domain.elements(x, 1)[1] for x in "ab"))
    size = [*product.cells, None].index(None)

    def reduced(state: State) -> Region:
        return result("reduce", domain.item_size(), Region("a", size, state[0]))

    def whole(memory: Region) -> list[Any]:
        return [memory.read(domain, 0, size, size)]

    others: list[State] = []

    def add(state: State) -> State:
        others.append(domain.invariant(Summation(state, [size], _ANY_NUMBER, list))[0])
        r, a, b = Region("r", size), Region("a", size, state[0]), Region("b", size, others[-1][0])
        run_case(program, name, lambda: Case(domain, [r, a, b], lambda _: None), retry=False)
        return whole(r)

    first, total = domain.invariant(Summation(whole(product), [size], _ANY_NUMBER, add))
    terms = (domain.element_in(reduced(state)) for state in (first, others[-1]))
    domain.expect_elements(reduced(total), [domain.result("add", *terms)])
