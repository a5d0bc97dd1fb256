"""Proves that straight code does the steps of a plan, by cutting it at its marks."""

from collections.abc import Mapping, Sequence
from typing import Any

from ....algebra.formula import Algebra, Plan, Step, value_of
from ....contracts import HeldForm
from ....ir import Block
from ....passes import Compiled
from ..elements import HeldField
from ..executor import Program, Region, UnprovedError
from .slices import Recorder, Slice
from .steps import Place, prove_step


class _Keeping(Program):
    """Drops no value of one kernel, so that those with marks can be read after its run."""

    def __init__(self, program: Program, compiled: Compiled) -> None:
        own = compiled.kernel
        super().__init__(
            lambda name: own if name == own.name else program.kernel(name), lemma=program.lemma
        )

    def plan(self, block: Block, kept: Sequence[int | None]) -> Any:
        return [(statement, []) for statement in block]


class StraightRun:
    """One run of a kernel with marks. Run `program` on `domain`, from inputs that `fill` wrote."""

    def __init__(
        self,
        algebra: Algebra,
        field: HeldField,
        held: HeldForm,
        plan: Plan,
        program: Program,
        compiled: Compiled,
    ) -> None:
        self._setting, self._plan, self._compiled = (algebra, field, held), plan, compiled
        self.program, self.domain = _Keeping(program, compiled), Recorder()
        self._found: dict[int, tuple[Place, list[Any]]] = {}  # by the number of a step
        plain = field.layout.size + (held.width - 1) * field.stride
        self.sizes = {"plain": plain, "repeated": field.layout.size, "saved": held.size}
        self._greatest = field.p - 1
        self._constants: dict[int, int] = {}  # a run has no record of these, only their bits
        for number, step in enumerate(plan.steps):
            if step.op != "input" and all(operand in self._constants for operand in step.operands):
                operands = [self._constants[operand] for operand in step.operands]
                self._constants[number] = value_of(algebra, step, operands)

    def fill(self, memory: Region, at: int, layout: str) -> None:
        """Puts the next input there."""
        size, value = self.sizes[layout], self.domain.source()
        memory.write(at, size, value, size)
        self._found[len(self._found)] = Place(layout, (size,), self._greatest), [value]

    def _prove(self, number: int, place: Place, values: Sequence[Any]) -> int:
        step = self._plan.steps[number]
        if step.op in ("input", "constant"):
            step = Step("sum", (number,), (1,))
        if step.op not in ("sum", "products"):
            raise UnprovedError(f"straight code has no {step.op}")
        order = list(dict.fromkeys(step.operands))
        operands = [self._operand(operand) for operand in order]
        code = Slice.between([value for _, own in operands for value in own], values)
        step = step._replace(operands=tuple(map(order.index, step.operands)))
        try:
            return prove_step(*self._setting, code, step, tuple(at for at, _ in operands), place)
        except UnprovedError as error:
            label = self._plan.labels[number]
            raise UnprovedError(f"{error}, in the step {label}" if label else str(error)) from None

    def _operand(self, number: int) -> tuple[Place, list[Any]]:
        if number in self._constants:
            return Place("constant", number=self._constants[number]), []
        if number not in self._found:
            raise UnprovedError("an operand of a step has no mark")
        return self._found[number]

    def check_marks(self, values: Mapping[int, Any]) -> None:
        """Proves each marked step from earlier ones, given the values of the kernel's run."""
        if len(self._found) != self._plan.input_count:
            raise UnprovedError("its plan has other inputs")
        types = self._compiled.kernel.types()
        for number, marked in sorted((self._compiled.marks or {}).items()):
            place = Place("saved", tuple(types[value].size for value in marked))
            own = [values.get(value) for value in marked]
            self._found[number] = place._replace(number=self._prove(number, place, own)), own

    def check_output(self, j: int, memory: Region, at: int, layout: str) -> None:
        size = self.sizes[layout]
        value = memory.read(self.domain, at, size, size)
        if self._prove(self._plan.outputs[j], Place(layout, (size,)), [value]) > self._greatest:
            raise UnprovedError("a result is not found to be below p")
