"""Reads the tables [formula.NAME]: named inputs and outputs, and the assignments between them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ..algebra import gf2x
from ..algebra.formula import Algebra, Formula, PlanBuilder, Step, value_of
from ..algebra.levels import TowerBasis
from ..errors import InputError
from .expression import NAME, ExpressionError, evaluate_in_field, in_ascii
from .files import MAX_SPEC_BYTES, read_text
from .messages import shorten, show, similar
from .names import prefix_problem, usable_like
from .table import SpecTable

MAX_FORMULAS = 64
MAX_NAMES = 1024  # inputs, and as many outputs
MAX_STEPS = 5000
MAX_OPERATIONS = 50_000  # in one formula, where a power counts for each bit of its exponent

_KEYS = ("inputs", "outputs", "steps")
_ASSIGNMENT = re.compile(rf"({NAME})\s*(?::?=(?!=)|←)(.*)")
_MISPLACED = ("family", "name", "characteristic", "order", "degree", "modulus", "tower")
_EXAMPLE = "t = a*b + c"


class _Line(NamedTuple):
    """An assignment, with the number of its line within `steps`."""

    number: int
    text: str


class _Steps:
    """Gives expressions their meaning as steps. What is constant is worked out at once."""

    def __init__(
        self,
        field: Algebra,
        inputs: Sequence[str],
        constants: Mapping[str, int],
        tower: TowerBasis | None,
    ) -> None:
        self.field, self.plan, self._operations = field, PlanBuilder(map(in_ascii, inputs)), 0
        self._tower = tower
        self.names = {name: self.plan.constant(value) for name, value in constants.items()}
        self.names.update({name: number for number, name in enumerate(inputs)})

    def _step(self, step: Step, operations: int = 1) -> int:
        self._operations += operations
        if self._operations > MAX_OPERATIONS:
            raise ExpressionError(
                f"the formula is past the limit of {MAX_OPERATIONS} operations here; split it"
            )
        operands = [self.plan.steps[number] for number in step.operands]
        if any(operand.op != "constant" for operand in operands):
            return self.plan.add(step)
        return self.plan.constant(value_of(self.field, step, [one.numbers[0] for one in operands]))

    def number(self, value: int) -> int:
        return self.plan.constant(value % self.field.characteristic)

    def bit_pattern(self, value: int) -> int:
        if self.field.characteristic != 2:
            return self.number(value)
        if not 0 <= value < self.field.order:
            raise ExpressionError(
                f"the bit mask {shorten(hex(value))} has degree {gf2x.degree(abs(value))}, and an "
                f"element has at most {self.field.degree - 1}; write a larger power of x with ^"
            )
        return self.plan.constant(self._tower.element(value) if self._tower else value)

    def variable(self, name: str) -> int:
        if name not in self.names:
            near = similar(name, self.names)
            guess = f"did you mean {show(near)}? If not, " if near else ""
            raise ExpressionError(
                f"unknown name {show(name)}; {guess}list it in inputs, or assign it on an earlier "
                "line"
            )
        return self.names[name]

    def add(self, a: int, b: int) -> int:
        return self._step(Step("sum", tuple(sorted((a, b))), (1, 1)))

    def negate(self, a: int) -> int:
        return self._step(Step("sum", (a,), (-1,)), operations=0)

    def multiply(self, a: int, b: int) -> int:
        return self.power(a, 2) if a == b else self._step(Step("products", tuple(sorted((a, b)))))

    def invert(self, a: int) -> int:
        return self._step(Step("inverse", (a,)))

    def power(self, a: int, exponent: int) -> int:
        if not exponent:
            return self.number(1)
        exponent = (exponent - 1) % (self.field.order - 1) + 1
        if exponent == 1:
            return a
        return self._step(Step("power", (a,), (exponent,)), exponent.bit_length() - 1)


class _Reader:
    def __init__(self, name: str, table: SpecTable) -> None:
        self.name, self.table = name, table

    def _error(self, key: str, message: str, lines: Sequence[_Line] = ()) -> InputError:
        """Makes the error about a key, or about the last of these lines of it."""
        place = _line_in_file(self.table.path, self.name, [key, *(line.text for line in lines)])
        if not lines:
            return self.table.error(key, f"line {place}: {message}" if place else message)
        within = f"line {lines[-1].number} of steps"
        where = f"line {place} ({within})" if place else within
        return self.table.error(key, f"{where}: {message}\n    {shorten(lines[-1].text)}")

    def _names(self, key: str) -> tuple[str, ...]:
        written = self.table.value(key, '["a", "b"]')
        names = written.replace(",", " ").split() if isinstance(written, str) else written
        if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
            raise self._error(key, f'give a list of names in quotes, like {key} = ["a", "b"].')
        if not 1 <= len(names) <= MAX_NAMES:
            raise self._error(key, f"it has {len(names)} names. Give from 1 to {MAX_NAMES}.")
        counts = Counter(name.strip() for name in names)
        for name, count in counts.items():
            if not re.fullmatch(NAME, name):
                fix = 'Use letters, digits and _, and start with a letter, as in "X1".'
                raise self._error(key, f"{show(name)} is not a name. {fix}")
            if count > 1:
                raise self._error(key, f"{show(name)} is listed twice. Keep one.")
        return tuple(counts)

    def _lines(self) -> Iterator[_Line]:
        written = self.table.value("steps", f'"""{_EXAMPLE}"""')
        parts = written if isinstance(written, list) else [written]
        if not all(isinstance(part, str) for part in parts):
            raise self._error(
                "steps", f'give text between """ and """, with lines like {_EXAMPLE}.'
            )
        for number, line in enumerate("\n".join(map(str, parts)).split("\n"), 1):
            for text in line.partition("#")[0].split(";"):
                if text.strip():
                    yield _Line(number, " ".join(text.split()))

    def read(
        self, field: Algebra, constants: Mapping[str, int], tower: TowerBasis | None
    ) -> Formula:
        self.table.allow_only(_KEYS, dict.fromkeys(_MISPLACED, "Move it above the first table."))
        inputs, outputs, lines = self._names("inputs"), self._names("outputs"), list(self._lines())
        if len(lines) > MAX_STEPS:
            message = (
                f"it has {len(lines)} steps, past the limit of {MAX_STEPS}. Split the formula."
            )
            raise self._error("steps", message, lines[: MAX_STEPS + 1])
        steps, assigned = _Steps(field, inputs, constants, tower), set(inputs)
        for i, line in enumerate(lines):
            steps.plan.label = shorten(in_ascii(line.text))
            try:
                if not (found := _ASSIGNMENT.fullmatch(line.text)):
                    raise ExpressionError(f"expected a name, = and an expression, like {_EXAMPLE}")
                steps.names[found[1]] = evaluate_in_field(found[2], steps)
            except ExpressionError as error:
                raise self._error("steps", f"{error}.", lines[: i + 1]) from None
            assigned.add(found[1])
        for name in outputs:
            if name not in assigned:
                near = similar(name, sorted(assigned))
                fix = f"Did you mean {show(near)}?" if near else f"Add a step {name} = ..."
                raise self._error("outputs", f"{show(name)} is never assigned. {fix}")
        plan = steps.plan.finish(steps.names[name] for name in outputs)
        return Formula(self.name, inputs, outputs, tuple(line.text for line in lines), plan)


def _line_in_file(path: Path, name: str, pieces: Sequence[str] = ()) -> int | None:
    """Finds the line of a formula's heading, or of the last of these pieces of text after it.

    The TOML reader tells no positions, so this searches the text.
    """
    lines = read_text(path, MAX_SPEC_BYTES).split("\n") if path.is_file() else []
    text = "\n".join(" ".join(line.partition("#")[0].split()) for line in lines)
    spelled = re.escape(name).replace("_", "[-_]")
    found = re.search(rf"(?i:formula)\W+{spelled}(?![\w-])", text)
    for piece in pieces:
        pattern = rf"(?<!\w){re.escape(piece)}(?!\w)"
        found = found and re.compile(pattern, re.I if piece in _KEYS else 0).search(
            text, found.end()
        )
    return text.count("\n", 0, found.start()) + 1 if found else None


class FormulaError(Exception):
    """Something is wrong with a formula's name, or with its step of this text."""

    def __init__(self, name: str, message: str, step: str = "") -> None:
        self.name, self.message, self.step = name, message, step


