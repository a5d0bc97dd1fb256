"""What straight code for a large prime shares: a bound on every number, and lazy reductions.

Between steps a number need not be below p. It is reduced only as far as its next product needs,
and fully only when it is stored. The bounds also tell which carries cannot happen.
"""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from math import isqrt
from typing import NamedTuple

from ...algebra.formula import Step
from ...algebra.integers import ceil_div
from ...fields.large_prime.reduction import PseudoMersenne, WordReduction
from ...ir import Builder, Value
from .inline import InlineCode
from .planning import Abilities

_SPARE_BITS = 3  # that a folded number may have above those of p, if its limbs have room


class BoundedNumber(NamedTuple):
    """A natural number of at most `bound`, in at least as many limbs as p has."""

    limbs: Sequence[Value]
    bound: int


def bounded_abilities(how: WordReduction) -> Abilities:
    """A fold takes a whole limb off at once, and Montgomery's form a bit for each subtraction."""
    folds = isinstance(how, PseudoMersenne)
    return Abilities(small_factor=2**31 - 1 if folds else 2 << how.count, long_sums=True)


class BoundedCode(InlineCode):
    """A factor of a product must be below `capacity`."""

    def __init__(self, k: Builder, how: WordReduction, capacity: int) -> None:
        super().__init__(k)
        self.how, self.p, self.capacity = how, how.prime, capacity
        self._bounds = defaultdict[int, int](lambda: self.p - 1)  # by step; an input is below p
        # The greatest bound that a step may leave. In Montgomery's form, the product of two such
        # numbers comes out below 2p.
        folds = isinstance(how, PseudoMersenne)
        self.limit = min(
            capacity - 1, self.p << _SPARE_BITS if folds else isqrt(how.radix * self.p)
        )

    @abstractmethod
    def constant(self, stored: int) -> BoundedNumber: ...

    @abstractmethod
    def sum(self, terms: Sequence[tuple[int, BoundedNumber]]) -> BoundedNumber: ...

    @abstractmethod
    def products(self, pairs: Sequence[tuple[int, int]]) -> BoundedNumber:
        """Returns the sum of the products of these steps, over the radix modulo p."""

    @abstractmethod
    def folded(self, x: BoundedNumber, limit: int) -> BoundedNumber:
        """Folds by 2^bits = small, if p allows, until a number is within the limit or below 2p."""

    @abstractmethod
    def less_if_it_fits(self, x: BoundedNumber, times: int, bound: int) -> BoundedNumber:
        """Subtracts that multiple of p, unless the number is smaller. That leaves `bound`."""

    def record_number(self, step: Step, x: BoundedNumber) -> int:
        self._bounds[len(self.steps)] = x.bound
        return self.record(step, x.limbs)

    def number(self, step: int) -> BoundedNumber:
        return BoundedNumber(self.operand(step), self._bounds[step])

    def within(self, step: int, limit: int) -> int:
        """Reduces a step's number as far as that, by further steps that each give its element."""
        while self._bounds[step] > limit:
            x = self.number(step)
            if (less := self.folded(x, limit)) is x:
                times = ceil_div(x.bound // self.p, 2)
                bound = max(times * self.p - 1, x.bound - times * self.p)
                less = self.less_if_it_fits(x, times, bound)
            step = self.record_number(Step("sum", (step,), (1,)), less)
        return step

    def compute(self, step: Step) -> int:
        if step.op == "constant":
            return self.record_number(
                step, self.constant(step.numbers[0] * self.how.radix % self.p)
            )
        if step.op == "sum":
            x = self.sum([(factor, self.number(operand)) for factor, operand in step.terms])
        else:
            x = self.products(step.pairs)
        return self.within(self.record_number(step, self.folded(x, self.limit)), self.limit)
