"""Copies, choices and tests of memory, whatever it stands for, in short code at any size."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import or_
from typing import NamedTuple

from ..algorithms.counting import folded
from ..ir import W64, Builder, Carried, Index, Pointer, Table, Type, Value

_UNROLLED_WORDS = 2
_PICKED_WORDS = 8  # of each entry, in one pass over a table


def offset_table(k: Builder, name: str, numbers: Iterable[int], doc: str) -> Pointer:
    """Returns a table of public numbers, for `load_index(4)`."""
    return k.table(Table.of_numbers(name, numbers, 4, doc))


class Span(NamedTuple):
    """`size` bytes that are handled in words of type `kind`. A result may be any of its inputs.

    A mask is a W64 of all ones or all zeros.
    """

    size: int
    kind: Type

    def parts(self) -> list[tuple[int, int]]:
        """Returns the offset and the length of each word. The last may be short."""
        step = self.kind.size
        return [(start, min(step, self.size - start)) for start in range(0, self.size, step)]

    def load(self, at: Pointer) -> list[Value]:
        return [(at + start).load(self.kind, length) for start, length in self.parts()]

    def store(self, at: Pointer, values: Sequence[Value]) -> None:
        """Writes as many of the values as the bytes take."""
        for i, (start, length) in enumerate(self.parts()):
            (at + start).store(values[i], length)

    def words(self, k: Builder, carried: Carried | None = None) -> Iterator[tuple[Index, int]]:
        """Yields the offset and the length of each word: unrolled if they are few, else looped."""
        step = self.kind.size
        looped = 0 if self.size <= _UNROLLED_WORDS * step else self.size - self.size % step
        for at in k.loop(looped, carried, step):
            yield at, step
        for start in range(looped, self.size, step):
            yield k.index(start), min(step, self.size - start)

    def map(self, rule: Callable[..., Value], r: Pointer, *inputs: Pointer) -> None:
        for at, length in self.words(r.offset.builder):
            (r + at).store(rule(*((x + at).load(self.kind, length) for x in inputs)), length)

    def copy(self, r: Pointer, a: Pointer) -> None:
        self.map(lambda word: word, r, a)

    def clear(self, r: Pointer) -> None:
        r.offset.builder.clear(r, self.size, self.kind)

    def select(self, r: Pointer, mask: Value, if_set: Pointer, if_clear: Pointer) -> None:
        self.map(mask.splat(self.kind).select, r, if_set, if_clear)

    def keep(self, r: Pointer, mask: Value, a: Pointer) -> None:
        """Sets r to a if the mask is set, and to zeros if not."""
        self.map(mask.splat(self.kind).__and__, r, a)

    def swap(self, mask: Value, a: Pointer, b: Pointer) -> None:
        wide = mask.splat(self.kind)
        for at, length in self.words(mask.builder):
            x, y = (a + at).load(self.kind, length), (b + at).load(self.kind, length)
            difference = (x ^ y) & wide
            (a + at).store(x ^ difference, length)
            (b + at).store(y ^ difference, length)

    def all_zero(self, rule: Callable[..., Value], *inputs: Pointer) -> Value:
        """Returns a mask that is set if the rule gives zero for every word."""
        k = inputs[0].offset.builder
        bits = Carried([k.const(self.kind, 0)])
        for at, length in self.words(k, bits):
            bits[0] = bits.values[0] | rule(*((x + at).load(self.kind, length) for x in inputs))
        return folded(bits.values[0], W64, or_).eq(0)

    def is_zero(self, a: Pointer) -> Value:
        return self.all_zero(lambda word: word, a)

    def equal(self, a: Pointer, b: Pointer) -> Value:
        return self.all_zero(Value.__xor__, a, b)

    def pick(self, r: Pointer, table: Pointer, entries: int, number: Value) -> None:
        """Sets r to the entry with a secret number. It reads the whole table."""
        k, kind, step = number.builder, self.kind, self.kind.size
        lane = 32 if kind.is_vector else 64
        wanted = number.splat(kind, lane)

        def pick_part(start: Index | int, size: int) -> None:
            words = [(start + at, length) for at, length in Span(size, kind).parts()]
            state = Carried([wanted, *[k.const(kind, 0)] * len(words)])
            for entry in k.loop(entries * self.size, state, stride=self.size):
                distance, *found = state.values
                hit = distance.eq(0, lane)
                for i, (at, length) in enumerate(words):
                    found[i] |= (table + entry + at).load(kind, length) & hit
                state.values = [distance.sub(1, lane), *found]
            for (at, length), word in zip(words, state.values[1:], strict=True):
                (r + at).store(word, length)

        part = _PICKED_WORDS * step
        rest = self.size % part
        for start in k.loop(self.size - rest, stride=part):
            pick_part(start, part)
        if rest:
            pick_part(self.size - rest, rest)
