"""Follows a kernel that only copies elements and calls proved kernels, by their meanings."""

from collections.abc import Sequence
from typing import Any

from ....algebra.formula import Formula, Step
from ....algebra.levels import from_digits
from ....contracts import (
    FieldOperation,
    FormulaFunction,
    FormulaStep,
    HeldForm,
    PreparedFactor,
    ProductSum,
)
from ....ir import Contract
from ..bases import whole_sum
from ..binary_layout import BinaryLayout
from ..elements import Bytes, ElementDomain, HeldElement, HeldField, Run, require_allowed_overlaps
from ..executor import Executor, Region, UnprovedError, View
from ..large_layout import LargeLayout
from ..polynomials import as_number
from ..small_field import SmallLayout
from .meanings import Meaning, Meanings

_OPERATIONS = {
    "add": Step("sum", (0, 1), (1, 1)),
    "sub": Step("sum", (0, 1), (1, -1)),
    "neg": Step("sum", (0,), (-1,)),
    "mul": Step("products", (0, 1)),
    "sqr": Step("products", (0, 0)),
    "inv": Step("inverse", (0,)),
}


def decoded(field: HeldField, stored: int) -> int | None:
    """Returns the element that a P_elem holds, by its coefficients in base p, if it is valid."""
    layout, digits = field.layout, list[int | None]()
    if isinstance(layout, BinaryLayout):
        bits = layout.digits([(stored >> i) & 1 for i in range(8 * layout.size)])
        return None if bits is None else as_number(layout.to_plain(bits))
    for i in range(field.degree):
        if isinstance(layout, SmallLayout):
            start, mask = layout.places[i], (1 << layout.width) - 1
            digits.append(layout.constant((stored >> start) & mask))
        else:
            assert isinstance(layout, LargeLayout)
            ones, start = 256**layout.digits.digit_bytes - 1, 8 * i * layout.digits.stride
            mask = sum(ones << (8 * at) for at in layout.places(0))
            digits.append(layout._replace(degree=1).constant((stored >> start) & mask))
        stored &= ~(mask << start)
    if stored or None in digits:
        return None
    held, tower = [digit or 0 for digit in digits], getattr(layout, "tower", None)
    return from_digits(tower.to_flat(held, whole_sum) if tower else held, field.p)


