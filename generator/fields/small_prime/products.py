"""Products of short polynomials in registers, as a Toeplitz matrix times a vector.

Output j is the sum of a[i] b[j - i]. So one step multiplies a *window* of b, which holds b[j - i]
for a register's worth of j, by a *tap* a[i] in every lane, and a window serves every output
register that it fits. Modulo x^n - c, the string b simply goes on to the left as c b, and there
are n outputs and no polynomial reduction. Otherwise it goes on as zeros.

A square has each term twice, as a[i] a[m] and as a[m] a[i]. So it skips about half of the steps,
and doubles the digits of a window whose twins were in those.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cache
from typing import Self

from ...ir import Pointer, Value
from ..memory import Span
from .digits import ByteString, PackedDigits

Sums = list[Value]
Step = tuple[int, int, int]  # where its window starts, its register of sums, and its first tap


class ToeplitzProduct(ABC):
    """Of two strings of `length` digits. `wrap` is c, or 0 for all 2 length - 1 outputs."""

    name: str

    def __init__(self, digits: PackedDigits, length: int, wrap: int) -> None:
        self.digits, self.length, self.wrap = digits, length, wrap
        self.outputs = length if wrap else 2 * length - 1
        p, sums = digits.p, digits.sums
        # c b may stay unreduced if it suits the multiplier and costs the sums little.
        top = wrap * (p - 1) if wrap > 0 else -wrap * p
        self._most_digit = min(255 if digits.size == 1 else 2**15, 2 ** (sums.lane - 2) // p) - 1
        fits = top <= self._most_digit
        self._lazy = fits and (wrap == -1 or length * top * p <= 2 * sums.full.high)
        self._wrapped_top = max(top if self._lazy else 0, p - 1)
        self._doubled: dict[Step, int] | None = None  # in a square, a mask for each step it takes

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

    def _steps(self) -> Iterator[Step]:
        return iter(())

    def _terms(self, step: Step) -> Iterator[tuple[int, int, int]]:
        """Yields each place of the step's window, with the output j and the tap i that it has."""
        return iter(())

    def for_squares(self) -> Self | None:
        """Returns a product that is right only for equal factors, if it saves any step."""
        n = self.length
        terms = {
            step: [
                (place, j, i)
                for place, j, i in self._terms(step)
                if i < n and j < self.outputs and (self.wrap or 0 <= j - i < n)
            ]
            for step in self._steps()
        }
        # Of two twins, one has its tap between j / 2 and (j + n) / 2.
        taken = [step for step in terms if any(0 <= 2 * i - j <= n for _, j, i in terms[step])]
        if len(taken) == len(terms):
            return None
        present = {(j, i) for step in taken for _, j, i in terms[step]}
        square, bits = copy(self), self.digits.bits
        square._doubled = {}
        for step in taken:
            alone = [place for place, j, i in terms[step] if (j, (j - i) % n) not in present]
            mask = sum(((1 << bits) - 1) << (bits * place) for place in alone)
            square._doubled[step] = (
                self.digits.kind.ones if len(alone) == len(terms[step]) else mask
            )
        return square

    def _factors(
        self, windows: Callable[[int], Value | None], reach: int = 0
    ) -> Iterator[tuple[int, int, Value, int]]:
        """Yields each multiplication's register, first tap, window, and the greatest digit of that.

        A window has digits from up to `reach` places before its start.
        """
        doubled = self._doubled or dict.fromkeys(self._steps(), 0)
        for (start, register, i), mask in sorted(doubled.items()):
            if (window := windows(start)) is None:
                continue
            top = self._top(start - reach)
            if not mask:
                yield register, i, window, top
            elif 2 * top <= self._most_digit:
                yield register, i, window + (window & mask), 2 * top
            else:
                yield register, i, window, top
                yield register, i, window & mask, top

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

    def _terms(self, step: Step) -> Iterator[tuple[int, int, int]]:
        (start, _, tap), taps = step, self.digits.taps
        for place in range(0, self.digits.per_word, 2 // taps):
            i = tap + taps - 1 - place % 2
            yield place, start + place + i, i

    def _steps(self) -> Iterator[Step]:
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
            for register, i, window, top in self._factors(windows):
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
