"""Straight code for one instance over a large prime, in limbs of 64 bits and chains of carries."""

from collections.abc import Iterable, Sequence

from ...algebra.integers import ceil_div, round_up
from ...fields.large_prime import words
from ...fields.large_prime.limbs import Limbs
from ...fields.large_prime.reduction import Montgomery, PseudoMersenne
from ...ir import W64, Builder, Pointer, Value
from ...ir.carries import full_product, if_carry, sub_borrow
from .bounded import BoundedCode, BoundedNumber
from .calls import constants_table

_WORD = 2**64 - 1


class LimbCode(BoundedCode):
    def __init__(self, k: Builder, ring: Limbs) -> None:
        super().__init__(k, ring.reduction, 1 << (64 * ring.count))
        self.target, self.n = ring.target, ring.count

    # Numbers.

    def _fitted(self, found: Iterable[Value], bound: int) -> BoundedNumber:
        """Keeps as many words as the bound needs, and at least those of p."""
        count = max(self.n, words.length(bound))
        return BoundedNumber([*found, *[self.k.const(W64, 0)] * count][:count], bound)

    def _multiple_of_p(self, times: int) -> BoundedNumber:
        value, name = times * self.p, f"prime_times_{times}"
        found = words.constant(self.k, name, value, words.length(value), f"{times} p.")
        return BoundedNumber(list(found), value)

    def _add(self, a: BoundedNumber | None, b: BoundedNumber) -> BoundedNumber:
        if a is None:
            return b
        bound = a.bound + b.bound
        count = max(self.n, words.length(bound))
        return self._fitted(words.add(self.k, a.limbs, b.limbs, count), bound)

    def _add_row(
        self, total: BoundedNumber | None, a: words.Sparse, b: Value, most: int
    ) -> BoundedNumber:
        """Returns total + a b, for a word b and a product of at most `most`."""
        held, width = total.limbs if total else [], len(a) + 1
        bound = (total.bound if total else 0) + most
        overflow = words.length(bound) > width
        row = list(words.multiply_add(self.target, held[:width], a, b, overflow))
        if len(held) > width:
            row[-1] += held[width]
        return self._fitted(row, bound)

    # Reductions.

    def _round(self, window: BoundedNumber) -> BoundedNumber:
        """Divides by 2^64 modulo p."""
        assert isinstance(self.how, Montgomery)
        bound, n = (window.bound + _WORD * self.p) >> 64, self.n
        row = list(self.how.round(self.k, window.limbs[: n + 1], words.length(bound) > n))
        if len(window.limbs) > n + 1:
            row[-1] += window.limbs[n + 1]
        return self._fitted(row, bound)

    def _divided(self, total: BoundedNumber) -> BoundedNumber:
        """Divides a product by Montgomery's radix: its low half by rounds, then adds the rest."""
        window = BoundedNumber(total.limbs[: self.n], self.capacity - 1)
        for _ in range(self.n):
            window = self._round(window)
        return self._add(window, self._fitted(total.limbs[self.n :], total.bound // self.capacity))

    def folded(self, x: BoundedNumber, limit: int) -> BoundedNumber:
        how, k, n = self.how, self.k, self.n
        while isinstance(how, PseudoMersenne) and x.bound > max(limit, 2 * self.p - 1):
            low = list(x.limbs[:n])
            if len(x.limbs) == 2 * n and (bound := how.top_first_bound()):
                return BoundedNumber(how.fold_top_first(k, x.limbs), bound)
            if x.bound >> (how.bits + 64):
                high: words.Sparse = [*x.limbs[n:], *[None] * (2 * n - len(x.limbs))]
                aligned = how.small << how.spare
                most = aligned * (x.bound // self.capacity)
                x = self._add_row(
                    BoundedNumber(low, self.capacity - 1), high, k.const(W64, aligned), most
                )
                continue
            low[-1], top = how.split(low[-1], x.limbs[n] if x.limbs[n:] else k.const(W64, 0))
            slack = self.capacity >> 64 if how.spare == 1 else 0  # the proof bounds it no closer
            added = (x.bound >> how.bits) * how.small
            term = [top * how.small if how.small > 1 else top]
            if added > _WORD:
                term = list(full_product(top, k.const(W64, how.small)))
            x = self._add(
                BoundedNumber(low, (1 << how.bits) - 1 + slack), BoundedNumber(term, added)
            )
        return x

    def less_if_it_fits(self, x: BoundedNumber, times: int, bound: int) -> BoundedNumber:
        multiple = self._multiple_of_p(times)
        less, borrow = [], None
        for i, word in enumerate(x.limbs):
            other = multiple.limbs[i] if i < len(multiple.limbs) else self.k.const(W64, 0)
            word, borrow = sub_borrow(word, other, borrow)
            less.append(word)
        assert borrow is not None
        count = max(self.n, words.length(bound))
        return BoundedNumber([if_carry(borrow, x.limbs[i], less[i]) for i in range(count)], bound)

    # Steps.

    def _rows(
        self, pairs: Sequence[tuple[BoundedNumber, BoundedNumber]], with_rounds: bool
    ) -> BoundedNumber:
        """Sums products a row at a time, so that only one window of words is in registers."""
        window, done = None, []
        for i in range(self.n):
            for a, b in pairs:
                most = a.bound * min(_WORD, b.bound >> (64 * i))
                window = self._add_row(window, a.limbs, b.limbs[i], most)
            assert window is not None
            if with_rounds:
                window = self._round(window)
            else:
                done.append(window.limbs[0])
                window = self._fitted(window.limbs[1:], window.bound >> 64)
        assert window is not None
        bound = sum(a.bound * b.bound for a, b in pairs)
        if with_rounds:
            return self._fitted(window.limbs, bound // self.capacity + self.p)
        return self._fitted([*done, *window.limbs], bound)

    def products(self, pairs: Sequence[tuple[int, int]]) -> BoundedNumber:
        squares = [self.number(a) for a, b in pairs if a == b]
        others = [(self.number(a), self.number(b)) for a, b in pairs if a != b]
        how, is_one_square = self.how, len(squares) == len(pairs) == 1
        if isinstance(how, Montgomery) and how.interleaves() and not squares:
            return self._rows(others, with_rounds=True)
        if isinstance(how, PseudoMersenne) and is_one_square and (bound := how.top_first_bound()):
            return BoundedNumber(how.folded_square(self.k, squares[0].limbs), bound)
        total = self._rows(others, with_rounds=False) if others else None
        for a in squares:
            total = self._add(total, self._fitted(words.square(self.target, a.limbs), a.bound**2))
        assert total is not None
        return self._divided(total) if isinstance(how, Montgomery) else total

    def _multiples(self, terms: Sequence[tuple[int, BoundedNumber]]) -> BoundedNumber | None:
        total = None
        for factor, x in sorted(terms, key=lambda term: term[0]):
            if factor > 2:
                total = self._add_row(total, x.limbs, self.k.const(W64, factor), factor * x.bound)
            else:
                total = self._add(total, x if factor == 1 else self._add(x, x))
        return total

    def _difference(self, a: BoundedNumber | None, b: BoundedNumber) -> BoundedNumber:
        """Adds a multiple of p that covers b: always if there is room, and else after a borrow."""
        k, n, times = self.k, self.n, ceil_div(b.bound, self.p)
        offset = round_up(b.bound, self.p)
        if a is None or a.bound + offset <= self.limit or max(a.bound, offset) >= self.capacity:
            total = self._add(a, self._multiple_of_p(times))
            count = len(total.limbs)
            return self._fitted(words.subtract(k, total.limbs, b.limbs, count), total.bound)
        bound, complement = max(a.bound, offset - 1), self.capacity - offset
        *difference, negative = words.subtract(k, a.limbs, b.limbs, n + 1)
        if complement <= _WORD:  # modulo the capacity, subtracting it is adding the multiple
            return BoundedNumber(
                list(words.subtract(k, difference, [negative & complement], n)), bound
            )
        correction = [word & negative for word in self._multiple_of_p(times).limbs]
        return BoundedNumber(list(words.add(k, difference, correction, n)), bound)

    def sum(self, terms: Sequence[tuple[int, BoundedNumber]]) -> BoundedNumber:
        total = self._multiples([(factor, x) for factor, x in terms if factor > 0])
        if subtracted := self._multiples([(-factor, x) for factor, x in terms if factor < 0]):
            return self._difference(total, subtracted)
        assert total is not None
        return total

    def load(self, at: Pointer, number: int) -> list[Value]:
        return at.load_words(W64, self.n)

    def constant(self, stored: int) -> BoundedNumber:
        table = constants_table(self.k, stored.to_bytes(8 * self.n, "little"))
        return BoundedNumber(table.load_words(W64, self.n), stored)

    def store(self, at: Pointer, number: int) -> int:
        number = self.within(number, self.p - 1)
        at.store_words(self.held[number])
        return number
