"""Builds a plan as calls of a few short kernels, on elements in memory."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...algebra.formula import Plan, Step
from ...fields.large_prime.field import SumKernels
from ...fields.protocol import Field
from ...ir import Builder, Kernel, Pointer, Table


def constants_table(k: Builder, data: bytes) -> Pointer:
    """Returns a table that is named after its bytes, so that formulas share equal ones."""
    name = f"formula_constants_{hashlib.sha256(data).hexdigest()[:12]}"
    return k.table(Table(name, data, "Constants of a formula."))


def _constant_places(k: Builder, field: Field, plan: Plan) -> dict[int, Pointer]:
    """Returns the place of each constant step's P_elem. They lie in one table."""
    values = {i: step.numbers[0] for i, step in enumerate(plan.steps) if step.op == "constant"}
    if not values:
        return {}
    stored = (field.stored(value).ljust(field.size, b"\0") for value in values.values())
    table = constants_table(k, b"".join(stored))
    return {number: table + i * field.size for i, number in enumerate(values)}


class Callees(NamedTuple):
    """Each kernel writes an element of `size` bytes to its first argument, which may be another.

    Without `enter`, elements are those of the arguments and tables, and `leave` copies one. With
    it, they are in a form of their own: `enter` makes that from an input, `repeat` from a constant,
    and `leave` turns it into an output.
    """

    size: int
    of_step: Callable[[Step], Kernel]
    leave: Kernel
    enter: Kernel | None = None
    repeat: Kernel | None = None


def arguments_of(step: Step) -> tuple[int, ...]:
    """Returns the operands that a step's kernel takes. That of a square takes one."""
    return step.operands[:1] if step.op == "products" and is_square(step) else step.operands


def is_square(step: Step) -> bool:
    return len(step.operands) == 2 and step.operands[0] == step.operands[1]


class ElementPlaces:
    """Gives each step's element a place: an input, an output, a table or a slot of scratch.

    An element goes straight to its output once the input in that place is no longer needed. Slots
    are handed out by linear scan. There are `most`, and the step `fullest` needs them all.
    """

    def __init__(self, plan: Plan, own_form: bool) -> None:
        self.slots: dict[int, int] = {}
        self.direct: dict[int, int] = {}  # the output that a step writes itself
        self.most = self.fullest = 0
        inputs, last = plan.input_count, plan.last_uses()
        outputs = {number: j for j, number in reversed(list(enumerate(plan.outputs)))}
        free: list[int] = []
        for number, step in enumerate(plan.steps):
            for operand in dict.fromkeys(step.operands):
                if last[operand] == number and operand in self.slots and operand not in outputs:
                    heapq.heappush(free, self.slots[operand])
            j = outputs.get(number)
            if step.op == "input":
                needs_slot = j is not None or (own_form and number in last)
            elif step.op == "constant" or own_form:
                needs_slot = own_form
            else:
                needs_slot = j is None or (j < inputs and last.get(j, 0) > number)
                if j is not None and not needs_slot:
                    self.direct[number] = j
            if needs_slot and not free:
                free, self.most, self.fullest = [self.most], self.most + 1, number
            if needs_slot:
                self.slots[number] = heapq.heappop(free)


class SharedFactors:
    """Prepares a factor of several products once, and keeps it in a slot until the last of them.

    `slots` gives each step that has such factors their slots. Those fill at most `room` bytes, and
    a factor that finds none free stays an element.
    """

    def __init__(self, k: Builder, plan: Plan, kernels: SumKernels, room: int) -> None:
        self.slots: dict[int, dict[int, int]] = {}
        self._kernels, self._prepared = kernels, set[int]()
        products = {i: step for i, step in enumerate(plan.steps) if step.op == "products"}
        uses = Counter(factor for step in products.values() for factor in arguments_of(step))
        free, held = list(range(room // kernels.prepared_size)), dict[int, int]()
        for number, step in products.items():
            for factor in step.operands:
                if factor not in held and uses[factor] > 1 and free:
                    held[factor] = heapq.heappop(free)
            if own := {factor: held[factor] for factor in step.operands if factor in held}:
                self.slots[number] = own
            uses.subtract(arguments_of(step))
            for factor in own:
                if not uses[factor]:
                    heapq.heappush(free, held.pop(factor))
        if self.slots:
            last = max(slot for own in self.slots.values() for slot in own.values())
            self._room = k.scratch("factors", (last + 1) * kernels.prepared_size)

    def multiply(self, r: Pointer, number: int, step: Step, places: Sequence[Pointer]) -> None:
        """Adds the calls of a step that has slots. `places` has each earlier step's element."""
        k, kernels = r.offset.builder, self._kernels
        slots = {x: self._room + i * kernels.prepared_size for x, i in self.slots[number].items()}
        for factor in sorted(slots.keys() - self._prepared):
            k.call(kernels.prepare, slots[factor], places[factor])
        self._prepared.update(slots)
        # Prepared factors go last, so that few kernels serve all steps.
        pairs = [sorted(pair, key=lambda x: x in slots) for pair in step.pairs]
        pairs.sort(key=lambda pair: sum(x in slots for x in pair))
        factors = [x for pair in pairs for x in pair]
        prepared = tuple(i for i, x in enumerate(factors) if x in slots)
        operands = (slots[x] if x in slots else places[x] for x in factors)
        k.call(kernels.kernel(len(pairs), prepared=prepared), r, *operands)


def call_steps(
    field: Field,
    plan: Plan,
    callees: Callees,
    rows: Callable[[str, int], Pointer],
    k: Builder,
    shared: SharedFactors | None = None,
) -> None:
    """Adds the calls. rows("in", j) is the place of input j, and rows("out", j) may be the same."""
    placement = ElementPlaces(plan, own_form=callees.enter is not None)
    room = k.scratch("elements", placement.most * callees.size) if placement.most else None
    constants, places = _constant_places(k, field, plan), list[Pointer]()
    for number, (step, label) in enumerate(zip(plan.steps, plan.labels, strict=True)):
        slot = placement.slots.get(number)
        to = room + slot * callees.size if room and slot is not None else None
        with k.step(label):
            if step.op in ("input", "constant"):
                is_input = step.op == "input"
                source = rows("in", number) if is_input else constants[number]
                if to:
                    k.call(
                        (callees.enter if is_input else callees.repeat) or callees.leave, to, source
                    )
                places.append(to or source)
                continue
            places.append(to or rows("out", placement.direct[number]))
            if shared and number in shared.slots:
                shared.multiply(places[-1], number, step, places)
            else:
                k.call(callees.of_step(step), places[-1], *(places[x] for x in arguments_of(step)))
    with k.step("write the outputs"):
        for j, number in enumerate(plan.outputs):
            if placement.direct.get(number) != j:
                k.call(callees.leave, rows("out", j), places[number])
