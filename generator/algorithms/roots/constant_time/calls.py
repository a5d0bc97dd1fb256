"""Vectors of elements in memory, and the calls that work on them."""

from collections.abc import Iterator
from dataclasses import dataclass

from ....contracts import AllRoots, RootStep
from ....fields import Field
from ....ir import Builder, Index, Pointer, Table, Value

Count = Index | int


@dataclass(frozen=True)
class Vector:
    """Entry i is `step` bytes after entry i - 1. It may be one element, or a row of them."""

    start: Pointer
    step: Count

    def __getitem__(self, i: Count) -> Pointer:
        return self.start + i * self.step

    def after(self, count: Count) -> "Vector":
        return Vector(self[count], self.step)


class ElementCalls:
    """Builds the kernel of one step. A *flag* is a word that is 1 or 0."""

    def __init__(self, field: Field, step: RootStep | AllRoots) -> None:
        self.k = Builder(f"all_roots_{step.name}", step, layout=field.layout)
        self.operations, self.size = field.operations, field.size

    def __call__(self, operation: str, *args: Pointer | Value | Count) -> None:
        self.k.call(getattr(self.operations, operation), *args)

    def vector(self, start: Pointer, width: Count = 1) -> Vector:
        return Vector(start, width * self.size)

    def reads(self, name: str, width: Count = 1) -> Vector:
        return self.vector(self.k.input(name, None), width)

    def updates(self, name: str, width: Count = 1) -> Vector:
        return self.vector(self.k.inout(name, None), width)

    def element(self, name: str) -> Pointer:
        return self.k.shared_scratch(name, self.size)

    @property
    def zero(self) -> Pointer:
        return self.k.table(Table("zero_element", bytes(self.size), "The element 0."))

    def downwards(self, count: Index) -> Iterator[Index]:
        return (count - 1 - done for done in self.k.loop(count))

    def equal(self, a: Pointer, b: Pointer) -> Value:
        return self.k.call_value(self.operations.equal, a, b)

    def copy(self, r: Vector, a: Vector, count: Count) -> None:
        for i in self.k.loop(count):
            self("select", r[i], a[i], a[i], 0)

    def fill(self, r: Vector, value: int, count: Count) -> None:
        for i in self.k.loop(count):
            self("from_uint", r[i], value)

    def extend(self, terms: Vector, tail: Vector, degree: Index, count: Count) -> None:
        """Appends `count` terms to the first `degree` of a sequence, by its recurrence."""
        for i in self.k.loop(count):
            self("dot", terms[degree + i], tail.start, terms[i], degree)

    def reduce_row(
        self, rows: Vector, top: Index, tail: Vector, degree: Index, width: Count
    ) -> None:
        """Replaces the term X^top of `width` polynomials by lower ones."""
        for i in self.k.loop(degree):
            self("scale_add", rows[top - degree + i], tail[i], rows[top], width)
