"""Addition chains. A step (i, j) makes the term i + j from two earlier terms, starting from 1."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

Step = tuple[int, int]
_T = TypeVar("_T")


def cheapest_chain(goal: int, price: Callable[[int], float]) -> tuple[float, tuple[Step, ...]]:
    """Returns the total price and the steps from 1 to `goal`, where a step costs price(j).

    The search covers doubling, adding one unit, and every way to factor the goal.
    """

    @cache
    def best(multiple: int, unit: int) -> tuple[float, tuple[Step, ...]]:
        """Returns the same from `unit` to multiple * unit."""
        if multiple == 1:
            return 0.0, ()
        options = []
        if multiple % 2 or multiple == 2:
            cost, steps = best(multiple - 1, unit)
            options.append((cost + price(unit), (*steps, ((multiple - 1) * unit, unit))))
        for factor in range(2, multiple // 2 + 1):
            if multiple % factor == 0:
                first, second = best(factor, unit), best(multiple // factor, unit * factor)
                options.append((first[0] + second[0], first[1] + second[1]))
        return min(options)

    return best(goal, 1)


def binary_chain(goal: int) -> tuple[Step, ...]:
    """Returns steps from the lowest bit up. Each j is a power of two, and two terms are live."""
    steps = []
    for bit in (1 << i for i in range(goal.bit_length())):
        if bit > 1:
            steps.append((bit // 2, bit // 2))
        if goal & bit and goal % bit:
            steps.append((goal % bit, bit))
    return tuple(steps)


def follow_chain(
    chain: Sequence[Step], a: _T, frobenius: Callable[[_T, int], _T], mul: Callable[[_T, _T], _T]
) -> _T:
    """Returns the product of the first n conjugates of a, given a chain for n.

    This is Itoh and Tsujii's method. frobenius(x, j) is x under the j-th power of the map.
    """
    terms = {1: a}
    for i, j in chain:
        terms[i + j] = mul(frobenius(terms[i], j), terms[j])
    return terms[max(terms)]


def power(a: _T, exponent: int, mul: Callable[[_T, _T], _T]) -> _T:
    """Returns a^exponent by squaring and multiplying, for a public exponent of at least 1."""
    result = a
    for bit in f"{exponent:b}"[1:]:
        result = mul(result, result)
        if bit == "1":
            result = mul(result, a)
    return result
