"""Products of short polynomials in registers, as a Toeplitz matrix times a vector.

Output j is the sum of a[i] b[j - i]. So one step multiplies a *window* of b, which holds b[j - i]
for a register's worth of j, by a *tap* a[i] in every lane, and a window serves every output
register that it fits. Modulo x^n - c, the string b simply goes on to the left as c b, and there
are n outputs and no polynomial reduction. Otherwise it goes on as zeros.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache

from ...ir import Pointer, Value
from ..memory import Span
from .digits import ByteString, PackedDigits

Sums = list[Value]


class ToeplitzProduct(ABC):
    """Of two strings of `length` digits. `wrap` is c, or 0 for all 2 length - 1 outputs."""

    name: str

    def __init__(self, digits: PackedDigits, length: int, wrap: int) -> None:
        self.digits, self.length, self.wrap = digits, length, wrap
        self.outputs = length if wrap else 2 * length - 1
        p, sums = digits.p, digits.sums
        # c b may stay unreduced if it suits the multiplier and costs the sums little.
        top = wrap * (p - 1) if wrap > 0 else -wrap * p
        fits = top < min(255 if digits.size == 1 else 2**15, 2 ** (sums.lane - 2) // p)
        self._lazy = fits and (wrap == -1 or length * top * p <= 2 * sums.full.high)
        self._wrapped_top = max(top if self._lazy else 0, p - 1)

    @property
    @abstractmethod
    def count(self) -> int:
        """The number of registers of sums."""

    @property
    @abstractmethod
    def multiplications(self) -> int: ...

    @property
    def operations(self) -> int:
        """The rough number: each multiplication brings an addition and a share of the rest."""
        return 3 * self.multiplications

    @abstractmethod
    def describe(self) -> str: ...

    @abstractmethod
    def multiply(self, a: Sequence[Value], b: Sequence[Value]) -> Sums: ...

    def multiply_at(self, a: Pointer, b: Pointer, size: int) -> Sums:
        span = Span(size, self.digits.kind)
        return self.multiply(span.load(a), span.load(b))

    @abstractmethod
    def to_digits(self, sums: Sequence[Value]) -> list[Value]:
        """Returns the outputs, reduced, and zeros after them."""

    @abstractmethod
    def from_digits(self, words: Sequence[Value]) -> Sums: ...

    def _times_wrap(self, word: Value) -> Value:
        if not self._lazy:
            return self.digits.combination([(self.wrap, word)])
        word = word if self.wrap > 0 else self.digits.opposite(word)
        if abs(self.wrap) == 1:
            return word
        return word.mul(abs(self.wrap), 16 if word.type.is_vector else 64)

    def _extended(self, b: Sequence[Value], unit: int) -> dict[int, Value]:
        """Returns the words of b, and those to its left."""
        words = dict(enumerate(b))
        if self.wrap:
            wrapped = ByteString(dict(enumerate(map(self._times_wrap, b))), unit)
            for i in range(1, len(b) + 1):
                if (word := wrapped.window(self.length * self.digits.size - i * unit)) is not None:
                    words[-i] = word
        return words

    def _top(self, first_digit: int) -> int:
        """Returns the greatest digit of a window."""
        return self._wrapped_top if first_digit < 0 else self.digits.p - 1

    def _meets(self, outputs: range, taps: range) -> bool:
        """Tells whether any b[j - i] is there for these j and i."""
        outputs = range(outputs.start, min(outputs.stop, self.outputs))
        if not outputs or self.wrap:
            return bool(outputs)
        return outputs[-1] >= taps[0] and outputs[0] - taps[-1] < self.length


class Shifted(ToeplitzProduct):
    """For any target and prime. Windows are shifts of b; sums are even and odd places."""

    name = "shifted"

    @property
    def count(self) -> int:
        return 2 * self.digits.words(self.outputs)

    def _steps(self) -> Iterator[tuple[int, int, int]]:
        """Yields the first digit of a window, the register of sums, and the first tap."""
        step, width = self.digits.taps, self.digits.per_word
        for register in range(self.count):
            first = register // 2 * width + register % 2
            for tap in range(0, self.length, step):
                if self._meets(range(first, first + width - 1), range(tap, tap + step)):
                    yield first - tap - step + 1, register, tap

    @property
    def multiplications(self) -> int:
        return sum(1 for _ in self._steps())

    def describe(self) -> str:
        taps = "two coefficients" if self.digits.taps == 2 else "one coefficient"
        return f"Shifts of b times {taps} of a, in {self.multiplications} multiplications"

    def multiply(self, a: Sequence[Value], b: Sequence[Value]) -> Sums:
        d, r, k = self.digits, self.digits.sums, a[0].builder
        windows = d.windows(self._extended(b, d.kind.size))

        @cache
        def tap(i: int) -> Value:
            word, place = divmod(i, d.per_word)
            return d.spread(a[word], range(place, place + d.taps)[::-1])

        sums: Sums = [r.known(k.const(d.kind, 0), 0)] * self.count
        with k.step("product"):
            for start, register, i in sorted(self._steps()):
                if (window := windows(start)) is not None:
                    top = self._top(start)
                    if d.taps == 2:
                        term = r.madd(window, tap(i), top)
                    else:
                        term = r.scale(r.known(window, top), tap(i))
                    sums[register] = r.add(sums[register], term)
        return sums

    def to_digits(self, sums: Sequence[Value]) -> list[Value]:
        d = self.digits
        words = [d.merge(*sums[i : i + 2]) for i in range(0, self.count, 2)]
        return [d.first(word, self.outputs - i * d.per_word) for i, word in enumerate(words)]

    def from_digits(self, words: Sequence[Value]) -> Sums:
        sums = [side for word in words for side in self.digits.split(word)]
        zero = self.digits.sums.known(words[0].builder.const(self.digits.kind, 0), 0)
        return sums + [zero] * (self.count - len(sums))


class Single(ToeplitzProduct):
    """GF(p) itself, in a word."""

    name = "shifted"
    count = multiplications = 1

    def describe(self) -> str:
        return "One product of integers"

    def multiply(self, a: Sequence[Value], b: Sequence[Value]) -> Sums:
        return [self.digits.scalars.mul(*self.from_digits([*a, *b]))]

    def to_digits(self, sums: Sequence[Value]) -> list[Value]:
        return [self.digits.scalars.canonical(sums[0])]

    def from_digits(self, words: Sequence[Value]) -> Sums:
        return [self.digits.scalars.known(word) for word in words]
