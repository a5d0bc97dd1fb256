"""In a layer of TTS, each equation has each known variable in one quadratic term.

Which variables meet is public and follows from the parameters, so they are gathered at fixed
addresses. Only the coefficients are secret.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ....algebra.integers import ceil_div
from ....algorithms.matrices.products import digitwise, map_words
from ....fields.digits import DigitField
from ....ir import W64, Builder, Kernel, Pointer, Table, Value
from .layer import Layer

_DOMAIN_PATTERN = 3


def nonzero_marks_kernel(field: DigitField) -> Kernel:
    """Builds (marks, digits, count), with which the driver skips coefficients that are zero."""
    k = Builder("mark_nonzero", "marks[i] = 0 if digit i is 0, else 1", layout=field.layout)
    marks, digits = k.output("marks", None), k.input("digits", None)
    for i in k.loop(k.count("count")):
        (marks + i).store((-(digits + i * field.size).load(W64, field.size)) >> 63, 1)
    return k.finish()


class SparseTerm(NamedTuple):
    i: int
    j: int
    equation: int


@dataclass(frozen=True)
class SparseLayer(Layer):
    label: str

    def _permutation(self, index: int) -> list[int]:
        """Returns the known variables, sorted by 8 bytes of SHAKE256 each."""
        seed = bytes([_DOMAIN_PATTERN, *self.label.encode(), 0, self.number, index])
        stream = hashlib.shake_256(seed).digest(8 * self.known)
        return sorted(range(1, self.known + 1), key=lambda i: stream[8 * i - 8 : 8 * i])

    @cached_property
    def _terms(self) -> tuple[list[SparseTerm], list[SparseTerm], list[SparseTerm]]:
        """Returns the terms with an oil, those with two known variables, and the linear ones."""
        oil, (rounds, left) = self.oil, divmod(self.known, self.oil)
        orders, half = [self._permutation(e) for e in range(oil)], ceil_div(left, 2)
        mixed = [
            SparseTerm(order[s * oil + j], self.known + 1 + j, e)
            for s in range(rounds)
            for e, order in enumerate(orders)
            for j in range(oil)
        ]
        pairs = [
            SparseTerm(order[t], order[t + half if t + half < self.known else t], e)
            for t in range(rounds * oil, rounds * oil + half)
            for e, order in enumerate(orders)
        ]
        linear = [SparseTerm(i, 0, t % oil) for t, i in enumerate(self._permutation(oil))]
        return mixed, pairs, linear

    @property
    def terms(self) -> list[SparseTerm]:
        """Returns all terms in the order of the key."""
        return [term for kind in self._terms for term in kind]

    @property
    def coefficients(self) -> int:
        return len(self.terms)

    @property
    def system_bytes(self) -> int:
        return (self.coefficients + self.oil + len(self._terms[1])) * self.format.size

    def _table(self, k: Builder, what: str, doc: str, values: Sequence[int], size: int) -> Pointer:
        return k.table(Table.of_numbers(f"layer_{self.number}_{what}", values, size, doc))

    def _gather(
        self,
        k: Builder,
        field: DigitField,
        out: Pointer,
        x: Pointer,
        what: str,
        indices: Sequence[int],
    ) -> None:
        picks = self._table(k, what, f"the {what} factor of some terms", indices, 1)
        field = field.for_rows(len(indices))

        def look_up(wanted: Value) -> Value:
            low, high = wanted & field.kind.repeat(15, 8), wanted & field.kind.repeat(0xF0, 8)
            return k.xor_all(
                (x + at).load_splat(field.kind, 16).lookup(low) & high.eq(at, 8)
                for at in range(0, self.known + 1, 16)
            )

        if field.has_lookup:
            map_words(field, len(indices), look_up, out, picks)
            return
        for at, count in k.pieces(len(indices), W64):
            for t in range(count):
                digit = (x + (picks + at + t).load_index(1) * field.size).load(W64, field.size)
                (out + (at + t) * field.size).store(digit, field.size)

    def _system(
        self,
        k: Builder,
        field: DigitField,
        a: Pointer,
        b: Pointer,
        x: Pointer,
        y: Pointer,
        key: Pointer,
    ) -> None:
        (mixed, pairs, _), oil, count = self._terms, self.oil, self.coefficients
        rest, partners = a + len(mixed) * field.size, a + (count + oil) * field.size
        with k.step("each coefficient times its known variables"):
            self._gather(k, field, a, x, "first", [term.i for term in self.terms])
            digitwise(field, count, "mul", a, a, key)
            if pairs:
                self._gather(k, field, partners, x, "second", [term.j for term in pairs])
                digitwise(field, len(pairs), "mul", rest, rest, partners)
        with k.step("the terms without oil"):
            k.clear(a + count * field.size, oil * field.size, field.for_rows(oil * field.size).kind)
            digitwise(field, oil, "sub", b, y, rest)
            for row in k.loop(ceil_div(count - len(mixed), oil) - 1):
                digitwise(field, oil, "sub", b, b, rest + (row + 1) * (oil * field.size))
        with k.step("the matrix: the identity, plus the terms with oil"):
            identity = [int(i == j) for i in range(oil) for j in range(oil)]
            start = self._table(k, "identity", "each equation's own oil", identity, field.size)
            digitwise(field, oil * oil, "add", a, a, start)
            for s in k.loop(self.known // oil - 1):
                digitwise(field, oil * oil, "add", a, a, a + (s + 1) * (oil * oil * field.size))

    def _place(self, k: Builder, form: Pointer, key: Pointer) -> None:
        size = self.format.size
        offsets = [at for term in self.terms if isinstance(at := self.cell(*term), int)]
        cells = self._table(k, "cells", "where each term lies in the form", offsets, 4)
        for t in k.loop(self.coefficients):
            (form + (cells + t * 4).load_index(4)).store((key + t * size).load(W64, size), size)
        for e in k.loop(self.oil):
            (form + self.cell(0, e + self.known + 1, e)).store(k.const(W64, 1), size)
