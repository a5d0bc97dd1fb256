"""The field operations as loops over memory, for elements of more than a few registers."""

from collections.abc import Iterator

from ...ir import Builder, Index, Pointer, Value
from ..in_memory import InLoops
from ..memory import Span
from ..protocol import Form
from . import encoding
from .arithmetic import LongArithmetic


class DigitLoops(InLoops):
    f: LongArithmetic

    def add(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self.span.map(self.f.digits.add, r, a, b)

    def sub(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self.span.map(self.f.digits.sub, r, a, b)

    def neg(self, r: Pointer, a: Pointer) -> None:
        d = self.f.digits
        self.span.map(lambda word: d.trim(d.opposite(word)), r, a)

    def add_wide(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        Span(self.f.saved_size(Form.WIDE), self.f.kind).map(self.f.digits.add, r, a, b)

    def _encoded_words(self, k: Builder) -> Iterator[tuple[Index | int, int]]:
        """Yields the number of each word, and of its digits."""
        whole, rest = divmod(self.field.degree, self.f.digits.per_word)
        for word in k.loop(whole):
            yield word, self.f.digits.per_word
        if rest:
            yield whole, rest

    def decode(self, r: Pointer, source: Pointer) -> Value:
        k, d, size = r.offset.builder, self.f.digits, self.f.size
        digits, used = k.scratch("digits", size), self.f.saved_size(Form.ELEMENT)
        for word, count in self._encoded_words(k):
            (digits + word * d.kind.size).store(encoding.read(d, source, word, count))
        k.clear(digits + used, size - used, d.kind)
        canonical = self.span.all_zero(lambda word: encoding.excess(d, word), digits)
        self.span.keep(r, canonical, digits)
        return ~canonical

    def encode(self, out: Pointer, a: Pointer) -> None:
        d = self.f.digits
        for word, count in self._encoded_words(out.offset.builder):
            encoding.write(d, out, word, count, (a + word * d.kind.size).load(d.kind))

    def from_word(self, r: Pointer, word: Value) -> None:
        self.f.store_digit(r, encoding.digit_of(self.f.digits, word))
