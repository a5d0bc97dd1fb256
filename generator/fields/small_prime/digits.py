"""Strings of coefficients below p, packed in registers, and the sums of their products.

A *digit* is a coefficient: a byte for p < 128, else 16 bits. Sums of products need twice that, so
a word of digits goes with two words of sums: one for its even places and one for its odd places.
Splitting and merging are then a mask and a shift, at any register width.
"""

import struct
from collections.abc import Callable, Mapping, Sequence

from ...algebra.chains import power
from ...algebra.integers import ceil_div, round_up
from ...ir import V256, Builder, Type, Value
from ...targets import Target
from ..ranges import Residues

_ADDED_FACTORS = (1, 2, 3, 4)  # cheaper by additions than by a product and its reduction


def digit_bytes(p: int) -> int:
    return 1 if p < 128 else 2


def element_size(p: int, degree: int) -> int:
    """Returns the bytes of the digits. Several are padded to 8, 16 or a multiple of 32."""
    used = degree * digit_bytes(p)
    if degree == 1:
        return used
    return 8 if used <= 8 else 16 if used <= 16 else round_up(used, 32)


class PackedDigits:
    def __init__(self, p: int, kind: Type, target: Target, room: int) -> None:
        """`room` is about how many operations one kernel may have in a straight line."""
        self.p, self.kind, self.target, self.room = p, kind, target, room
        self.size = digit_bytes(p)
        self.bits = 8 * self.size
        self.per_word = kind.size // self.size
        self.sums = Residues(p, 2 * self.bits, target)
        self.scalars = Residues(p, 64, target)
        # How many neighbouring digits one multiplication takes in.
        self.taps = 2 if target.has("madd", kind, 2 * self.bits) else 1

    def words(self, digits: int) -> int:
        return ceil_div(digits, self.per_word)

    def to_bytes(self, digits: Sequence[int]) -> bytes:
        code = "B" if self.size == 1 else "H"
        return struct.pack(f"<{len(digits)}{code}", *[digit % self.p for digit in digits])

    def constant(self, k: Builder, digits: Sequence[int]) -> Value:
        return k.const(self.kind, int.from_bytes(self.to_bytes(digits), "little"))

    def first(self, word: Value, digits: int) -> Value:
        """Returns the first digits of a word, with the others cleared."""
        return word & ((1 << (self.bits * max(0, min(digits, self.per_word)))) - 1)

    # Digit by digit. Nothing carries, so 64-bit additions serve.

    def trim(self, word: Value) -> Value:
        return self.sums.trim(word, self.bits)

    def opposite(self, word: Value) -> Value:
        """Returns p - digit, which is p itself for 0."""
        return word.builder.const(self.kind, self.kind.repeat(self.p, self.bits)) - word

    def add(self, a: Value, b: Value) -> Value:
        return self.trim(a + b)

    def sub(self, a: Value, b: Value) -> Value:
        return self.trim(a + self.opposite(b))

    def combination(self, terms: Sequence[tuple[int, Value]]) -> Value:
        """Returns the sum of factor * word, for factors from -p / 2 to p / 2."""
        added = [(c, word) for c, word in terms if abs(c) in _ADDED_FACTORS]
        scaled = [(c, self.split(word)) for c, word in terms if abs(c) not in _ADDED_FACTORS]
        total = None
        if scaled:
            sums = self.sums
            sides = [sums.total(sums.scale(x[side], c) for c, x in scaled) for side in (0, 1)]
            total = self.merge(*sides)
        for c, word in added:
            multiple = power(word, abs(c), self.add)
            if total is None:
                total = multiple if c > 0 else self.trim(self.opposite(multiple))
            else:
                total = (self.add if c > 0 else self.sub)(total, multiple)
        assert total is not None
        return total

    # Between digits and sums.

    def split(self, word: Value) -> tuple[Value, Value]:
        return self.sums.halves(word)

    def merge(self, even: Value, odd: Value) -> Value:
        """Reduces two words of sums to one of digits. They share the last step of the reduction."""
        low, high = self.sums.below_twice(even), self.sums.below_twice(odd)
        word = low | high.shl(self.bits, self.sums.lane if self.kind.is_vector else 64)
        return word if max(low.range.high, high.range.high) < self.p else self.trim(word)

    def windows(self, words: Mapping[int, Value]) -> Callable[[int], Value | None]:
        """Returns a reader of the digits from any place on, as one multiplication takes them in.

        With one tap, that is every other digit. It gives None where all lie outside the words.
        """
        whole = ByteString(words)
        sides = [
            ByteString({i: self.split(word)[side] for i, word in words.items()}) for side in (0, 1)
        ]
        if self.taps == 2:
            return lambda start: whole.window(start * self.size)
        return lambda start: sides[start % 2].window((start & ~1) * self.size)

    def spread(self, word: Value, places: Sequence[int]) -> Value:
        """Returns these digits of a word, all from one 32-bit lane, in each lane of sums.

        One digit gives a factor for `Residues.scale`; two give one for `Residues.madd`.
        """
        if not self.kind.is_vector:
            return self.sums.known((word >> (self.bits * places[0])) & ((1 << self.bits) - 1))
        if len(places) == 1:
            word = self.split(word)[places[0] % 2]
            places = [places[0] & ~1, places[0] | 1]
        picks = [place * self.size + i for place in places for i in range(self.size)]
        return self.sums.known(repeat_bytes(self.target, word, picks))


