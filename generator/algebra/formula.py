"""A user's formula as straight-line steps over a field: as it was written, or as it is computed."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from .binary_field import BinaryField
from .odd_field import OddField

Algebra = BinaryField | OddField


class Step(NamedTuple):
    """A step makes one element from those of the earlier steps that `operands` number.

    | op | The element is |
    |---|---|
    | input | the input with the step's own number |
    | constant | the one whose coefficients are the base-p digits of numbers[0] |
    | sum | the sum of numbers[i] times operand i |
    | products | the sum of the products of operands 0 and 1, 2 and 3, and so on |
    | power | its operand to the power numbers[0], which is positive |
    | inverse | 1 over its operand, or 0 for 0 |
    """

    op: Literal["input", "constant", "sum", "products", "power", "inverse"]
    operands: tuple[int, ...] = ()
    numbers: tuple[int, ...] = ()

    @property
    def terms(self) -> list[tuple[int, int]]:
        """The factors and operands of a sum."""
        return list(zip(self.numbers, self.operands, strict=True))

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The factors of each product."""
        return list(zip(self.operands[::2], self.operands[1::2], strict=True))


class Plan(NamedTuple):
    """The inputs are the first steps. `labels` has the assignment that each step is for."""

    steps: tuple[Step, ...]
    outputs: tuple[int, ...]
    labels: tuple[str, ...]

    @property
    def input_count(self) -> int:
        return sum(step.op == "input" for step in self.steps)

    def pruned(self) -> "Plan":
        """Returns the plan without the steps that no output needs."""
        needed = {*self.outputs, *range(self.input_count)}
        for number in reversed(range(len(self.steps))):
            if number in needed:
                needed.update(self.steps[number].operands)
        return self.in_order(sorted(needed))

    def in_order(self, numbers: Iterable[int]) -> "Plan":
        """Returns the plan of these steps, each of which must come after its operands."""
        new = {old: i for i, old in enumerate(numbers)}
        kept = (self.steps[old] for old in new)
        return Plan(
            tuple(step._replace(operands=tuple(new[a] for a in step.operands)) for step in kept),
            tuple(new[old] for old in self.outputs),
            tuple(self.labels[old] for old in new),
        )

    def last_uses(self) -> dict[int, int]:
        """Returns, for each step that is an operand, the last step that reads it."""
        return {a: number for number, step in enumerate(self.steps) for a in step.operands}

    def evaluate(self, field: Algebra, inputs: Sequence[int]) -> list[int]:
        values = list(inputs)
        for step in self.steps[len(inputs) :]:
            values.append(value_of(field, step, [values[a] for a in step.operands]))
        return [values[number] for number in self.outputs]


class Formula(NamedTuple):
    """`lines` are the assignments without their comments, and `plan` is what they say."""

    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    lines: tuple[str, ...]
    plan: Plan


class PlanBuilder:
    """Numbers steps as they come, and gives a step that came before its earlier number."""

    def __init__(self, inputs: Iterable[str]) -> None:
        self.labels = list(inputs)
        self.steps = [Step("input")] * len(self.labels)
        self.label = ""
        self.known: dict[Step, int] = {}

    def add(self, step: Step) -> int:
        if step not in self.known:
            self.known[step] = len(self.steps)
            self.steps.append(step)
            self.labels.append(self.label)
        return self.known[step]

    def constant(self, value: int) -> int:
        return self.add(Step("constant", (), (value,)))

    def finish(self, outputs: Iterable[int]) -> Plan:
        return Plan(tuple(self.steps), tuple(outputs), tuple(self.labels)).pruned()


def value_of(field: Algebra, step: Step, operands: Sequence[int]) -> int:
    """Returns the element that a step makes from these."""
    match step.op:
        case "constant":
            return step.numbers[0]
        case "power":
            return field.pow(operands[0], step.numbers[0])
        case "inverse":
            return field.inv(operands[0])
        case "sum":
            left, right = [factor % field.characteristic for factor in step.numbers], operands
        case _:
            left, right = list(operands[::2]), operands[1::2]
    total = 0
    for term in map(field.mul, left, right):
        total = field.add(total, term) if isinstance(field, OddField) else total ^ term
    return total
