"""The public operations as loops over memory, for elements of more than a few registers."""

from collections.abc import Callable, Iterator

from ...ir import W64, Builder, Index, Kernel, Value
from ..operations import truth
from ..protocol import Form
from ..signatures import binary, unary
from . import encoding
from .arithmetic import Karatsuba, wide_size
from .places import Places, each_word

_WINDOWS = (4, 2, 1)  # bits of an exponent that one product takes in
_TABLE_BYTES = 12 * 1024


class LongOperations:
    def __init__(self, f: Karatsuba, layout: str) -> None:
        self.f, self.digits, self.size, self.layout = f, f.digits, f.size, layout
        self.places = Places(f.digits, f.size)
        self.encoded_size = f.field.degree * f.field.coefficient_bytes

    def kernels(self) -> list[Kernel]:
        d = self.digits
        return [
            self._digitwise("add", "r = a + b", d.add),
            self._digitwise("sub", "r = a - b", d.sub),
            *(self._neg(), self._select(), self._cswap(), self._equal()),
            *(self._from_bytes(), self._to_bytes(), self._from_uint(), self._pow(), self._dot()),
        ]

    def _builder(self, name: str, computes: str, **notes: str) -> Builder:
        return Builder(name, f"{computes}, in {self.f.field}.", layout=self.layout, **notes)

    def _digitwise(self, name: str, computes: str, rule: Callable[..., Value]) -> Kernel:
        k = self._builder(name, computes)
        self.places.map(rule, *binary(k, self.size))
        return k.finish()

    def _neg(self) -> Kernel:
        k, d = self._builder("neg", "r = -a"), self.digits
        self.places.map(lambda word: d.trim(d.opposite(word)), *unary(k, self.size))
        return k.finish()

    def _select(self) -> Kernel:
        k = self._builder("select", "r = bit ? b : a")
        r, a, b = binary(k, self.size)
        self.places.select(r, truth(k.word("bit")), b, a)
        return k.finish()

    def _cswap(self) -> Kernel:
        k, kind = self._builder("cswap", "swaps a and b unless bit is 0"), self.digits.kind
        a = k.inout("a", self.size)
        b, mask = k.inout("b", self.size, a), truth(k.word("bit")).splat(kind)
        for at in each_word(k, self.digits, self.size):
            x, y = (a + at).load(kind), (b + at).load(kind)
            (a + at).store(x ^ ((x ^ y) & mask))
            (b + at).store(y ^ ((x ^ y) & mask))
        return k.finish()

    def _equal(self) -> Kernel:
        k = self._builder("equal", "1 if a = b, else 0")
        return k.finish(self.places.equal(*(k.input(name, self.size) for name in "ab")) & 1)

    def _encoded_words(self, k: Builder) -> Iterator[tuple[Index | int, int]]:
        """The number of each word, and of its digits."""
        whole, rest = divmod(self.f.field.degree, self.digits.per_word)
        for word in k.loop(whole):
            yield word, self.digits.per_word
        if rest:
            yield whole, rest

    def _from_bytes(self) -> Kernel:
        k = self._builder("from_bytes", "r = the element that `in` encodes, or 0 and the result -1")
        r, d = k.output("r", self.size), self.digits
        source, digits = k.input("in", self.encoded_size, r), k.scratch("digits", self.size)
        for word, count in self._encoded_words(k):
            (digits + word * d.kind.size).store(encoding.read(d, source, word, count))
        used = self.f.saved_size(Form.ELEMENT)
        k.clear(digits + used, self.size - used, d.kind)
        canonical = self.places.none(lambda word: encoding.excess(d, word), digits)
        self.places.keep(r, canonical, digits)
        return k.finish(~canonical)

    def _to_bytes(self) -> Kernel:
        k, d = self._builder("to_bytes", "out = the encoding of a"), self.digits
        out = k.output("out", self.encoded_size)
        a = k.input("a", self.size, out)
        for word, count in self._encoded_words(k):
            encoding.write(d, out, word, count, (a + word * d.kind.size).load(d.kind))
        return k.finish()

    def _from_uint(self) -> Kernel:
        k = self._builder("from_uint", "r = value modulo the characteristic")
        self.places.set(k.output("r", self.size), encoding.digit_of(self.digits, k.word("value")))
        return k.finish()

    def _pow(self) -> Kernel:
        size, places, mul = self.size, self.places, self.f.kernels["mul"]
        window = next((w for w in _WINDOWS if size << w <= _TABLE_BYTES), 1)
        method = f"Windows of {window} bits from the top. Each reads the whole table of powers."
        k = self._builder("pow", "r = a^exponent, with 0^0 = 1", method=method)
        r, a = unary(k, size)
        exponent, length = k.input("exponent", None, r), k.count("len")
        powers = k.scratch("powers", size << window)
        total, factor = k.scratch("total", size), k.scratch("factor", size)
        for place in (powers, total):
            places.set(place, k.const(W64, 1))
        for at in k.loop((size << window) - size, stride=size):
            k.call(mul, powers + at + size, powers + at, a)
        for bit in k.loop(length * 8, stride=window):
            for _ in k.loop(window):
                k.call(mul, total, total, total)
            low = length * 8 - window - bit
            digit = ((exponent + (low >> 3)).load(W64, 1) >> (low & 7).data()) & ((1 << window) - 1)
            places.copy(factor, powers)
            for i in k.loop((1 << window) - 1):
                places.select(factor, digit.eq((i + 1).data()), powers + (i + 1) * size, factor)
            k.call(mul, total, total, factor)
        places.copy(r, total)
        return k.finish()

    def _dot(self) -> Kernel:
        f, d = self.f, self.digits
        method = "Unreduced products are summed, and reduced once."
        k = self._builder("dot", "r = the sum of a[i] * b[i] for i < count", method=method)
        r, a, b = binary(k, None)
        count, used = k.count("count"), f.saved_size(Form.WIDE)
        total, term = (
            k.scratch(name, wide_size(d.p, f.field.degree)) for name in ("total", "term")
        )
        k.clear(total, used, d.kind)
        for at in k.loop(count * self.size, stride=self.size):
            k.call(f.kernels["mul_wide"], term, a + at, b + at)
            Places(d, used).map(d.add, total, total, term)
        k.call(f.kernels["reduce"], r, total)
        return k.finish()