def doubled(word: Value, half: int) -> Value:
    """Returns one half of 256 bits in both halves. A narrower word is left as it is."""
    return word.shuffle([half, half], 128) if word.type == V256 else word


def in_halves(word: Value, picks: Sequence[int], other: Value | None = None) -> Value:
    """Applies the same shuffle of bytes to each 128 bits, or to a 64-bit word."""
    size, unit = word.type.size, len(picks)
    pattern = [
        -1 if p < 0 else start + p % unit + p // unit * size
        for start in range(0, size, unit)
        for p in picks
    ]
    return word.shuffle(pattern, 8, other)


def repeat_bytes(target: Target, word: Value, picks: Sequence[int]) -> Value:
    """Repeats two or four bytes from one 32-bit lane over a whole vector."""
    word, picks = doubled(word, picks[0] // 16), [pick % 16 for pick in picks]
    if target.has("lookup", word.type):
        return in_halves(word, list(picks) * (16 // len(picks)))
    lane = picks[0] // 4
    if len(picks) == 2:
        word = word.shuffle([picks[0] // 2 if i // 4 == lane // 2 else i for i in range(8)], 16)
    elif picks[0] > picks[2]:
        word = word.rotl(16, 32)
    return word.shuffle([lane] * 4, 32)


class ByteString:
    """A string of bytes in registers, with zeros on both sides, that is read at any offset.

    words[i] starts at byte i * unit. If `unit` is half a word, both halves are the same.
    """

    def __init__(self, words: Mapping[int, Value], unit: int = 0) -> None:
        self._words = dict(words)
        self._kind = next(iter(words.values())).type
        self.unit = unit or self._kind.size
        self._step = min(16, self.unit)  # shifts do not cross 128 bits
        self._windows: dict[int, Value | None] = {}

    def window(self, start: int) -> Value | None:
        """Returns the `unit` bytes from `start`, or None if all are outside."""
        if start not in self._windows:
            self._windows[start] = self._window(start)
        return self._windows[start]

    def _window(self, start: int) -> Value | None:
        if start % self.unit == 0:
            return self._words.get(start // self.unit)
        step = self._step
        span = self.unit if start % step == 0 else step
        offset = start % span
        low, high = self.window(start - offset), self.window(start - offset + span)
        picks = range(offset, offset + span)
        if low is not None and high is not None:
            return in_halves(low, picks, high)
        if low is not None:
            return in_halves(low, [p if p < span else -1 for p in picks])
        return None if high is None else in_halves(high, [max(p - span, -1) for p in picks])
