"""The Toeplitz product of `products`, with windows that byte shuffles make."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

from ...algebra.integers import ceil_div
from ...ir import V256, Pointer, Value
from ..ranges import Residues
from .digits import ByteString, PackedDigits, doubled, repeat_bytes
from .products import Step, Sums, ToeplitzProduct

_BUSY_SUMS = 8  # so many independent sums of dot products keep the multipliers busy


class Shuffled(ToeplitzProduct):
    """For digits of a byte, and a byte shuffle. Each output has 32 bits and takes four taps a step.

    A tap is then a plain 32-bit broadcast, windows are four times fewer, and little of a register
    is wasted. An output's two 16-bit lanes are added at the end, unless `by_dots` has one
    instruction add all four products to the 32 bits.
    """

    name = "shuffled"

    def __init__(self, digits: PackedDigits, length: int, wrap: int, by_dots: bool = False) -> None:
        super().__init__(digits, length, wrap)
        self.by_dots = by_dots

    @staticmethod
    def suits(digits: PackedDigits) -> bool:
        return digits.size == 1 and digits.taps == 2 and digits.target.has("lookup", digits.kind)

    @property
    def _width(self) -> int:
        return self.digits.kind.size // 4

    @property
    def _quads(self) -> int:
        return ceil_div(self.outputs, self._width)

    @property
    def count(self) -> int:
        return ceil_div(self._quads, 2)

    def _terms(self, step: Step) -> Iterator[tuple[int, int, int]]:
        _, register, tap = step
        for place in range(self.digits.kind.size):
            yield place, register * self._width + place // 4, tap + place % 4

    def _steps(self) -> Iterator[Step]:
        """A window starts at j - i for the first output and the first tap."""
        for register in range(self._quads):
            first = register * self._width
            for tap in range(0, self.length, 4):
                if self._meets(range(first, first + self._width), range(tap, tap + 4)):
                    yield first - tap, register, tap

    @property
    def multiplications(self) -> int:
        return sum(1 for _ in self._steps())

    def describe(self) -> str:
        count, steps = self.multiplications, "dot products" if self.by_dots else "multiplications"
        return f"Shuffles of b times four coefficients of a, in {count} {steps}"

    def multiply(self, a: Sequence[Value], b: Sequence[Value]) -> Sums:
        size, target = self.digits.kind.size, self.digits.target

        def tap(i: int) -> Value:
            return repeat_bytes(target, a[i // size], range(i % size, i % size + 4))

        units = [doubled(b[at // size], at // 16 % 2) for at in range(0, self.length, 16)]
        sheet = ByteString(self._extended(units, 16), 16)
        return self._multiply(cache(tap), lambda start: (sheet.window(start), start))

    def multiply_at(self, a: Pointer, b: Pointer, size: int) -> Sums:
        """Loads do the broadcasts, and most of the shifts."""
        kind, length = self.digits.kind, self.length
        if kind != V256 or size < 16:
            return super().multiply_at(a, b, size)
        units = [(b + at).load_splat(kind, 16) for at in range(0, length, 16)]
        words = self._extended(units, 16)
        if self.wrap and length >= 16:
            words[-1] = self._times_wrap((b + (length - 16)).load_splat(kind, 16))
        sheet = ByteString(words, 16)

        def source(start: int) -> tuple[Value | None, int]:
            if 0 <= start <= size - 16:
                return (b + start).load_splat(kind, 16), start
            if self.wrap and length >= 16 and start <= -16:
                start = max(start, -length)
                return self._times_wrap((b + (length + start)).load_splat(kind, 16)), start
            return sheet.window(start), start

        return self._multiply(lambda i: (a + i).load_splat(kind, 4), source)

    def _multiply(
        self, tap: Callable[[int], Value], source: Callable[[int], tuple[Value | None, int]]
    ) -> Sums:
        """source(start) is 16 digits of b in each 128 bits, and where they really start."""

        @cache
        def window(offset: int) -> Value | None:
            places = [offset + j - i for j in range(self._width) for i in range(4)]
            there = [t for t in places if (-self.length if self.wrap else -1) < t < self.length]
            start = min(there) // 16 * 16
            digits, start = source(start + 8 if max(there) >= start + 16 else start)
            picks = [b // 16 * 16 + t - start if t in there else -1 for b, t in enumerate(places)]
            return None if digits is None else digits.shuffle(picks, 8)

        return self._summed(tap, self._factors(window, reach=3))

    def _summed(
        self, tap: Callable[[int], Value], factors: Iterable[tuple[int, int, Value, int]]
    ) -> Sums:
        d, k = self.digits, tap(0).builder
        r = Residues(d.p, 32, d.target) if self.by_dots else d.sums
        # A dot product waits for the one before it in its sum, so a few sums are each split in two.
        ways = 2 if self.by_dots and self._quads < _BUSY_SUMS else 1
        parts = [[r.known(k.const(d.kind, 0), 0)] * ways for _ in range(self._quads)]
        with k.step("product"):
            for register, i, window, top in factors:
                total = parts[register].pop(0)
                if self.by_dots:
                    greatest = r.top(total) + 4 * top * (d.p - 1)
                    total = r.known(total.dot_bytes(window, tap(i)), greatest)
                else:
                    total = r.add(total, r.madd(window, tap(i), top))
                parts[register].append(total)
            quads = [r.total(own) for own in parts]
        with k.step("each output in 16 bits"):
            return [self._interleaved(r, quads[i : i + 2]) for i in range(0, self._quads, 2)]

    def _interleaved(self, r: Residues, quads: Sequence[Value]) -> Value:
        """The outputs of the first register go to the even lanes, and of the second to the odd."""
        lanes = 32 // r.lane  # of one output
        quads = [r.at_most(quad, self.digits.sums.full.high // lanes) for quad in quads]
        sums = quads if self.by_dots else [quad.madd(0x10001, 32) for quad in quads]
        both = sums[0] | sums[1].shl(16, 32) if sums[1:] else sums[0]
        return self.digits.sums.known(both, lanes * max(map(r.top, quads)))

    def _order(self) -> list[int]:
        """Returns the output in each lane of two registers of sums."""
        width = self._width
        return [at + i // 2 + i % 2 * width for at in (0, 2 * width) for i in range(2 * width)]

    def to_digits(self, sums: Sequence[Value]) -> list[Value]:
        d, order, words = self.digits, self._order(), []
        for i in range(0, self.count, 2):
            pair = [d.sums.below_twice(value) for value in sums[i : i + 2]]
            word = d.trim(pair[0].pack(pair[-1], 16))
            if d.kind == V256:
                word = word.shuffle([0, 2, 1, 3], 64)
            left = self.outputs - i // 2 * d.per_word
            picks = [order.index(j) if j < left else -1 for j in range(d.per_word)]
            words.append(word.shuffle(picks, 8))
        return words

    def from_digits(self, words: Sequence[Value]) -> Sums:
        d, order, half = self.digits, self._order(), self.digits.per_word // 2
        sums = [
            word.shuffle([b for place in order[at : at + half] for b in (place, -1)], 8)
            for word in words
            for at in (0, half)
        ]
        sums += [words[0].builder.const(d.kind, 0)] * self.count
        return [d.sums.known(value) for value in sums[: self.count]]
