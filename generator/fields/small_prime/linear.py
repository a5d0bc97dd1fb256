"""A constant matrix over GF(p) times a short string of digits, in straight-line code.

By *columns*, each input digit goes to every lane and meets a constant. By *diagonals*, a shift of
the input meets a constant, which suits the banded matrices of sparse moduli and Frobenius maps.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from ...ir import Value
from .digits import PackedDigits

# For a register of sums and a first input digit: the weights, `taps` for each lane.
_Terms = dict[tuple[int, int], list[int]]


class DigitMatrix:
    """columns[i] is the image of digit i."""

    def __init__(self, digits: PackedDigits, columns: Sequence[Sequence[int]]) -> None:
        self.digits, self._columns = digits, columns
        self._registers = 2 * digits.words(len(columns[0]))
        options = {"diagonals": self._terms(True), "columns": self._terms(False)}
        prices = {name: self._price(terms, name == "diagonals") for name, terms in options.items()}
        self.method = min(prices, key=lambda name: prices[name])
        self._chosen, self.operations = options[self.method], prices[self.method]

    def _terms(self, diagonals: bool) -> _Terms:
        width, taps = self.digits.per_word, self.digits.taps
        single: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
        for i, column in enumerate(self._columns):
            for j, weight in enumerate(column):
                if weight:
                    lane = j % width // 2
                    start = i - 2 * lane if diagonals else i
                    single[start, j // width * 2 + j % 2][lane] = weight
        terms: _Terms = {}
        for (start, register), weights in sorted(single.items()):
            second = taps == 2 and ((start - 1, register) in terms if diagonals else start % 2 == 1)
            term = terms.setdefault((start - second, register), [0] * (width // 2 * taps))
            for lane, weight in weights.items():
                term[lane * taps + second] = weight
        return terms

    def _price(self, terms: _Terms, diagonals: bool) -> int:
        """Returns a rough number of operations."""
        moves = len({start for start, _ in terms})
        if diagonals and not self.digits.kind.is_vector:
            return 3 * moves + 3 * sum(len({*weights} - {0}) for weights in terms.values())
        return (1 if self.digits.taps == 2 else 2) * moves + 2 * len(terms)

    def apply(self, words: Sequence[Value], plus: Sequence[Value] = ()) -> list[Value]:
        """Returns the digits of the image, with those of `plus` added."""
        d, r, k = self.digits, self.digits.sums, words[0].builder
        windows = d.windows(dict(enumerate(words)))

        @cache
        def factor(start: int) -> Value:
            if self.method == "columns":
                word, place = divmod(start, d.per_word)
                return d.spread(words[word], range(place, place + d.taps))
            window = windows(start)
            assert window is not None
            return r.known(window)

        sums = [side for word in plus for side in d.split(word)]
        sums = sums or [r.known(k.const(d.kind, 0), 0)] * self._registers
        for (start, register), weights in sorted(self._chosen.items()):
            sums[register] = r.add(sums[register], self._weigh(factor(start), weights))
        return [d.merge(*sums[i : i + 2]) for i in range(0, self._registers, 2)]

    def _weigh(self, factor: Value, weights: Sequence[int]) -> Value:
        d, r = self.digits, self.digits.sums
        if d.taps == 2:
            return r.madd(d.constant(factor.builder, weights), factor, max(weights))
        if self.method == "columns" or d.kind.is_vector:
            return r.scale(r.constant(factor, weights), factor)
        # A word takes one product for each weight. They fall in different lanes.
        parts = []
        for weight in sorted({*weights} - {0}):
            lanes = sum(r.full.high << (r.lane * i) for i, w in enumerate(weights) if w == weight)
            parts.append(r.scale(r.known(factor & lanes), weight))
        return r.known(factor.builder.xor_all(parts), max(map(r.top, parts)))
