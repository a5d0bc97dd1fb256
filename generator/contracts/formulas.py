"""The contracts of a user's formula, and of its steps."""

from dataclasses import dataclass
from typing import Literal

from ..algebra.binary_field import BinaryField
from ..algebra.formula import Plan
from ..algebra.odd_field import OddField

# An array of P_elem, one P_elem for every lane, or the values of a `HeldForm` back to back.
MemoryLayout = Literal["plain", "repeated", "saved"]


@dataclass(frozen=True)
class HeldForm:
    """This is how `width` elements lie in the `size` bytes of some values.

    Byte i is byte sources[i] of an array of P_elem, or zero for -1. With `limb_bits`, word
    j `width` + i is instead limb j of a number that equals, modulo p, the one in element i.
    """

    width: int
    size: int
    sources: tuple[int, ...] = ()
    limb_bits: int = 0


@dataclass(frozen=True)
class FormulaFunction:
    """The kernel computes the spec's formula of this name.

    For "one" it takes (out, in). For "many" it takes (out, in, count), and for "blocks" too, but
    then leaves out the last count % `width` instances. The other fields only guide the proof:
    in straight code, the values that are marked i hold step i of `plan`.
    """

    field: BinaryField | OddField
    name: str
    extent: Literal["one", "blocks", "many"]
    plan: Plan | None = None
    held: HeldForm | None = None
    is_straight: bool = False

    @property
    def width(self) -> int:
        """The instances that run side by side."""
        return self.held.width if self.held else 1

    @property
    def sentence(self) -> str:
        is_partial = self.extent == "blocks" and self.width > 1
        blocks = f"each whole block of {self.width} among " if is_partial else ""
        instances = "" if self.extent == "one" else f" for {blocks}`count` instances"
        return f"out = the formula {self.name} of in{instances}, in {self.field}."


@dataclass(frozen=True)
class FormulaStep:
    """The kernel (r, a, ...) is straight code that gives r as `plan` says, in each lane."""

    field: BinaryField | OddField
    plan: Plan
    held: HeldForm
    read: MemoryLayout
    written: MemoryLayout

    @property
    def sentence(self) -> str:
        step = next((step for step in self.plan.steps if step.operands), None)
        if step is None:
            rule = f"a, moved from the {self.read} layout to the {self.written} one"
        elif step.op == "products":
            rule = " + ".join(f"{'abcd'[a]} * {'abcd'[b]}" for a, b in step.pairs)
        else:
            signed = " ".join(f"{'-' if c < 0 else '+'} {'abcd'[a]}" for c, a in step.terms)
            rule = signed.removeprefix("+ ")
        lanes = f" in each of {self.held.width} lanes" if self.held.width > 1 else ""
        return f"r = {rule}{lanes}, in {self.field}."
