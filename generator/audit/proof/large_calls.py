"""Takes the calls that a product in an extension repeats from their contracts, which is quicker.

A callee's result is a coefficient of new unknowns, which keep only its bounds and its value modulo
p. The bounds after a division of digits depend on those before it, so it is proved for each anew.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import Any

from ...contracts import CoefficientOperation, DigitDivision
from .claims import Case, run_counts
from .elements import require_allowed_overlaps
from .exact import Whole, bounds_of
from .executor import Executor, Program, Region, UnprovedError, View
from .large_layout import LargeCase, LargeLayout
from .quadratics import Quadratic, linear_sum


def _within(layout: LargeLayout, bound: int, contract: DigitDivision | None = None) -> LargeLayout:
    """Returns one coefficient with digits up to this size, as a division gives it or takes it."""
    digits = replace(layout.digits, limits=(-bound, bound))
    if contract:
        size = contract.digit_bytes
        digits = replace(digits, digit_bytes=size, digit_stride=size, stride=contract.stride)
    return LargeLayout(layout.p, 1, digits, digits.stride)


@lru_cache(maxsize=64)
def _bound_after(program: Program, name: str, layout: LargeLayout, bound: int) -> int:
    """Proves a division for digits up to `bound`, and returns the bound on its result's."""
    contract, found = program.contract(name), [1]
    assert isinstance(contract, DigitDivision)
    source, target = _within(layout, bound, contract), _within(layout, 2**31 - 1)

    def make(count: int) -> Case:
        case, r = LargeCase(layout, None), Region("r", count * target.size)
        items = [case.element(source) for _ in range(count)]
        a = case.holding("a", source.size, [lanes for _, lanes in items], source.used)

        def check(_: object) -> None:
            for i, ((value,), _) in enumerate(items):
                case.expect(r, target, [value.over(32)], i * target.size)
                ends = map(case.tighten, case.digits_at(r, i * target.size, target))
                found.extend(map(abs, chain(*ends)))

        return Case(case, [r, a, count], check, {r: target.size, a: source.size})

    run_counts(program, name, make, None, unit=contract.batch)
    return max(found)


class ContractCase(LargeCase):
    def call(self, executor: Executor, name: str, args: Sequence[Any]) -> bool:
        contract = executor.program.contract(name) if self.sample is None else None
        if isinstance(contract, DigitDivision) and self.layout.digits.limits:
            return self._divide(executor, name, contract, args)
        if isinstance(contract, CoefficientOperation) and contract.operation == "mul":
            return self.layout.digits.count > 1 and self._multiply(executor, name, args)
        return False

    def _store(self, executor: Executor, view: View, layout: LargeLayout, value: Quadratic) -> None:
        """Stores a coefficient of new unknowns. `value` is a residue, in the inputs alone."""
        first = self.ranges.latest + 1  # the unknown that counts once in the new coefficient
        (whole,), lanes = self.element(layout)
        own = Quadratic.of_terms({(0, first): 1})
        self.residues[first] = linear_sum([(1, own), (-1, whole), (1, value)])
        at = executor.place(view, layout.size, True)
        view.memory.write(at, layout.size, 0, layout.size)
        self.put(view.memory, at, lanes)

    def _multiply(self, executor: Executor, name: str, args: Sequence[Any]) -> bool:
        layout = LargeLayout(self.p, 1, self.layout.digits, self.layout.digits.stride)
        places = [(view.memory, executor.place(view, layout.size, False)) for view in args[1:]]
        a, b = (self.coefficient_at(*place) for place in places)
        padding = (
            (memory, at + i) for memory, at in places for i in range(layout.used, layout.size)
        )
        if (
            a is None
            or b is None
            or any(memory.read(self, at, 1, 8) != 0 for memory, at in padding)
        ):
            return False
        if not executor.program.lemma(name):
            return False
        require_allowed_overlaps(executor.program.kernel(name), args, layout.size)
        product = self.residue(a).times(self.residue(b))
        scale = pow(layout.digits.radix, -1, self.p)
        self._store(executor, args[0], layout, linear_sum([(scale, product)]))
        return True

    def _divide(
        self, executor: Executor, name: str, contract: DigitDivision, args: Sequence[Any]
    ) -> bool:
        (r, a, count), layout = args, _within(self.layout, 0)
        if not isinstance(count, int) or not count or count % contract.batch:
            return False
        if contract.stride != layout.size and r.memory in (a.memory, a.memory.shadow):
            return False
        require_allowed_overlaps(executor.program.kernel(name), args[:2], count * layout.size)
        source, start = (
            _within(layout, 1, contract),
            executor.place(a, count * contract.stride, False),
        )
        rows = [self.digits_at(a.memory, start + i * source.size, source) for i in range(count)]
        try:
            bound = self._bound(executor.program, name, list(chain(*rows)))
        except UnprovedError:  # it may rely on more than bounds, such as padding that is zero
            return False
        values = [self.residue(self.value_of(row, layout.digits)) for row in rows]
        for i, value in enumerate(values):
            place = View(r.memory, r.start + i * layout.size)
            self._store(executor, place, _within(layout, bound), value.over(32))
        return True

    def _bound(self, program: Program, name: str, digits: Sequence[Whole]) -> int:
        """Returns a bound on a division's results. A rough one before it serves more calls."""
        layout, (_, limit) = _within(self.layout, 0), self.layout.digits.limits or (0, 0)
        for bounds in (bounds_of, self.tighten):
            most = max(1, *map(abs, chain(*map(bounds, digits))))
            if most.bit_length() < 62:
                with suppress(UnprovedError):
                    rough = _bound_after(program, name, layout, (1 << most.bit_length()) - 1)
                    if rough <= limit:
                        return rough
        return _bound_after(program, name, layout, most)
