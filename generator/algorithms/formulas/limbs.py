"""Straight code for a large prime in 64-bit words, with a bound on every number.

Between steps a number need not be below p. It is reduced only as far as its next product needs,
and fully only when it is stored. The bounds also tell which carries cannot happen.
"""

from collections.abc import Iterable, Sequence
from math import isqrt
from typing import NamedTuple

from ...algebra.formula import Step
from ...algebra.integers import ceil_div, round_up
from ...fields.large_prime import words
from ...fields.large_prime.limbs import Limbs
from ...fields.large_prime.reduction import Montgomery, PseudoMersenne
from ...ir import W64, Builder, Pointer, Value
from ...ir.carries import full_product, if_carry, sub_borrow
from .calls import constant_name
from .inline import InlineCode
from .planning import Abilities

_WORD = 2**64 - 1
_SPARE_BITS = 8  # that a folded number may have above those of p, if its words have room


class _Number(NamedTuple):
    words: Sequence[Value]
    bound: int


def limb_abilities(ring: Limbs) -> Abilities:
    """A fold takes a whole word off at once, and Montgomery's form a bit for each subtraction."""
    folds = isinstance(ring.reduction, PseudoMersenne)
    return Abilities(small_factor=2**31 - 1 if folds else 2 << ring.count, long_sums=True)


