"""Builds a plan as straight code, in which elements pass from step to step as IR values."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from ...algebra.formula import Plan, Step
from ...contracts import HeldForm, MemoryLayout
from ...fields.large_prime import lane_numbers
from ...fields.large_prime.lanes import LimbLanes
from ...fields.pricing import price, product_price
from ...fields.protocol import Arithmetic, Form, Prepared, Reduced, Wide
from ...ir import Builder, Pointer, Value
from ...ir.interpreter import run
from ...targets import Target
from .planning import Abilities

_MOST_ADDITIONS = 8  # that stand for a product by an integer


class InlineCode(ABC):
    """`steps` records what the code does, for the proof. A plan's step may become several."""

    def __init__(self, k: Builder) -> None:
        self.k = k
        self.steps: list[Step] = []
        self.held: list[list[Value]] = []
        self._labels: list[str] = []
        self._marked: dict[int, list[Value]] = {}

    def record(self, step: Step, values: Sequence[Value]) -> int:
        self.steps.append(step)
        self.held.append(list(values))
        self._labels.append(self.k.current_step)
        return len(self.steps) - 1

    def operand(self, number: int) -> list[Value]:
        """Returns a step's values for another step to read, marked so that a proof finds them."""
        if self.steps[number].op in ("input", "constant"):
            return self.held[number]
        if number not in self._marked:
            self._marked[number] = [value.mark(number) for value in self.held[number]]
        return self._marked[number]

    @abstractmethod
    def load(self, at: Pointer, number: int) -> list[Value]: ...

    @abstractmethod
    def compute(self, step: Step) -> int:
        """Adds the code of a step whose operands are numbers in `steps`, and returns its own."""

    @abstractmethod
    def store(self, at: Pointer, number: int) -> int:
        """Writes an element, and returns the step whose values those are."""

    def run(self, plan: Plan, inputs: Sequence[Pointer], outputs: Sequence[Pointer]) -> Plan:
        """Adds the code of a whole plan, and returns the record of it.

        An input is loaded one step before it is needed, and in any case before the output of its
        own number is stored. So those two may lie in the same place.
        """
        numbers, stored = [self.record(Step("input"), []) for _ in inputs], dict[int, int]()
        waiting = dict(enumerate(inputs))
        places: dict[int, list[int]] = {}
        for j, number in enumerate(plan.outputs):
            places.setdefault(number, []).append(j)

        def load(wanted: Iterable[int]) -> None:
            for number in wanted:
                if number in waiting:
                    self.held[number] = self.load(waiting.pop(number), number)

        for number, (step, label) in enumerate(zip(plan.steps, plan.labels, strict=True)):
            with self.k.step(label):
                if step.op != "input":
                    load(
                        operand
                        for one in plan.steps[number : number + 2]
                        for operand in one.operands
                    )
                    operands = tuple(numbers[operand] for operand in step.operands)
                    numbers.append(self.compute(step._replace(operands=operands)))
                for j in places.get(number, ()):
                    load((number, j))
                    stored[j] = self.store(outputs[j], numbers[number])
        labels = (*plan.labels[: len(inputs)], *self._labels[len(inputs) :])
        return Plan(tuple(self.steps), tuple(stored[j] for j in range(len(outputs))), labels)


@cache
def abilities_of(f: Arithmetic, target: Target) -> Abilities:
    """An integer is small if doubling and adding cost less than a product."""
    if f.algebra.characteristic == 2:
        return Abilities(long_sums=True)
    addition = price(target, lambda r, a, b: f.store(r, f.add(f.load(a), f.load(b))))
    additions = min(_MOST_ADDITIONS, product_price(target, f).throughput / addition.throughput)
    return Abilities(small_factor=max(2, int(2 ** (additions / 1.5))))


@cache
def held_form(f: Arithmetic) -> HeldForm:
    """Finds where an arithmetic holds each byte of its elements, by loading numbered bytes."""
    size = f.saved_size(Form.ELEMENT)
    if isinstance(f, LimbLanes):
        return HeldForm(f.width, size, limb_bits=lane_numbers.BITS)
    k, length = Builder("trial", "r = the values of a"), f.width * f.size
    f.save(k.output("r", size), f.load(k.input("a", length)))
    kernel, low, high = k.finish(), bytearray(size), bytearray(size)
    for found, shift in ((low, 0), (high, 8)):
        run(kernel, found, bytearray(((i + 1) >> shift) % 256 for i in range(length)))
    return HeldForm(f.width, size, tuple(a + 256 * b - 1 for a, b in zip(low, high, strict=True)))


class Layouts(NamedTuple):
    """The layouts in which code reads its inputs and writes its outputs."""

    read: MemoryLayout = "plain"
    written: MemoryLayout = "plain"


class ArithmeticCode(InlineCode):
    """Works through the field protocol. A factor is prepared once, however often it is used."""

    def __init__(self, f: Arithmetic, k: Builder, layouts: Layouts) -> None:
        super().__init__(k)
        self.f, self._layouts = f, layouts
        self._prepared: dict[int, Prepared] = {}

    def load(self, at: Pointer, number: int) -> list[Value]:
        if self._layouts.read == "saved":
            return self.f.restore(at, Form.ELEMENT)
        return self.f.load(at) if self._layouts.read == "plain" else self.f.load_splat(at)

    def store(self, at: Pointer, number: int) -> int:
        (self.f.save if self._layouts.written == "saved" else self.f.store)(at, self.held[number])
        return number

    def _factor(self, number: int) -> Prepared:
        if number not in self._prepared:
            self._prepared[number] = self.f.prepare(self.operand(number))
        return self._prepared[number]

    def _product(self, a: int, b: int) -> Wide:
        if a == b:
            return self.f.square(self.operand(a))
        return self.f.multiply(self._factor(a), self._factor(b))

    def _sum_of_products(self, pairs: Sequence[tuple[int, int]]) -> Wide:
        """Adds as a tree, like `Arithmetic.total`, but each product as soon as it is made."""
        if len(pairs) == 1:
            return self._product(*pairs[0])
        halves = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]
        return self.f.accumulate(*map(self._sum_of_products, halves))

    def _values(self, step: Step) -> Reduced:
        f = self.f
        if step.op == "constant":
            return f.constant(self.k, step.numbers[0])
        if step.op == "products" and len(step.pairs) == 1 and len(set(step.operands)) == 1:
            return f.sqr(self.operand(step.operands[0]))
        if step.op == "products":
            return f.reduce(self._sum_of_products(step.pairs))
        (sign, total), *others = ((sign, self.operand(a)) for sign, a in step.terms)
        total = total if sign > 0 else f.neg(total)
        for sign, term in others:
            total = (f.add if sign > 0 else f.sub)(total, term)
        return total

    def compute(self, step: Step) -> int:
        return self.record(step, self._values(step))
