"""Builds the functions of a formula: as straight code if that fits the cache, or else as calls."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from typing import NamedTuple

from ...algebra.formula import Formula, Plan, Step
from ...contracts import FormulaFunction, FormulaStep, HeldForm
from ...fields.by_calls import ByCalls
from ...fields.large_prime.field import LargeField
from ...fields.large_prime.lanes import LimbLanes
from ...fields.large_prime.limbs import Limbs
from ...fields.large_prime.reduction import UNROLLED_WORDS
from ...fields.memory import Span
from ...fields.protocol import Arithmetic, Field
from ...fields.signatures import unary
from ...ir import Builder, Index, Kernel, Pointer
from ...targets import LARGE_ELEMENT, STACK_LIMIT
from .bounded import bounded_abilities
from .calls import Callees, ElementPlaces, SharedFactors, call_steps, is_square
from .counting import counts_of
from .inline import ArithmeticCode, InlineCode, Layouts, abilities_of, held_form
from .lane_limbs import LaneLimbCode, suits_lane_limbs
from .limbs import LimbCode
from .ordering import overlapped
from .planning import Abilities, planned
from .sizing import fits_straight

_ROOM = STACK_LIMIT // 2  # for a formula's elements; the rest is for the kernels that it calls
_LANE_ROOM = STACK_LIMIT // 3  # the same in lanes, where an inversion takes more
_SUM_ROOM = STACK_LIMIT // 4  # for the scratch of a sum of products, beside those elements
_LEAST_ELEMENTS = 32  # for which there is room, if they are so large that no limit holds

_STEPS = {
    "mul": Step("products", (0, 1)),
    "sqr": Step("products", (0, 0)),
    "dot": Step("products", (0, 1, 2, 3)),
    "add": Step("sum", (0, 1), (1, 1)),
    "sub": Step("sum", (0, 1), (1, -1)),
    "neg": Step("sum", (0,), (-1,)),
}
_LAZY = "A number is reduced only as far as the next step needs."
_Rows = Callable[[str, int], Pointer]


class CrowdedError(Exception):
    """At the step with this label, a formula needs more elements at once than fit the stack."""

    def __init__(self, label: str, needed: int, most: int) -> None:
        self.label, self.needed, self.most = label, needed, most


class _Way(NamedTuple):
    """One kind of straight code. `start` takes the layouts of memory, if it knows several."""

    start: Callable[[Builder, Layouts], InlineCode]
    abilities: Abilities
    held: HeldForm
    method: str


def _name_of(step: Step) -> str:
    if step.op == "inverse":
        return "inv"
    if step.op == "products":
        return "sqr" if is_square(step) else "mul" if len(step.pairs) == 1 else "dot"
    return next(name for name, known in _STEPS.items() if known.numbers == step.numbers)


def _rows(out: Pointer, source: Pointer, stride: Index | int) -> _Rows:
    return lambda name, j: (out if name == "out" else source) + j * stride


def _places(rows: _Rows, formula: Formula) -> tuple[list[Pointer], list[Pointer]]:
    inputs = [rows("in", j) for j in range(len(formula.inputs))]
    return inputs, [rows("out", j) for j in range(len(formula.outputs))]


def _arguments(k: Builder, out_size: int | None, in_size: int | None) -> tuple[Pointer, Pointer]:
    out = k.output("out", out_size)
    return out, k.input("in", in_size, out)


class _Block:
    """Scratch for the rows of `width` instances. It takes one, or those past the last block."""

    def __init__(self, field: Field, formula: Formula, count: Index, width: int) -> None:
        self._field, self._formula, self._count, self._width = field, formula, count, width
        rows = max(len(formula.inputs), len(formula.outputs))
        self.place = count.builder.scratch("gathered", rows * width * field.size)

    def _pieces(self, array: Pointer, rows: int) -> Iterator[tuple[Span, Pointer, Pointer]]:
        """Yields the pieces of each row, with their places in the array and in the block."""
        k, size, width, count = self._count.builder, self._field.size, self._width, self._count
        for j in k.loop(rows):
            there, here = array + j * count * size, self.place + j * width * size
            if width == 1:
                yield self._field.in_memory.span, there, here
            for piece in (1 << i for i in range(width.bit_length() - 1)):
                with k.when((count & piece).differs(0)):
                    at = (count & (width - 2 * piece)) * size
                    yield Span(piece * size, self._field.target.widest), there + at, here + at

    def gather(self, source: Pointer) -> None:
        for span, there, here in self._pieces(source, len(self._formula.inputs)):
            span.copy(here, there)

    def scatter(self, out: Pointer) -> None:
        for span, there, here in self._pieces(out, len(self._formula.outputs)):
            span.copy(there, here)


class FormulaKernels:
    """Makes the kernels of any formula, for one field on one target."""

    def __init__(self, field: Field) -> None:
        self.field, self.target, self.size = field, field.target, field.size
        sums = field.sums if isinstance(field, LargeField) else None
        self._sums = sums if sums and sums.scratch_size <= _SUM_ROOM else None
        self._step = cache(self._step_kernel)
        self.single: Callable[[Formula], Kernel] = cache(self._single)

    # The ways to compute.

    def _way_of(self, f: Arithmetic) -> _Way:
        start, method = partial(ArithmeticCode, f), f.method or self.field.method
        return _Way(start, abilities_of(f, self.target), held_form(f), method)

    @cached_property
    def _one(self) -> _Way | None:
        """Returns the straight code for one element, unless every operation is a call anyway."""
        field, f = self.field, self.field.single
        if not isinstance(f, ByCalls) or f.wide_size > f.size:
            return self._way_of(f)
        ring = field.ring if isinstance(field, LargeField) and field.degree == 1 else None
        if not (isinstance(ring, Limbs) and ring.count <= UNROLLED_WORDS):
            return None
        method = f"{field.method} {_LAZY}"
        held = HeldForm(1, ring.size, limb_bits=64)
        return _Way(lambda k, _: LimbCode(k, ring), bounded_abilities(ring.reduction), held, method)

    @cached_property
    def _lanes(self) -> _Way | None:
        lanes = self.field.array_lanes.products
        if isinstance(lanes, LimbLanes) and suits_lane_limbs(lanes):
            start, abilities = partial(LaneLimbCode, lanes), bounded_abilities(lanes.reduction)
            return _Way(start, abilities, held_form(lanes), f"{lanes.method} {_LAZY}")
        return self._way_of(lanes) if lanes.width > 1 else None

    def _step_kernel(self, way: _Way, name: str, layouts: Layouts) -> Kernel:
        """Returns the kernel of a name in _STEPS. Any other only moves between the layouts."""
        step = _STEPS.get(name)
        count = max(step.operands) + 1 if step else 1
        steps = (*[Step("input")] * count, *([step] if step else []))
        plan = Plan(steps, (len(steps) - 1,), (*"abcd"[:count], "")[: len(steps)])
        used, width = self.field.single.used_size, way.held.width
        sizes = {"plain": used if width == 1 else width * self.size, "saved": way.held.size}
        k = Builder(f"formula_{'lanes_' if width > 1 else ''}{name}", "", method=way.method)
        r = k.output("r", sizes[layouts.written])
        alias = r if layouts.read == layouts.written else None
        inputs = [k.input(x, sizes.get(layouts.read, used), alias) for x in "abcd"[:count]]
        done = way.start(k, layouts).run(plan, inputs, [r])
        return k.promising(FormulaStep(self.field.algebra, done, way.held, *layouts)).finish()

    def _straight_plan(self, way: _Way, formula: Formula) -> Plan | None:
        """Returns the plan for straight code. One that inverts gains too little from that."""
        plan = planned(formula.plan, self.field.characteristic, way.abilities)
        if any(step.op == "inverse" for step in plan.steps):
            return None
        if way.held.limb_bits:
            plan = overlapped(plan)
        fits = fits_straight(
            plan, self.target, way.held.size, lambda x: self._step(way, x, Layouts())
        )
        return plan if fits else None

    def _called_plan(self, way: _Way | None, formula: Formula) -> Plan:
        small = min(way.abilities.small_factor, 8) if way else 8
        terms = 2 if way or self._sums else 1
        return planned(formula.plan, self.field.characteristic, Abilities(terms, small))

    @cached_property
    def _single_callees(self) -> Callees:
        def of_step(step: Step) -> Kernel:
            if (name := _name_of(step)) == "dot" and self._one:
                return self._step(self._one, name, Layouts())
            if name == "dot" and self._sums:
                return self._sums.kernel(2)
            kernel: Kernel = getattr(self.field.operations, name)
            return kernel

        return Callees(self.size, of_step, self.field.operations.copy)

    def _lane_callees(self, way: _Way) -> Callees:
        enter = self._step(way, "enter", Layouts("plain", "saved"))
        leave = self._step(way, "leave", Layouts("saved", "plain"))

        def of_step(step: Step) -> Kernel:
            if (name := _name_of(step)) != "inv":
                return self._step(way, name, Layouts("saved", "saved"))
            k = self.field.builder("formula_lanes_inv", "r = 1 / a in each lane, or 0 for 0")
            (r, a), plain = unary(k, way.held.size), k.scratch("plain", way.held.width * self.size)
            k.call(leave, plain, a)
            k.call(self.field.operations.inv_many, plain, plain, way.held.width)
            k.call(enter, r, plain)
            return k.finish()

        repeat = self._step(way, "repeat", Layouts("repeated", "saved"))
        return Callees(way.held.size, cache(of_step), leave, enter, repeat)

    # The kernels.

    def _finish(self, k: Builder, contract: FormulaFunction, method: str) -> Kernel:
        k.notes += [("Layout", self.field.layout), ("Method", method)]
        if contract.plan:
            k.notes.append(("Counts", f"{counts_of(contract.plan)}."))
        return k.promising(contract).finish()

    def _single(self, formula: Formula) -> Kernel:
        k, way = Builder(formula.name, ""), self._one
        sizes = (len(names) * self.size for names in (formula.outputs, formula.inputs))
        rows = _rows(*_arguments(k, *sizes), self.size)
        promise = partial(FormulaFunction, self.field.algebra, formula.name, "one")
        is_short = way and (way.held.limb_bits or not isinstance(self.field.single, ByCalls))
        if way and is_short and (plan := self._straight_plan(way, formula)):
            done = way.start(k, Layouts()).run(plan, *_places(rows, formula))
            return self._finish(k, promise(done, way.held, True), f"Straight code. {way.method}")
        plan = self._called_plan(way, formula)
        placement = ElementPlaces(plan, own_form=False)
        needed = placement.most + max(len(formula.inputs), len(formula.outputs))
        most = max(_ROOM // self.size, _LEAST_ELEMENTS if self.size > LARGE_ELEMENT else 0)
        if needed > most:
            raise CrowdedError(plan.labels[placement.fullest], needed, most)
        shared = None
        if self._sums and self._sums.prepared_size:
            shared = SharedFactors(k, plan, self._sums, _ROOM - needed * self.size)
        call_steps(self.field, plan, self._single_callees, rows, k, shared)
        return self._finish(k, promise(plan), "A call for each step.")

    def _whole_blocks(self, way: _Way, formula: Formula) -> Kernel | None:
        """Returns the kernel for all whole blocks of instances, if their elements fit the stack."""
        width, straight = way.held.width, self._straight_plan(way, formula)
        plan = straight or self._called_plan(way, formula)
        room = ElementPlaces(plan, own_form=True).most * way.held.size
        room += max(len(formula.inputs), len(formula.outputs)) * width * self.size
        if room > _LANE_ROOM or (width == 1 and not straight):
            return None
        k = Builder(f"{formula.name}_{'many' if width == 1 else 'in_lanes'}", "")
        (out, source), count = _arguments(k, None, None), k.count("count")
        whole = count - (count & (width - 1)) if width > 1 else count
        for at in k.loop(whole * self.size, stride=width * self.size):
            rows = _rows(out + at, source + at, count * self.size)
            if straight:
                plan = way.start(k, Layouts()).run(plan, *_places(rows, formula))
            else:
                call_steps(self.field, plan, self._lane_callees(way), rows, k)
        if straight:
            method = f"Straight code for {width} at a time. {way.method}"
        else:
            method = f"A call for each step, on {width} at a time that stay in their lanes' form."
        contract = FormulaFunction(
            self.field.algebra, formula.name, "blocks", plan, way.held, is_straight=bool(straight)
        )
        return self._finish(k, contract, method)

    def many(self, formula: Formula) -> Kernel:
        single, way = (
            self.single(formula),
            self._lanes or (self._one if self.field.inline else None),
        )
        blocks = self._whole_blocks(way, formula) if way else None
        width = way.held.width if way and blocks else 1
        if blocks and width == 1:
            return blocks
        k = Builder(f"{formula.name}_many", "")
        (out, source), count = _arguments(k, None, None), k.count("count")
        block = _Block(self.field, formula, count, width)
        if blocks is None:
            method = "One instance after another."
            for i in k.loop(count):
                block.gather(source + i * self.size)
                k.call(single, block.place, block.place)
                block.scatter(out + i * self.size)
        else:
            method = f"{width} instances at a time. The last few are padded with zeros to as many."
            k.call(blocks, out, source, count)
            rest = count & (width - 1)
            with k.step("instances left over"), k.when(rest.differs(0)):
                k.clear(block.place, len(formula.inputs) * width * self.size, self.target.widest)
                block.gather(source + (count - rest) * self.size)
                k.call(blocks, block.place, block.place, width)
                block.scatter(out + (count - rest) * self.size)
        held = way.held if way and blocks else None
        contract = FormulaFunction(self.field.algebra, formula.name, "many", held=held)
        return self._finish(k, contract, method)
