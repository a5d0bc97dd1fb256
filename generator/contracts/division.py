"""The contracts of inversion and of the Legendre symbol by division steps."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from ..algebra.odd_field import OddField


@dataclass(frozen=True)
class DivisionPlan:
    """This is how division steps work on a number of `size` bytes. `verify` checks it.

    Each of the `rounds` has `runs` runs of `run_steps` steps, on the low `window` bits of f and g.
    With a `factor` they find factor / a, and without one the Legendre symbol.

    The work space starts with the WORDS. Limb j of f, g and the cofactors d and e, if there are
    any, are the next words after j `limb_size` more bytes. Only the top limbs are signed.

    | Word | Holds |
    |---|---|
    | counter | -1/2 - delta |
    | half_f, g | (f - 1) / 2 and g, if both f and g are cut to a signed number of `window` bits |
    | u, v, q, r | the round's matrix, by rows, times 2^LIMB_BITS |
    | rises, halvings | XORs over the steps, of x & ~y and of y, where a step takes x to y |
    | last_f | the last y. Both x and y are the complement of (f - 1) / 2, for the run's own f |
    | top_of_f | a word with the sign of f before the round |
    | flips | 1 if the symbol has changed its sign, else 0 |
    """

    LIMB_BITS: ClassVar = 30
    WORDS: ClassVar = (
        *("counter", "half_f", "g", "u", "v", "q", "r"),
        *("rises", "halvings", "last_f", "top_of_f", "flips"),
    )

    size: int
    run_steps: int
    runs: int
    rounds: int
    window: int
    limbs: int
    factor: int

    @property
    def round_steps(self) -> int:
        return self.runs * self.run_steps

    @property
    def lanes(self) -> int:
        return 4 if self.factor else 2

    @property
    def limb_size(self) -> int:
        return 8 * self.lanes

    @property
    def limbs_offset(self) -> int:
        return 8 * len(self.WORDS)

    @property
    def work_size(self) -> int:
        return self.limbs_offset + self.limbs * self.limb_size


DivisionPartName = Literal["start", "steps", "apply", "tally", "finish"]


@dataclass(frozen=True)
class DivisionPart:
    """The kernel (work) is one part of the plan. "start" also takes a, and "finish" takes r."""

    part: DivisionPartName
    field: OddField
    plan: DivisionPlan

    @property
    def sentence(self) -> str:
        return {
            "start": "The state before the first division step, with f = p and g = a.",
            "steps": f"The matrix of the next {self.plan.round_steps} division steps.",
            "apply": "Multiplies the long numbers by the matrix of a round of division steps.",
            "tally": "Notes whether a round of division steps has changed the Jacobi symbol.",
            "finish": "r = the inverse that the division steps have found, fully reduced.",
        }[self.part]


@dataclass(frozen=True)
class NumberInverse:
    """The kernel (r, a) gives the plan's factor over a, on numbers below the characteristic."""

    field: OddField
    plan: DivisionPlan

    @property
    def sentence(self) -> str:
        dividend = "1" if self.plan.factor == 1 else "the square of the radix"
        return f"r = {dividend} / a modulo p, or 0 if a is 0, for numbers below p."


@dataclass(frozen=True)
class LegendreSymbol:
    """The kernel (a) takes a number below the characteristic."""

    field: OddField
    plan: DivisionPlan

    @property
    def sentence(self) -> str:
        return "1 if a is a square modulo p, else 0, for a number below p."
