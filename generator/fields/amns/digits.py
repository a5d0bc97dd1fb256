"""GF(p) as n signed digits of at most rho, which every operation restores.

| Operation | Subtracts Q G, where Q is | And then |
|---|---|---|
| division by 2^32, after a product | c / G modulo 2^32 | keeps the upper half of each digit |
| rounding, after a sum | c / G to the nearest integers | |

Digits that stand for 0 are Q G for a small Q, so a division leaves exactly zeros of them alone.
That is the test for equality.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from ...algebra.amns import PHI, Amns, ring_modulus
from ...algebra.integers import ceil_div
from ...algebra.odd_field import OddField
from ...contracts import DigitDivision, DigitLayout
from ...ir import W64, Builder, Carried, Kernel, Pointer, Table, Value
from ...targets import Target
from ..large_prime import words
from ..large_prime.coefficients import CoefficientPrices, PrimeField
from ..large_prime.reduction import Montgomery
from ..large_prime.words import StoredWords
from ..pricing import price
from .vectors import DigitVectors, negated

_CHUNK = 3  # bytes of a number that are converted as one factor
# Estimates of the chains of operations, at the start and the end, that nothing overlaps.
_PRODUCT_DEPTH, _DIVISION_DEPTH = 16, 10


@cache
def term_cycles(target: Target) -> float:
    """Returns the cycles of one vector of products of digits, loaded and added."""
    vectors = DigitVectors(8, target)
    cost = price(target, lambda r, a, b: vectors.product(r, a, b, add=False))
    return cost.throughput * vectors.lanes / 128


class AmnsDigits(PrimeField):
    """A coefficient of a product sums at most `terms` products, divided `divisions` times.

    Every product comes out `gain` times too large; see `plain_dft`.
    """

    base_product = "windows"
    widest = False  # whether to use the widest vectors

    def __init__(
        self,
        system: Amns,
        algebra: OddField,
        target: Target,
        rho: int,
        terms: int,
        divisions: int,
        gain: int = 1,
    ) -> None:
        super().__init__(algebra, target)
        self.system, self.rho, self.divisions = system, rho, divisions
        self.vectors = v = DigitVectors(n := system.dimension, target, self.widest)
        self.size, self.wide_size, self.gain = v.size(32), v.size(64), gain
        self.most_terms = terms // gain
        self.radix = PHI**divisions * pow(gain, -1, self.prime)
        self.register_size, self._dividing = v.kind.size, cache(self._division)
        self._chunk_count = ceil_div(max(self.encoded_size, 8), _CHUNK)
        over_gain = f" / {gain}" if gain > 1 else ""
        self.layout = (
            f"A coefficient a is {n} signed 32-bit digits d, with |d[i]| <= {rho}. The sum of "
            f"d[i] gamma^i is a 2^{32 * divisions}{over_gain} modulo p, where "
            f"gamma^{n} = {system.wrap}."
        )
        self.digit_layout = DigitLayout(
            n, 4, self.size, 4, system.gamma, self.radix, (-rho, rho), system.basis
        )
        self._modulus = ring_modulus(n, system.wrap)
        self.method = (
            f"Digits multiply modulo {self._modulus}. A coefficient sums at most {terms} such "
            f"products, so its digits are at most {terms * system.product_weight * rho**2} < 2^63. "
            "Dividing by 2^32 "
            f"{'once' if divisions == 1 else 'twice'} brings them back to at most {rho}."
        )
        self.prices = self._prices()

    def _prices(self) -> CoefficientPrices:
        v, system, n = self.vectors, self.system, self.system.dimension
        cpu, step, count = self.target.cpu, term_cycles(self.target), self.size // v.kind.size
        division = step * (v.terms(system.inverse, 32) + v.terms(system.basis, 64) + n)
        return CoefficientPrices(
            product=step * 2 * n * count + cpu.chain_cycles(_PRODUCT_DEPTH),
            reduction=self.divisions * (division + cpu.chain_cycles(_DIVISION_DEPTH)),
            factor_sum=count / cpu.rates["store"],
            wide_sum=2 * count / cpu.rates["store"],
        )

    def stored(self, value: int) -> bytes:
        digits = self.system.digits(value * self.radix)
        data = b"".join(digit.to_bytes(4, "little", signed=True) for digit in digits)
        return data.ljust(self.size, b"\0")

    def _multiples(self, quotient: Iterator[Value], k: Builder, lane: int) -> Iterator[Value]:
        """Returns Q G."""
        held = k.shared_scratch("quotient", self.size)
        self._write(held, quotient)
        return self.vectors.times(held, 4, self.system.basis, lane, "basis")

    def _write(self, r: Pointer, values: Iterator[Value]) -> None:
        for i, value in enumerate(values):
            (r + i * value.type.size).store(value)

    def _batch(self, count: int) -> int:
        """Returns how many of `count` coefficients to divide at once."""
        return 1

    def _divide(self, r: Pointer, c: Pointer, lane: int, count: int) -> None:
        k, v = r.offset.builder, self.vectors
        assert count == 1
        with k.step("divide by 2^32"):
            quotient = v.times(c, lane // 8, self.system.inverse, 32, "basis_inverse")
            multiples = self._multiples(quotient, k, 64)
            if lane == 32:  # c is below 2^31 and cancels the low half, so rounding does as well
                half = k.const(v.kind, v.kind.repeat(2**31, 64))
                self._write(r, v.high_halves(half - x for x in multiples))
                return
            places = (c + at for at in range(0, self.wide_size, v.kind.size))
            exact = (at.load(v.kind) - x for at, x in zip(places, multiples, strict=True))
            *whole, last = v.high_halves(exact)
            r.store_words([*whole, last & (v.kind.ones >> (32 * (v.width - v.dimension)))])

    def _division(self, lane: int, batch: int) -> Kernel:
        name = f"base_divide_{lane}" if batch == 1 else f"base_divide_{lane}_by_{batch}"
        contract = DigitDivision(lane // 8, self.vectors.size(lane), batch)
        k = Builder(name, contract, layout=self.layout)
        r = k.output("r", None)
        a = k.input("a", None, r if lane == 32 else None)
        for i in k.loop(k.count("count"), stride=batch):
            self._divide(r + i * self.size, a + i * self.vectors.size(lane), lane, batch)
        return k.finish()

    def reduce_all(self, r: Pointer, a: Pointer, count: int) -> None:
        k, batch = r.offset.builder, self._batch(count)
        whole = count - count % batch
        for lane, source in ((64, a), (32, r))[: self.divisions]:
            k.call(self._dividing(lane, batch), r, source, whole)
            if whole < count:
                rest = r + whole * self.size, source + whole * self.vectors.size(lane)
                k.call(self._dividing(lane, 1), *rest, count - whole)

    def _combine(self, r: Pointer, a: Pointer, b: Pointer, sign: int) -> None:
        for at in self.vectors.parts(r.offset.builder, 32):
            x, y = ((place + at).load(self.vectors.kind) for place in (a, b))
            (r + at).store(x.add(y, 32) if sign > 0 else x.sub(y, 32))

    def _combine_rounded(self, r: Pointer, a: Pointer, b: Pointer, sign: int) -> None:
        k, v = r.offset.builder, self.vectors
        self._combine(r, a, b, sign)
        with k.step("subtract the nearest digits that stand for 0"):
            scaled = v.times(r, 4, self.system.reciprocal, 64, "basis_reciprocal")
            multiples = self._multiples(v.high_halves(x + 2**31 for x in scaled), k, 32)
            pairs = zip(range(0, self.size, v.kind.size), multiples, strict=True)
            self._write(r, ((r + at).load(v.kind).sub(x, 32) for at, x in pairs))

    def add(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self._combine_rounded(r, a, b, 1)

    def sub(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self._combine_rounded(r, a, b, -1)

    def neg(self, r: Pointer, a: Pointer) -> None:
        r.store_words([negated(x, 32) for x in self.vectors.load(a, 32)])

    def difference(self, a: Pointer, b: Pointer) -> Value:
        k = a.offset.builder
        rest = k.shared_scratch("difference", self.size)
        self._combine(rest, a, b, -1)
        k.call(self._dividing(32, 1), rest, rest, 1)
        seen = Carried([k.const(W64, 0)])
        for at in k.loop(self.size, seen, stride=8):
            seen.values = [seen.values[0] | (rest + at).load(W64)]
        return seen.values[0]

    def add_factors(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        self._combine(r, a, b, 1)

    def multiply_wide(self, r: Pointer, a: Pointer, b: Pointer, add: bool) -> None:
        k, v = r.offset.builder, self.vectors
        doubled = k.shared_scratch("doubled", v.doubled_size(32))
        with k.step(f"product modulo {self._modulus}"):
            v.double(doubled, b, 32, (self.system.wrap, 1))
            if self.gain == 1:
                v.product(r, a, doubled, add)
                return
            term = k.shared_scratch("term", self.wide_size)
            v.product(term, a, doubled, add=False)
            k.clear(r, 0 if add else self.wide_size, v.kind)
            self.add_wide(r, [(self.gain, term)])

    def multiply(self, r: Pointer, a: Pointer, b: Pointer) -> None:
        k = r.offset.builder
        total = k.shared_scratch("product", self.wide_size)
        k.call(self.product, total, a, b)
        self.reduce_all(r, total, 1)

    def add_wide(self, r: Pointer, terms: Sequence[tuple[int, Pointer]]) -> None:
        kind = self.vectors.kind
        for at in range(0, self.wide_size, kind.size):
            total = (r + at).load(kind)
            for factor, place in terms:
                term = (place + at).load(kind)
                for bit in range(abs(factor).bit_length()):
                    if (abs(factor) >> bit) & 1:
                        total = total + (term << bit) if factor > 0 else total - (term << bit)
            (r + at).store(total)

    @cached_property
    def _from_chunks(self) -> Kernel:
        count = self._chunk_count
        method = f"The sum of the digits of 2^({8 * _CHUNK} i) times a[i], divided by 2^32 twice."
        k = self.builder("from_chunks", f"r = the number whose {count} chunks are a", method=method)
        r, a = k.output("r", self.size), k.input("a", 4 * count)
        scale = self.radix * PHI**2
        rows = tuple(tuple(self.system.digits(scale << (8 * _CHUNK * i))) for i in range(count))
        total = k.scratch("total", self.wide_size)
        self._write(total, self.vectors.times(a, 4, rows, 64, "chunks"))
        k.call(self._dividing(64, 1), r, total, 1)
        k.call(self._dividing(32, 1), r, r, 1)
        return k.finish()

    def _chunks(self, k: Builder) -> Pointer:
        chunks = k.shared_scratch("chunks", 4 * self._chunk_count)
        k.clear(chunks, 4 * self._chunk_count, W64)
        return chunks

    def decode(self, r: Pointer, source: Pointer) -> Value:
        k, size = r.offset.builder, self.encoded_size
        bad = Montgomery(self.prime, self.target).is_too_large(self._encoding.load(source))
        chunks, (whole, rest) = self._chunks(k), divmod(size, _CHUNK)
        for i in k.loop(whole):
            (chunks + 4 * i).store((source + _CHUNK * i).load(W64, _CHUNK), 4)
        if rest:
            (chunks + 4 * whole).store((source + _CHUNK * whole).load(W64, rest), 4)
        k.call(self._from_chunks, r, chunks)
        return bad

    def from_word(self, r: Pointer, word: Value) -> None:
        chunks = self._chunks(word.builder)
        for i, bit in enumerate(range(0, 64, 8 * _CHUNK)):
            (chunks + 4 * i).store((word >> bit) & (256**_CHUNK - 1), 4)
        word.builder.call(self._from_chunks, r, chunks)

    def encode(self, out: Pointer, a: Pointer) -> None:
        """Sums (d[i] + rho) gamma^i in limbs, from a start that cancels the rho."""
        k, p, n = out.offset.builder, self.prime, self.system.dimension
        reduction = Montgomery(p, self.target)
        count, scale = reduction.count, reduction.radix * pow(self.radix, -1, p)
        powers = [scale * pow(self.system.gamma, i, p) % p for i in range(n)]
        data = b"".join(power.to_bytes(8 * count, "little") for power in powers)
        table = k.table(Table("gamma_powers", data, "The powers of gamma, scaled, in limbs."))
        total = StoredWords(k.shared_scratch("limbs", 8 * count), count)
        start = -self.rho * sum(powers) % p
        total.write(words.constant(k, "digit_offset", start, count, "Cancels rho in each digit."))
        top = Carried([k.const(W64, 0)])
        for i in k.loop(n, top):
            digit = ((a + 4 * i).load(W64, 4) + self.rho) & (PHI - 1)
            power = StoredWords(table + 8 * count * i, count)
            row = words.multiply_add(self.target, total, power, digit)
            total.write(next(row) for _ in range(count))
            top.values = [next(row) + top.values[0]]
        number = reduction.reduce(k, [*total, *top.values], (2 * n * self.rho + 1) * p)
        self._encoding.store(out, number)
