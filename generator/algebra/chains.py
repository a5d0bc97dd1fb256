"""Addition chains whose steps have unequal prices, as in Itoh and Tsujii's inversion.

A step (i, j) makes i + j from the latest term i and an earlier term j, and its price depends on j.
The search covers doubling, adding one unit, and every way to factor the goal.
"""

from collections.abc import Callable
from functools import cache
from typing import TypeVar

Step = tuple[int, int]
_T = TypeVar("_T")


def cheapest_chain(goal: int, price: Callable[[int], float]) -> tuple[float, tuple[Step, ...]]:
    """The total price and the steps from 1 to `goal`."""

    @cache
    def best(multiple: int, unit: int) -> tuple[float, tuple[Step, ...]]:
        """From `unit` to multiple * unit."""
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


def power(a: _T, exponent: int, mul: Callable[[_T, _T], _T]) -> _T:
    """By the binary chain, for a public exponent of at least 1."""
    result = a
    for bit in f"{exponent:b}"[1:]:
        result = mul(result, result)
        if bit == "1":
            result = mul(result, a)
    return result
