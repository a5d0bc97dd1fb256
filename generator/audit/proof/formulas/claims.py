"""States what the kernels of a formula compute, and proves it from their code or their callees."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ....algebra.formula import Formula
from ....contracts import FormulaFunction, FormulaStep
from ....ir import Buffer
from ..claims import Claim, ContractError, Sample, Subject
from ..executor import Domain, Executor, Program, Region, UnprovedError, View, WrongError
from ..field_claims import held_field
from .calls import CallDomain, InstanceDomain, decoded
from .meanings import Meanings
from .rows import EachBlock, LastColumns
from .slices import Recorder
from .straight import StraightRun


def _run(executor: Executor, name: str, args: Sequence[Any]) -> dict[int, Any]:
    """Runs a kernel, and returns the values that are left in its own frame."""
    params, frames, block = executor.program.kernel(name).params, [], executor.block
    if [isinstance(p, Buffer) for p in params] != [isinstance(arg, View) for arg in args]:
        raise WrongError("it does not take the arguments of its contract")

    def remembering(plan: Any, values: dict[int, Any]) -> None:
        frames.append(values)
        block(plan, values)

    executor.block = remembering  # type: ignore[method-assign]
    executor.run(name, args)
    return frames[0]


def _straight(
    subject: Subject, contract: FormulaFunction | FormulaStep, program: Program
) -> StraightRun:
    if program.kernel(subject.model.name) is not subject.model or subject.compiled is None:
        raise UnprovedError("only the generator's own IR has the marks that the proof needs")
    assert contract.held and contract.plan
    field = held_field(subject, contract.field)
    return StraightRun(
        contract.field, field, contract.held, contract.plan, program, subject.compiled
    )


def formula_step_claim(subject: Subject, contract: FormulaStep) -> Claim:
    name = subject.model.name
    if any(name in (one.name, f"{one.name}_many") for one in subject.parameter("formulas")):
        raise ContractError(f"its contract is not that of {name}")

    def prove(program: Program, sample: Sample) -> None:
        if sample is not None:
            return
        run = _straight(subject, contract, program)
        result, *params = (p for p in subject.model.params if isinstance(p, Buffer))
        r, inputs = Region("r", result.size or 0), [Region(p.name, p.size or 0) for p in params]
        for param, memory in zip(params, inputs, strict=True):
            run.fill(memory, 0, contract.read)
            memory.shadow = r if param.group == result.group else None
        args = [View(memory) for memory in (r, *inputs)]
        run.check_marks(_run(Executor(run.program, run.domain), subject.model.name, args))
        run.check_output(0, r, 0, contract.written)

    statement = contract.sentence.removeprefix("r = ").partition(", in ")[0]
    return Claim(statement, prove, "kernel", given=held_field(subject, contract.field))


class _Function:
    """Proves a function for one instance, or for one block of them in an arbitrary trip."""

    def __init__(self, subject: Subject, contract: FormulaFunction, formula: Formula) -> None:
        self.subject, self.contract, self.formula = subject, contract, formula
        self.name, self.field = subject.model.name, held_field(subject, contract.field)
        self._encode = subject.parameter("encode")
        self.stride, self.width = self.field.stride, contract.width

    def _arrays(self, columns: int) -> tuple[Region, Region]:
        """Returns `out` and `in`, which may be the same."""
        out = Region("out", len(self.formula.outputs) * columns * self.stride)
        source = Region("in", len(self.formula.inputs) * columns * self.stride)
        source.shadow = out
        return out, source

    def _run_block(
        self, program: Program, domain: Domain, arrays: tuple[Region, Region], least: int
    ) -> dict[int, Any]:
        if self.contract.extent == "one":
            return _run(Executor(program, domain), self.name, [*map(View, arrays)])
        executor = EachBlock(program, domain, arrays, self.stride, self.width, least)
        return _run(executor, self.name, [*map(View, arrays), executor.count(least)])

    def _by_marks(self, program: Program, least: int) -> None:
        run, (out, source) = (
            _straight(self.subject, self.contract, program),
            self._arrays(self.width),
        )
        row = self.width * self.stride
        for at in range(0, source.size, row):
            run.fill(source, at, "plain")
        run.check_marks(self._run_block(run.program, run.domain, (out, source), least))
        for j, at in enumerate(range(0, out.size, row)):
            run.check_output(j, out, at, "plain")

    def _require_same_plan(self) -> None:
        meanings, plan = Meanings(self.field.p), self.contract.plan
        inputs = meanings.inputs(len(self.formula.inputs))
        if not plan or plan.input_count != len(inputs):
            raise UnprovedError("its plan has other inputs")
        if meanings.of_plan(plan, inputs) != meanings.of_plan(self.formula.plan, inputs):
            raise UnprovedError("its steps are not found to come to the formula")

    def _by_calls(self, program: Program, least: int) -> None:
        domain = CallDomain(self.field, self.formula, self.contract.held)
        (out, source), row = self._arrays(self.width), self.width * self.stride
        inputs = domain.meanings.inputs(len(self.formula.inputs))
        for j, meaning in enumerate(inputs):
            domain.write(source, j * row, meaning)
        self._run_block(program, domain, (out, source), least)
        for j, meaning in enumerate(domain.meanings.of_plan(self.formula.plan, inputs)):
            if domain.read(out, j * row) != meaning:
                raise UnprovedError(f"its calls are not found to come to {self.formula.outputs[j]}")

    def _by_instances(self, program: Program, least: int) -> None:
        """Proves the instances that are gathered: one in any trip, or the last `least` of all."""
        columns = least if self.width > 1 else 1
        domain, (out, source) = (
            InstanceDomain(self.field, self.formula, self.width),
            self._arrays(columns),
        )
        values = domain.meanings.inputs(len(self.formula.inputs) * columns)
        for i, meaning in enumerate(values):
            domain.write(source, i * self.stride, meaning)
        if self.width == 1:
            self._run_block(program, domain, (out, source), least)
        else:
            executor = LastColumns(program, domain, (out, source), self.stride, self.width, least)
            domain.whole = args = [View(out), View(source), executor.count(least)]
            _run(executor, self.name, args)
        if domain.whole is not None:
            raise UnprovedError("it calls no proved kernel for the whole blocks")
        for i in range(columns):
            for j, meaning in enumerate(domain.results(values[i::columns])):
                if domain.read(out, (j * columns + i) * self.stride) != meaning:
                    raise UnprovedError("an output is not found to be that of its instance")

    def _leaves_alone(self, program: Program, count: int) -> None:
        """Proves that so few instances make it touch no memory of its caller."""
        _run(Executor(program, Recorder()), self.name, [*map(View, self._arrays(0)), count])

    def _on_sample(self, program: Program, sample: int) -> None:
        """Runs it on random elements, which the library's own from_bytes brings in.

        Sample 1 has `out` in the place of `in`.
        """
        algebra, draw = self.contract.field, random.Random(sample)
        count = {"one": 1, "blocks": self.width, "many": self.width + 1}[self.contract.extent]
        out, source = self._arrays(count)
        source.shadow, executor, size = None, Executor(program, Recorder()), self.field.layout.size
        values = [draw.randrange(algebra.order) for _ in range(source.size // self.stride)]
        if sample:
            out = source = Region("in", max(out.size, source.size))
        for i, value in enumerate(values):
            data = self._encode(value)
            encoding = Region("in", len(data), table=data)
            executor.run("from_bytes", [View(source, i * self.stride), View(encoding)])
        counted = [] if self.contract.extent == "one" else [count]
        _run(executor, self.name, [View(out), View(source), *counted])
        for i in range(count):
            for j, value in enumerate(self.formula.plan.evaluate(algebra, values[i::count])):
                stored = out.read(executor.domain, (j * count + i) * self.stride, size, size)
                if not isinstance(stored, int) or decoded(self.field, stored) != value:
                    raise WrongError(f"{self.formula.outputs[j]} is wrong for some input")

    def prove(self, program: Program, sample: Sample) -> None:
        contract, width = self.contract, self.width
        if sample is not None:
            if sample < 2:
                self._on_sample(program, sample)
            return
        case: Callable[[int], None] = partial(self._by_calls, program)
        if contract.extent == "many":
            case = partial(self._by_instances, program)
        elif contract.is_straight:
            self._require_same_plan()
            case = partial(self._by_marks, program)
        if contract.extent == "one":
            case(0)
        elif contract.extent == "many" and width > 1:
            for least in range(width):
                case(least)
        else:
            for count in range(width):
                self._leaves_alone(program, count)
                case(width + count)


def formula_claim(subject: Subject, contract: FormulaFunction) -> Claim:
    formula = next(
        (one for one in subject.parameter("formulas") if one.name == contract.name), None
    )
    if formula is None:
        raise ContractError(f"the spec has no formula {contract.name}")
    is_complete = contract.extent == "many" or (contract.extent == "blocks" and contract.width == 1)
    public = {formula.name: contract.extent == "one", f"{formula.name}_many": is_complete}
    if not public.get(subject.model.name, True):
        raise ContractError(f"its contract is not that of {subject.model.name}")
    function = _Function(subject, contract, formula)
    instances = {"one": "", "blocks": " on each whole block", "many": ""}[contract.extent]
    counts = "" if contract.extent == "one" else ", for any count"
    statement = f"the formula {formula.name}{instances if contract.width > 1 else ''}{counts}"
    return Claim(statement, function.prove, given=function.field)