@contextmanager
def with_lines(origin: str | Path) -> Iterator[None]:
    """Turns a FormulaError into an InputError that names the file and the line."""
    try:
        yield
    except FormulaError as error:
        path, pieces = Path(origin), ["steps", error.step] if error.step else []
        place = _line_in_file(path, error.name, pieces) or _line_in_file(path, error.name)
        message = f"line {place}: {error.message}" if place else error.message
        raise SpecTable(path, {}).error(f"formula.{error.name}", message) from None


def read_formulas(
    table: SpecTable, field: Algebra, constants: Mapping[str, int], tower: TowerBasis | None
) -> tuple[Formula, ...]:
    """`constants` are the elements that the variables of the modulus stand for.

    With a `tower`, a bit mask is an encoding in its basis.
    """
    written = table.value("formula", "") if "formula" in table else {}
    if not (isinstance(written, dict) and all(isinstance(t, dict) for t in written.values())):
        raise table.error(
            "formula", "give each formula a table with its name, like [formula.double]."
        )
    if len(written) > MAX_FORMULAS:
        raise table.error("formula", f"there are {len(written)}. Give at most {MAX_FORMULAS}.")
    formulas = []
    for heading, entries in written.items():
        name = heading.strip().replace("-", "_")
        if problem := prefix_problem(name, is_whole=False):
            fix = f"Use a name such as [formula.{usable_like(name)}]."
            with with_lines(table.path):
                raise FormulaError(name, f"{problem}. {fix}")
        own = SpecTable(table.path, entries, f"formula.{name}.")
        formulas.append(_Reader(name, own).read(field, constants, tower))
    return tuple(formulas)


def formula_tables(formulas: Sequence[Formula]) -> dict[str, Any]:
    """Returns the table `formula` of a resolved spec."""
    return {
        formula.name: {
            "inputs": list(formula.inputs),
            "outputs": list(formula.outputs),
            "steps": "".join(f"{line}\n" for line in formula.lines),
        }
        for formula in formulas
    }