class CallDomain(ElementDomain):
    """Memory holds meanings, each in a layout. With lanes, one stands for a whole block of them.

    That is sound because every callee does the same in each lane.
    """

    def __init__(self, field: HeldField, formula: Formula, lanes: HeldForm | None = None) -> None:
        super().__init__(field)
        self.formula, self.meanings = formula, Meanings(field.p)
        self._lanes = lanes if lanes and lanes.width > 1 else None
        one = self.size, field.layout.used
        self._sizes = {"plain": one, "repeated": one}
        if self._lanes:
            whole = self._lanes.width * self.stride
            self._sizes |= {"plain": (whole, whole), "saved": (self._lanes.size, self._lanes.size)}

    def write(self, memory: Region, at: int, meaning: Meaning, layout: str = "plain") -> None:
        size, used = self._sizes[layout]
        value = Bytes(frozenset({Run(HeldElement((layout, meaning)), 0, 0, used)}))
        memory.write(at, size, value, size)

    def read(self, memory: Region, at: int, layout: str = "plain") -> Meaning:
        size, used = self._sizes[layout]
        value = memory.read(self, at, size, size)
        is_one_element = layout == "repeated" or (layout == "plain" and not self._lanes)
        if isinstance(value, int) and is_one_element:
            if (constant := decoded(self.field, value)) is not None:
                return self.meanings.constant(constant)
        elif isinstance(value, Bytes) and len(value.runs) == 1:
            (run,) = value.runs
            if run[1:] == (0, 0, used) and run.element.value[0] == layout:
                meaning: Meaning = run.element.value[1]
                return meaning
        raise UnprovedError(f"{memory.name} is not found to hold an element")

    def _take(self, executor: Executor, view: View, layout: str = "plain") -> Meaning:
        return self.read(view.memory, executor.place(view, self._sizes[layout][0], False), layout)

    def _put(self, executor: Executor, view: View, meaning: Meaning, layout: str = "plain") -> None:
        self.write(view.memory, executor.place(view, self._sizes[layout][0], True), meaning, layout)

    def _step_of(self, contract: Contract | None, args: Sequence[Any]) -> Step | None:
        if isinstance(contract, ProductSum) and not (contract.stride or self._lanes):
            return Step("products", tuple(range(2 * contract.terms)))
        if not isinstance(contract, FieldOperation):
            return None
        if self._lanes:
            is_whole = contract.operation == "inv_many" and args[-1] == self._lanes.width
            return _OPERATIONS["inv"] if is_whole else None
        return _OPERATIONS.get(contract.operation)

    def _prepared(self, size: int) -> str:
        """Returns the layout of a prepared factor."""
        self._sizes["prepared"] = size, size
        return "prepared"

    def _suits(self, contract: FormulaStep) -> bool:
        if self._lanes:
            return contract.held == self._lanes
        return contract.held.width == 1 and contract.read == contract.written == "plain"

    def call(self, executor: Executor, name: str, args: Sequence[Any]) -> bool:
        contract, views = executor.program.lemma(name), [a for a in args if isinstance(a, View)]
        read, written = "plain", "plain"
        if isinstance(contract, FormulaStep) and self._suits(contract):
            read, written = contract.read, contract.written
            inputs = [self._take(executor, view, read) for view in views[1:]]
            (result,) = self.meanings.of_plan(contract.plan, inputs)
        elif isinstance(contract, PreparedFactor) and not self._lanes:
            written, result = self._prepared(contract.size), self._take(executor, views[1])
        elif step := self._step_of(contract, args):
            layouts = dict.fromkeys(range(len(views) - 1), read)
            if isinstance(contract, ProductSum) and contract.prepared:
                layouts |= dict.fromkeys(contract.prepared, self._prepared(contract.prepared_size))
                if any(views[1 + i].memory is views[0].memory for i in contract.prepared):
                    raise UnprovedError(f"the result of {name} may overlap a prepared factor")
            inputs = [self._take(executor, view, layouts[i]) for i, view in enumerate(views[1:])]
            result = self.meanings.of_step(step, [inputs[number] for number in step.operands])
        else:
            return False
        size = max(self._sizes[read][0], self._sizes[written][0])
        require_allowed_overlaps(executor.program.kernel(name), views, size)
        self._put(executor, views[0], result, written)
        return True


class InstanceDomain(CallDomain):
    """Takes the formula's proved kernels for granted, and names their results after their inputs.

    `whole` is the arguments of the call that may do all whole blocks, until that has been made.
    """

    whole: Sequence[Any] | None = None

    def __init__(self, field: HeldField, formula: Formula, width: int) -> None:
        super().__init__(field, formula)
        self._width = width

    def results(self, inputs: Sequence[Meaning]) -> list[Meaning]:
        return [self.meanings.atom((j, *inputs)) for j in range(len(self.formula.outputs))]

    def call(self, executor: Executor, name: str, args: Sequence[Any]) -> bool:
        contract, width = executor.program.lemma(name), self._width
        if not (isinstance(contract, FormulaFunction) and contract.name == self.formula.name):
            return False
        if contract.width != width or contract.extent != ("blocks" if width > 1 else "one"):
            return False
        if self.whole is not None and list(args) == self.whole:
            self.whole = None
            return True
        (memory, start), *rest = args
        if rest != [args[0], width][: len(rest)] or not isinstance(start, int):
            raise UnprovedError(f"it calls {name} on another block than one in place")
        for i in range(width):
            places = [start + (j * width + i) * self.stride for j in range(self._rows)]
            inputs = [self._take(executor, View(memory, at)) for at in places[: self._inputs]]
            for at, result in zip(places, self.results(inputs), strict=False):
                self._put(executor, View(memory, at), result)
        return True

    @property
    def _inputs(self) -> int:
        return len(self.formula.inputs)

    @property
    def _rows(self) -> int:
        return max(self._inputs, len(self.formula.outputs))
