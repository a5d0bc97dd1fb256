"""The kernels of the field interface, written once against the protocol.

Each is named after its public function and takes the same arguments, so other kernels call them
too. A kernel is built when it is first asked for.
"""

from collections.abc import Callable
from functools import cached_property

from ..ir import W64, Builder, Carried, Index, Kernel, Value
from .protocol import Field, Form, Reduced
from .signatures import binary, unary

_WINDOW = 4  # bits of an exponent that one product takes in; divides 8


def truth(bit: Value) -> Value:
    """All ones if a C `unsigned` is not zero. The upper half of its register is undefined."""
    return (-(bit & 0xFFFFFFFF)).sar(63)


def _power_of_two(k: Builder, exponent: Index, modulus: int) -> Index:
    """2^exponent modulo a number below 2^14, for an exponent of 32 bits."""
    reciprocal = (1 << 44) // modulus + 1  # gives the exact quotient of anything below 2^29
    power = Carried([k.index(1).value()])
    for i in k.loop(32, power):
        last = Index.of(power.values[0])
        doubled = (last * last) << ((exponent >> (31 - i)) & 1)
        power.values = [(doubled - ((doubled * reciprocal) >> 44) * modulus).value()]
    return Index.of(power.values[0])


class Operations:
    def __init__(self, field: Field) -> None:
        self.field, self.f, self.size = field, field.single, field.size
        # These fill the caches of the properties below.
        vars(self).update({kernel.name: kernel for kernel in field.own_kernels()})

    def _builder(self, name: str, computes: str, **notes: str) -> Builder:
        computes = f"{computes}, in {self.field.description}."
        return Builder(name, computes, layout=self.field.layout, **notes)

    def _of_one(
        self, name: str, computes: str, rule: Callable[[Reduced], Reduced], **notes: str
    ) -> Kernel:
        k = self._builder(name, computes, **notes)
        r, a = unary(k, self.size)
        self.f.store(r, rule(self.f.load(a)))
        return k.finish()

    def _of_two(
        self, name: str, computes: str, rule: Callable[[Reduced, Reduced], Reduced], **notes: str
    ) -> Kernel:
        k = self._builder(name, computes, **notes)
        r, a, b = binary(k, self.size)
        self.f.store(r, rule(self.f.load(a), self.f.load(b)))
        return k.finish()

    @cached_property
    def from_bytes(self) -> Kernel:
        k = self._builder("from_bytes", "r = the element that `in` encodes, or 0 and the result -1")
        r = k.output("r", self.size)
        value, bad = self.field.decode(k.input("in", self.field.encoded_size, r))
        self.f.store(r, self.f.select(self.f.mask(bad), self.f.zero(k), value))
        return k.finish(bad)

    @cached_property
    def to_bytes(self) -> Kernel:
        k = self._builder("to_bytes", "out = the encoding of a")
        out = k.output("out", self.field.encoded_size)
        self.field.encode(out, self.f.load(k.input("a", self.size, out)))
        return k.finish()

    @cached_property
    def from_uint(self) -> Kernel:
        k = self._builder("from_uint", "r = value modulo the characteristic")
        self.f.store(k.output("r", self.size), self.field.from_word(k.word("value")))
        return k.finish()

    @cached_property
    def add(self) -> Kernel:
        return self._of_two("add", "r = a + b", self.f.add)

    @cached_property
    def sub(self) -> Kernel:
        return self._of_two("sub", "r = a - b", self.f.sub)

    @cached_property
    def neg(self) -> Kernel:
        return self._of_one("neg", "r = -a", self.f.neg)

    @cached_property
    def mul(self) -> Kernel:
        k = self._builder("mul", "r = a * b", method=self.field.method)
        r, a, b = binary(k, self.size)
        self.f.store(r, self.f.reduce(self.f.multiply_at(a, b)))
        return k.finish()

    @cached_property
    def sqr(self) -> Kernel:
        return self._of_one("sqr", "r = a^2", self.f.sqr)

    @cached_property
    def inv(self) -> Kernel:
        return self.field.inverse()

    @cached_property
    def sqrt(self) -> Kernel:
        return self.field.square_root()

    @cached_property
    def mul_wide(self) -> Kernel:
        k = self._builder("mul_wide", "r = a * b, not reduced")
        r = k.output("r", self.field.wide_size)
        a, b = (k.input(name, self.size) for name in "ab")
        self.field.store_wide(r, self.f.multiply_at(a, b))
        return k.finish()

    @cached_property
    def reduce(self) -> Kernel:
        k = self._builder("reduce", "r = the element that the unreduced product a stands for")
        r, a = k.output("r", self.size), k.input("a", self.field.wide_size)
        self.f.store(r, self.f.reduce(self.field.load_wide(a)))
        return k.finish()

    @cached_property
    def select(self) -> Kernel:
        k, f = self._builder("select", "r = bit ? b : a"), self.f
        r, a, b = binary(k, self.size)
        f.store(r, f.select(f.mask(truth(k.word("bit"))), f.load(b), f.load(a)))
        return k.finish()

    @cached_property
    def cswap(self) -> Kernel:
        k, f = self._builder("cswap", "swaps a and b unless bit is 0"), self.f
        a = k.inout("a", self.size)
        b = k.inout("b", self.size, a)
        mask, x, y = f.mask(truth(k.word("bit"))), f.load(a), f.load(b)
        f.store(a, f.select(mask, y, x))
        f.store(b, f.select(mask, x, y))
        return k.finish()

    @cached_property
    def equal(self) -> Kernel:
        k, f = self._builder("equal", "1 if a = b, else 0"), self.f
        a, b = (f.load(k.input(name, self.size)) for name in "ab")
        return k.finish(f.is_zero(f.sub(a, b)).resize(W64) & 1)

    @cached_property
    def is_zero(self) -> Kernel:
        k, f = self._builder("is_zero", "-1 if a = 0, else 0"), self.f
        return k.finish(f.is_zero(f.load(k.input("a", self.size))))

    @cached_property
    def copy(self) -> Kernel:
        k = self._builder("copy", "r = a")
        self.f.copy(*unary(k, self.size))
        return k.finish()

    @cached_property
    def pow(self) -> Kernel:
        method = f"Windows of {_WINDOW} bits from the top. Each reads the whole table of powers."
        k = self._builder("pow", "r = a^exponent, with 0^0 = 1", method=method)
        f, size, entries = self.f, self.size, 1 << _WINDOW
        r, a = unary(k, size)
        exponent, length = k.input("exponent", None, r), k.count("len")
        powers = k.scratch("powers", entries * size)
        total, factor = k.scratch("total", size), k.scratch("factor", size)
        with k.step("table of powers"):
            f.store(powers, f.constant(k, 1))
            f.store(total, f.constant(k, 1))
            for at in k.loop((entries - 1) * size, stride=size):
                k.call(self.mul, powers + at + size, powers + at, a)
        for bit in k.loop(length * 8, stride=_WINDOW):
            with k.step("make room for a digit"):
                for _ in k.loop(_WINDOW):
                    k.call(self.sqr, total, total)
            with k.step("pick the digit's power"):
                place = length * 8 - _WINDOW - bit
                digit = ((exponent + (place >> 3)).load(W64, 1) >> (place & 7).data()) & (
                    entries - 1
                )
                picked = Carried(f.zero(k))
                for i in k.loop(entries, picked):
                    hit = f.mask(digit.eq(i.data()))
                    picked.values = f.select(hit, f.load(powers + i * size), picked.values)
                f.store(factor, picked.values)
                k.call(self.mul, total, total, factor)
        f.store(r, f.load(total))
        return k.finish()

    @cached_property
    def gamma(self) -> Kernel:
        degree, levels = self.field.degree, self.field.degree.bit_length()
        method = (
            f"One call for k < {levels}. The Frobenius map has order {degree}, so any other k "
            f"takes one call for each bit of 2^k mod {degree}."
        )
        k = self._builder("gamma", "r = a^(p^(2^k))", method=method)
        r, a = unary(k, self.size)
        level = k.count("k") & 0xFFFFFFFF
        for i in range(levels):
            with k.when(level.equals(i)):
                k.call(self.field.gamma(i), r, a)
        with k.step("a large k"), k.when(level >= levels):
            times = _power_of_two(k, level, degree)
            self.f.copy(r, a)
            for i in range(levels):
                with k.when((times & (1 << i)).differs(0)):
                    k.call(self.field.gamma(i), r, r)
        return k.finish()

    def _split(self, count: Index, group: int) -> tuple[Index, Index]:
        """The bytes of an array that fill whole groups, and the bytes after them."""
        rest = count & (group - 1)
        return (count - rest) * self.size, rest * self.size

    @cached_property
    def mul_many(self) -> Kernel:
        lanes = self.field.lanes
        # A short product is one long chain of operations, so two are interleaved.
        short = self.field.inline and lanes.count(Form.ELEMENT) == 1
        group = lanes.width * (2 if short else 1)
        method = f"{group} at a time."
        k = self._builder("mul_many", "r[i] = a[i] * b[i] for i < count", method=method)
        r, a, b = binary(k, None)
        count = k.count("count")
        if lanes.width == 1 and not self.field.inline:
            for at in k.loop(count * self.size, stride=self.size):
                k.call(self.mul, r + at, a + at, b + at)
            return k.finish()
        whole, rest = self._split(count, group)
        for at in k.loop(whole, stride=group * self.size):
            places = [at + i * self.size for i in range(0, group, lanes.width)]
            products = [lanes.reduce(lanes.multiply_at(a + i, b + i)) for i in places]
            for place, product in zip(places, products, strict=True):
                lanes.store(r + place, product)
        if group > 1:
            with k.step("elements left over"):
                for at in k.loop(rest, stride=self.size):
                    k.call(self.mul, r + whole + at, a + whole + at, b + whole + at)
        return k.finish()

    @cached_property
    def dot(self) -> Kernel:
        lanes = self.field.lanes
        method = f"Unreduced products are summed, {lanes.width} at a time, and reduced once."
        k = self._builder("dot", "r = the sum of a[i] * b[i] for i < count", method=method)
        r, a, b = binary(k, None)
        count, total = k.count("count"), Carried(lanes.zero(k, Form.WIDE))

        def take(x: Reduced, y: Reduced) -> None:
            term = lanes.multiply(lanes.prepare(x), lanes.prepare(y))
            total.values = lanes.accumulate(total.values, term)

        if lanes.width == 2 and not self.field.inline:
            # One copy of a long product: a last element alone fills both lanes, and one is cleared.
            for i in k.loop(count, total, stride=2):
                paired = (i + 1 - count) >> 63
                places = i * self.size, (i + paired) * self.size
                x, y = (lanes.load_lanes([array + at for at in places]) for array in (a, b))
                both = [lanes.mask(k.const(W64, -1))], [lanes.mask(-paired.data())]
                (kept,) = lanes.mix(*both, [0, 2])
                take([value & kept for value in x], y)
        else:
            whole, rest = self._split(count, lanes.width)
            for at in k.loop(whole, total, stride=lanes.width * self.size):
                take(lanes.load(a + at), lanes.load(b + at))
            for at in k.loop(rest if lanes.width > 1 else 0, total, stride=self.size):
                take(lanes.load_lanes([a + whole + at]), lanes.load_lanes([b + whole + at]))
        lanes.store_lane(r, lanes.sum_lanes(lanes.reduce(total.values)))
        return k.finish()
