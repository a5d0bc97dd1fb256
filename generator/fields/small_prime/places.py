"""Work on elements in memory that goes digit by digit. Its code is short for any degree."""

from collections.abc import Callable, Iterator

from ...ir import W64, Builder, Carried, Index, Pointer, Value
from .digits import Digits

_UNROLLED_WORDS = 2


def each_word(
    k: Builder, digits: Digits, size: int, carried: Carried | None = None
) -> Iterator[Index | int]:
    """The offsets of the words in `size` bytes: unrolled if they are few, else as a loop."""
    step = digits.kind.size
    if size <= _UNROLLED_WORDS * step:
        yield from range(0, size, step)
    else:
        yield from k.loop(size, carried, step)


class Places:
    """Elements of `size` bytes. A result may be any of its inputs."""

    def __init__(self, digits: Digits, size: int) -> None:
        self.digits, self.size = digits, size
        self._piece = min(size, digits.kind.size)

    def _words(self, places: tuple[Pointer, ...], at: Index | int) -> list[Value]:
        return [(place + at).load(self.digits.kind, self._piece) for place in places]

    def map(self, rule: Callable[..., Value], r: Pointer, *inputs: Pointer) -> None:
        for at in each_word(r.offset.builder, self.digits, self.size):
            (r + at).store(rule(*self._words(inputs, at)), self._piece)

    def copy(self, r: Pointer, a: Pointer) -> None:
        self.map(lambda word: word, r, a)

    def set(self, r: Pointer, digit: Value) -> None:
        """To an element of GF(p), given as a W64."""
        k, kind = digit.builder, self.digits.kind
        r.store(digit.resize(kind), self._piece)
        k.clear(r + self._piece, self.size - self._piece, kind)

    def select(self, r: Pointer, mask: Value, if_set: Pointer, if_clear: Pointer) -> None:
        """`mask` is a W64."""
        self.map(mask.splat(self.digits.kind).select, r, if_set, if_clear)

    def keep(self, r: Pointer, mask: Value, a: Pointer) -> None:
        """r = a where the W64 `mask` is set, else 0."""
        wide = mask.splat(self.digits.kind)
        self.map(lambda word: word & wide, r, a)

    def scale(self, r: Pointer, a: Pointer, digit: Value) -> None:
        d = self.digits
        factor = d.sums.known(digit.splat(d.kind, d.sums.lane) if d.kind.is_vector else digit)
        self.map(lambda word: d.merge(*(d.sums.scale(x, factor) for x in d.split(word))), r, a)

    def none(self, rule: Callable[..., Value], *inputs: Pointer) -> Value:
        """A W64 of all ones if the rule gives only zeros, else of zeros."""
        k = inputs[0].offset.builder
        bits = Carried([k.const(self.digits.kind, 0)])
        for at in each_word(k, self.digits, self.size, bits):
            bits.values = [bits.values[0] | rule(*self._words(inputs, at))]
        return self.digits.word_of(bits.values[0]).eq(0)

    def equal(self, a: Pointer, b: Pointer) -> Value:
        return self.none(lambda x, y: x ^ y, a, b)

    def first_digit(self, a: Pointer) -> Value:
        return self.digits.scalars.known(a.load(W64, self.digits.size))
