"""Does what the field's proved functions do, to arrays whose elements are `Unknown`.

A polynomial's coefficients are integers, so two that are equal are equal in any field. An inverse
is an unknown function of its operand, which is 0 for 0.
"""

from collections.abc import Callable
from functools import partial
from operator import add, mul, neg, sub

from ....contracts import FieldOperation
from ..elements import HeldField
from ..executor import UnprovedError
from .arrays import Content, Cursor, ItemArray, ItemRange, Items, anything
from .paths import Number, Unknown
from .runs import Lockstep


def zeros(row: Unknown, column: Unknown) -> int:
    return 0


class FieldCalls:
    """This gives a run the rules for the field's functions.

    A sum of products has no formula. So before a `dot`, a claim says by `expect_sum` what its terms
    are, and gets an unknown for it.
    """

    def __init__(self, run: Lockstep, field: HeldField) -> None:
        run.require(field.layout.constant(0) == 0, "cleared memory does not hold the element 0")
        self.run, self.paths, self.size = run, run.paths, field.stride
        self._sums: list[tuple[Unknown, Callable[[Unknown], Number], Number]] = []
        rules: dict[str, Callable[..., Number | None]] = {
            "neg": partial(self._termwise, neg),
            "sqr": partial(self._termwise, lambda a: a * a),
            "inv": partial(self._termwise, self.inverse),
            "from_uint": self._from_uint,
            "select": self._select,
            "equal": lambda a, b: int(self.paths.is_zero(self._element(a) - self._element(b))),
            "scale_add": self._scale_add,
            "dot": self._dot,
        }
        for name, rule in (("add", add), ("sub", sub), ("mul", mul)):
            rules[name] = partial(self._termwise, rule)
            rules[f"{name}_many"] = partial(self._many, rule)
        run.rules |= {(FieldOperation, name): rule for name, rule in rules.items()}

    def array(
        self, name: str, width: Number, content: Content = anything, rows: Number = 1
    ) -> ItemArray:
        return ItemArray(self.paths, name, self.size, width, content, rows)

    def inverse(self, a: Number) -> Unknown:
        return self.paths.entry("inverse", a)

    def expect_sum(self, term: Callable[[Unknown], Number], count: Number) -> Unknown:
        """Returns the sum of the first `count` terms. The next `dot` must add just those."""
        self._sums.append((self.paths.fresh(), term, count))
        return self._sums[-1][0]

    def range(self, at: Cursor, count: Number = 1) -> ItemRange:
        found = at.place(count * self.size)
        self.run.require(found.array.size == self.size, f"{found.array.name} holds no elements")
        return found

    def elements(self, source: ItemRange) -> Callable[[Unknown], Unknown]:
        """Returns an operand. All of it must be valid, as a callee's proof takes that as given."""
        items: Items = source.items()

        def element(i: Unknown) -> Unknown:
            if (found := items(i)) is None:
                raise UnprovedError(f"it passes on a part of {source.array.name} that is not known")
            return self.paths.number(found)

        self.paths.explore(lambda: element(self.paths.between(0, source.length - 1)))
        return element

    def _element(self, at: Cursor) -> Unknown:
        return self.elements(self.range(at))(self.paths.number(0))

    def _write(self, result: ItemRange, items: Items, *operands: ItemRange) -> None:
        """A result is apart from each operand, or in its very place if the callee allows that."""
        first, *params = self.run.call[1].params
        for param, operand in zip(params, operands, strict=False):
            if result.is_apart_from(operand):
                continue
            mine, its = ((one.row, one.start, one.length) for one in (result, operand))
            is_in_place = param.group == first.group and result.array is operand.array
            is_in_place = is_in_place and all(map(Unknown.equals, mine, its))  # may make cases
            self.run.require(is_in_place or result.is_apart_from(operand), "a result overlaps")
        result.write(items)

    def _termwise(
        self, rule: Callable[..., Number], r: Cursor, *operands: Cursor, count: Number = 1
    ) -> None:
        ranges = [self.range(operand, count) for operand in operands]
        given = list(map(self.elements, ranges))
        self._write(self.range(r, count), lambda i: rule(*(one(i) for one in given)), *ranges)

    def _many(
        self, rule: Callable[..., Number], r: Cursor, a: Cursor, b: Cursor, n: Number
    ) -> None:
        self._termwise(rule, r, a, b, count=n)

    def _from_uint(self, r: Cursor, value: Unknown) -> None:
        self.run.require(self.paths.shows(value, 2**32 - 1 - value), "a number is not known")
        self.range(r).write(lambda _: value)

    def _select(self, r: Cursor, a: Cursor, b: Cursor, bit: Unknown) -> None:
        if bit.constant is None:
            raise UnprovedError("a mask is not known")
        is_set = bit.constant % 2**32 != 0
        self._termwise(lambda x, y: y if is_set else x, r, a, b)

    def _scale_add(self, r: Cursor, c: Cursor, a: Cursor, count: Unknown) -> None:
        result, source, factor = self.range(r, count), self.range(a, count), self._element(c)
        old, added = self.elements(result), self.elements(source)
        self._write(result, lambda i: old(i) + factor * added(i), self.range(c), source)

    def _dot(self, r: Cursor, a: Cursor, b: Cursor, count: Unknown) -> None:
        self.run.require(bool(self._sums), "the algorithm has no such sum")
        total, term, wanted = self._sums.pop(0)
        ranges = [self.range(operand, count) for operand in (a, b)]
        x, y = map(self.elements, ranges)

        def check() -> None:
            i = self.paths.between(0, count + wanted)
            found, expected = x(i) * y(i) if i < count else 0, term(i) if i < wanted else 0
            self.run.require(self.paths.same(found, expected), "a sum has other terms")

        self.run.require(self.paths.shows(wanted), "a sum has other terms")
        self.paths.explore(check)
        self._write(self.range(r), lambda _: total, *ranges)