class LimbCode(InlineCode):
    def __init__(self, k: Builder, ring: Limbs) -> None:
        super().__init__(k)
        self.ring, self.how, self.target = ring, ring.reduction, ring.target
        self.p, self.n, self.radix = ring.prime, ring.count, 1 << (64 * ring.count)
        self._bounds: list[int] = []
        # The greatest bound that a step may leave. In Montgomery's form, the product of two such
        # numbers comes out below 2p.
        self._limit = isqrt(self.radix * self.p)
        if isinstance(self.how, PseudoMersenne):
            self._limit = min(self.radix, self.p << _SPARE_BITS) - 1

    # Numbers.

    def _fitted(self, found: Iterable[Value], bound: int) -> _Number:
        """Keeps as many words as the bound needs, and at least those of p."""
        count = max(self.n, words.length(bound))
        return _Number([*found, *[self.k.const(W64, 0)] * count][:count], bound)

    def _constant(self, value: int, name: str, doc: str) -> _Number:
        count = max(self.n, words.length(value))
        return _Number(list(words.constant(self.k, name, value, count, doc)), value)

    def _multiple_of_p(self, times: int) -> _Number:
        return self._constant(times * self.p, f"prime_times_{times}", f"{times} p.")

    def _add(self, a: _Number | None, b: _Number) -> _Number:
        if a is None:
            return b
        bound = a.bound + b.bound
        count = max(self.n, words.length(bound))
        return self._fitted(words.add(self.k, a.words, b.words, count), bound)

    def _add_row(self, total: _Number | None, a: words.Sparse, b: Value, most: int) -> _Number:
        """Returns total + a b, for a word b and a product of at most `most`."""
        held, width = total.words if total else [], len(a) + 1
        bound = (total.bound if total else 0) + most
        overflow = words.length(bound) > width
        row = list(words.multiply_add(self.target, held[:width], a, b, overflow))
        if len(held) > width:
            row[-1] += held[width]
        return self._fitted(row, bound)

    # Reductions.

    def _round(self, window: _Number) -> _Number:
        """Divides by 2^64 modulo p."""
        assert isinstance(self.how, Montgomery)
        bound, n = (window.bound + _WORD * self.p) >> 64, self.n
        row = list(self.how._round(self.k, window.words[: n + 1], words.length(bound) > n))
        if len(window.words) > n + 1:
            row[-1] += window.words[n + 1]
        return self._fitted(row, bound)

    def _divided(self, total: _Number) -> _Number:
        """Divides a product by Montgomery's radix: its low half by rounds, then adds the rest."""
        window = _Number(total.words[: self.n], self.radix - 1)
        for _ in range(self.n):
            window = self._round(window)
        return self._add(window, self._fitted(total.words[self.n :], total.bound // self.radix))

    def _folded(self, x: _Number, limit: int) -> _Number:
        """Folds by 2^bits = small, until a number is within the limit or below 2p."""
        how, k, n = self.how, self.k, self.n
        while isinstance(how, PseudoMersenne) and x.bound > max(limit, 2 * self.p - 1):
            low = list(x.words[:n])
            if x.bound >> (how.bits + 64):
                high: words.Sparse = [*x.words[n:], *[None] * (2 * n - len(x.words))]
                aligned = how.small << how.spare
                most = aligned * (x.bound // self.radix)
                x = self._add_row(_Number(low, self.radix - 1), high, k.const(W64, aligned), most)
                continue
            top = x.words[n] if len(x.words) > n else k.const(W64, 0)
            if how.spare:
                top = (top << how.spare) | (low[-1] >> (64 - how.spare))
                low[-1] &= _WORD >> how.spare
            added = (x.bound >> how.bits) * how.small
            term = [top * how.small if how.small > 1 else top]
            if added > _WORD:
                term = list(full_product(top, k.const(W64, how.small)))
            x = self._add(_Number(low, (1 << how.bits) - 1), _Number(term, added))
        return x

    def _halved(self, x: _Number) -> _Number:
        """Subtracts the multiple of p nearest to half the bound, if it fits."""
        times = ceil_div(x.bound // self.p, 2)
        multiple = self._multiple_of_p(times)
        less, borrow = [], None
        for i, word in enumerate(x.words):
            other = multiple.words[i] if i < len(multiple.words) else self.k.const(W64, 0)
            word, borrow = sub_borrow(word, other, borrow)
            less.append(word)
        assert borrow is not None
        bound = max(multiple.bound - 1, x.bound - multiple.bound)
        count = max(self.n, words.length(bound))
        return _Number([if_carry(borrow, x.words[i], less[i]) for i in range(count)], bound)

    def _record(self, step: Step, x: _Number) -> int:
        self._bounds.append(x.bound)
        return self.record(step, x.words)

    def _operand(self, number: int) -> _Number:
        return _Number(self.operand(number), self._bounds[number])

    def _within(self, number: int, limit: int) -> int:
        """Reduces a step's number as far as that, by further steps that each give its element."""
        while self._bounds[number] > limit:
            x = self._operand(number)
            folded = self._folded(x, limit)
            same = Step("sum", (number,), (1,))
            number = self._record(same, self._halved(x) if folded is x else folded)
        return number

    # Steps.

    def _rows(self, pairs: Sequence[tuple[_Number, _Number]], with_rounds: bool) -> _Number:
        """Sums products a row at a time, so that only one window of words is in registers."""
        window, done = None, []
        for i in range(self.n):
            for a, b in pairs:
                most = a.bound * min(_WORD, b.bound >> (64 * i))
                window = self._add_row(window, a.words, b.words[i], most)
            assert window is not None
            if with_rounds:
                window = self._round(window)
            else:
                done.append(window.words[0])
                window = self._fitted(window.words[1:], window.bound >> 64)
        assert window is not None
        bound = sum(a.bound * b.bound for a, b in pairs)
        if with_rounds:
            return self._fitted(window.words, bound // self.radix + self.p)
        return self._fitted([*done, *window.words], bound)

    def _products(self, pairs: Sequence[tuple[int, int]]) -> _Number:
        squares = [self._operand(a) for a, b in pairs if a == b]
        others = [(self._operand(a), self._operand(b)) for a, b in pairs if a != b]
        is_montgomery = isinstance(self.how, Montgomery)
        if isinstance(self.how, Montgomery) and self.how.interleaves() and not squares:
            return self._rows(others, with_rounds=True)
        total = self._rows(others, with_rounds=False) if others else None
        for a in squares:
            total = self._add(total, self._fitted(words.square(self.target, a.words), a.bound**2))
        assert total is not None
        return self._divided(total) if is_montgomery else total

    def _multiples(self, terms: Sequence[tuple[int, _Number]]) -> _Number | None:
        total = None
        for factor, x in sorted(terms, key=lambda term: term[0]):
            if factor > 2:
                total = self._add_row(total, x.words, self.k.const(W64, factor), factor * x.bound)
            else:
                total = self._add(total, x if factor == 1 else self._add(x, x))
        return total

    def _difference(self, a: _Number | None, b: _Number) -> _Number:
        """Adds a multiple of p that covers b: always if there is room, and else after a borrow."""
        k, n, times = self.k, self.n, ceil_div(b.bound, self.p)
        offset = round_up(b.bound, self.p)
        if a is None or a.bound + offset <= self._limit or max(a.bound, offset) >= self.radix:
            total = self._add(a, self._multiple_of_p(times))
            count = len(total.words)
            return self._fitted(words.subtract(k, total.words, b.words, count), total.bound)
        bound, complement = max(a.bound, offset - 1), self.radix - offset
        *difference, negative = words.subtract(k, a.words, b.words, n + 1)
        if complement <= _WORD:  # modulo the radix, subtracting it is adding the multiple
            return _Number(list(words.subtract(k, difference, [negative & complement], n)), bound)
        correction = [word & negative for word in self._multiple_of_p(times).words]
        return _Number(list(words.add(k, difference, correction, n)), bound)

    def _sum(self, step: Step) -> _Number:
        terms = [(factor, self._operand(number)) for factor, number in step.terms]
        total = self._multiples([(factor, x) for factor, x in terms if factor > 0])
        if subtracted := self._multiples([(-factor, x) for factor, x in terms if factor < 0]):
            return self._difference(total, subtracted)
        assert total is not None
        return total

    def load(self, at: Pointer) -> int:
        return self._record(Step("input"), _Number(at.load_words(W64, self.n), self.p - 1))

    def compute(self, step: Step) -> int:
        if step.op == "constant":
            value = int.from_bytes(self.ring.stored(step.numbers[0]), "little")
            return self._record(step, self._constant(value, constant_name(value), "A constant."))
        x = self._sum(step) if step.op == "sum" else self._products(step.pairs)
        return self._within(self._record(step, self._folded(x, self._limit)), self._limit)

    def store(self, at: Pointer, number: int) -> int:
        number = self._within(number, self.p - 1)
        at.store_words(self.held[number])
        return number
