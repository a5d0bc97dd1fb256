"""From a long number to a residue below p: Montgomery's method, or folding for p = 2^k - c."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import islice, pairwise

from ...algebra.integers import trailing_zeros
from ...ir import W64, Builder, Carried, Index, Value
from ...ir.carries import LEFT, RIGHT, add_carry, full_product, if_carry, no_carry, sub_borrow
from ...targets import Target
from . import words
from .words import Sparse, StoredWords, Words

UNROLLED_WORDS = 8  # the longest numbers that are multiplied in straight-line code
MOST_ESTIMATED = 2**8  # the multiple of p below which `quotient_estimate` is good
_ESTIMATE_BITS = 20


def quotient_estimate(prime: int) -> tuple[int, int, int]:
    """Returns (cut, factor, shift): then (x >> cut) factor >> shift is x // p, or one less.

    Both factors are below 2^32.
    """
    cut, shift = max(0, prime.bit_length() - _ESTIMATE_BITS), 2 * _ESTIMATE_BITS
    return cut, (1 << (cut + shift)) // prime, shift


def can_estimate(prime: int, bound: int) -> bool:
    """Tells whether the words of p hold such a number, and the top one gives its estimate."""
    top = 64 * (words.length(prime) - 1)
    return bound < min(MOST_ESTIMATED * prime, 2**64 << top) and quotient_estimate(prime)[0] >= top


class WordReduction(ABC):
    """`reduce` gives its input divided by `radix`, modulo p."""

    name: str
    radix: int
    products: int  # of words, for the cost model
    description: str

    def __init__(self, prime: int, target: Target) -> None:
        self.prime, self.target, self.count = prime, target, words.length(prime)

    def modulus(self, k: Builder) -> StoredWords:
        return words.constant(k, "prime", self.prime, self.count, "The characteristic.")

    def is_too_large(self, x: Words) -> Value:
        """Returns all ones if x >= p, else zero."""
        k = x[0].builder
        return ~list(words.subtract(k, x, self.modulus(k), self.count + 1))[-1]

    def sum_below_prime(self, k: Builder, a: Sparse, b: Sparse) -> list[Value]:
        """Returns a + b modulo p, for a sum below 2p."""
        return self._below_prime(k, list(words.add(k, a, b, words.length(2 * self.prime))))

    def _below_prime(self, k: Builder, x: Words) -> list[Value]:
        modulus, less, borrow = self.modulus(k), [], None
        for i, word in enumerate(x):
            word, borrow = sub_borrow(
                word, modulus[i] if i < self.count else k.const(W64, 0), borrow
            )
            less.append(word)
        assert borrow is not None
        return [if_carry(borrow, x[i], less[i]) for i in range(self.count)]

    @abstractmethod
    def reduce(self, k: Builder, total: Words, bound: int) -> list[Value]:
        """Returns total / radix modulo p, where `total` is at most `bound`."""

    def add_prime_if(self, k: Builder, negative: Value, x: Words) -> Iterator[Value]:
        return words.add(k, x, [word & negative for word in self.modulus(k)], self.count)

    def remainder(self, k: Builder, x: Words) -> list[Value]:
        """Returns x modulo p for x < 2^32 p, with no radix, by Barrett's method."""
        bits = self.prime.bit_length()
        with k.step("estimate the nearest quotient from the top 64 bits"):
            i, shift = divmod(bits - 32, 64)
            reciprocal = k.const(W64, (1 << (bits + 63)) // self.prime)
            quotient = (full_product(x[i].funnel(x[i + 1], shift), reciprocal)[1] + 2**30) >> 31
        with k.step("subtract that many times p, and add p if that was too many"):
            multiple = list(words.multiply_add(self.target, [], self.modulus(k), quotient))
            *difference, top = words.subtract(k, x, multiple, len(x))
            return list(self.add_prime_if(k, top.sar(63), difference))

    def square(self, k: Builder, a: Words) -> list[Value]:
        """Squares and reduces in straight-line code, for a < p."""
        with k.step("schoolbook product"):
            total = words.square(self.target, a)
        return self.reduce(k, total, self.prime**2 - 1)

    def square_repeatedly(self, k: Builder, a: Words, count: Index) -> list[Value]:
        """Squares and reduces so many times, in registers."""
        number = Carried(list(a))
        for _ in k.loop(count, number):
            number.values = self.square(k, number.values)
        return number.values


class Montgomery(WordReduction):
    """Each round adds the multiple of p that clears the lowest word, and drops that word."""

    name = "montgomery"

    def __init__(self, prime: int, target: Target, extra_rounds: int = 0) -> None:
        super().__init__(prime, target)
        self.rounds = self.count + extra_rounds
        self.radix = 1 << (64 * self.rounds)
        # If p = -1 modulo 2^64, the factor is the lowest word itself, and the sum's is known.
        self._skipped = int((prime + 1) % 2**64 == 0)
        self._factor = (prime + self._skipped) >> (64 * self._skipped)
        self._digits = [(self._factor >> (64 * i)) % 2**64 for i in range(self.rounds)]
        self._used = [digit > 0 for digit in self._digits]
        # Then the products in a round share no word, and one chain adds them all.
        self._is_sparse = self._skipped and not any(x and y for x, y in pairwise(self._used))
        self.products = self.rounds * (sum(self._used) + 1 - self._skipped)
        self.description = f"Montgomery's reduction in {self.rounds} rounds"

    def _sparse_multiple(self, m: Value, factor: Words, is_awaited: bool) -> list[Value | None]:
        """Returns m (p + 1) / 2^64. Shifts are quicker than a product, but more instructions."""
        row: list[Value | None] = [None] * self.rounds
        for i, digit in enumerate(self._digits):
            complement = 2**64 + 1 - digit
            if digit > 1 and digit.bit_count() == 1:
                row[i : i + 2] = words.shifted(self.target, m, trailing_zeros(digit))
            elif digit > 1 and complement.bit_count() == 1 and is_awaited:
                less = words.shifted(self.target, m, trailing_zeros(complement))
                row[i : i + 2] = words.subtract(m.builder, [m, m], less, 2)
            elif digit:
                row[i : i + 2] = full_product(m, factor[i])
        return row

    def round(
        self, k: Builder, window: Words, overflow: bool = False, is_awaited: bool = False
    ) -> Iterator[Value]:
        """`is_awaited` says that there is no other work to do until the round ends."""
        factor = self.modulus(k)
        if self._skipped:
            factor = words.constant(k, "shifted_prime", self._factor, self.count, "(p + 1) / 2^64.")
        if self._is_sparse and self.count <= UNROLLED_WORDS:
            multiple = self._sparse_multiple(window[0], factor, is_awaited)
            return words.add(k, window[1:], multiple, self.rounds + overflow)
        row = [factor[i] if self._used[i] else None for i in range(self.rounds - self._skipped)]
        if self._skipped:
            return words.multiply_add(self.target, window[1:], row, window[0], overflow)
        unit = words.constant(
            k, "word_inverse", pow(-self.prime, -1, 2**64), 1, "-1 / p modulo 2^64."
        )
        total = words.multiply_add(self.target, window, row, unit[0] * window[0], overflow, True)
        return islice(total, 1, None)

    def _is_short_and_full(self) -> bool:
        is_short = 2 * self.count <= self.target.registers(W64) // 2  # a product, in half of them
        is_full = 2 * self.prime > self.radix and not self._is_sparse
        return words.has_two_chains(self.target) and is_short and is_full

    def interleaves(self) -> bool:
        """Tells whether to alternate rounds with rows, whose sum must fit one more word than p.

        If p has no bit to spare, each round would end two chains in a further word. Then it is
        cheaper to make the whole product first, as long as that fits the registers.
        """
        if self._is_short_and_full():
            return False
        fits = self.prime * (2**64 + 1) < (self.radix << 64)
        return fits and self.rounds == self.count <= UNROLLED_WORDS

    def product(self, k: Builder, a: Words, b: Words) -> list[Value]:
        """Multiplies, for a < p. Each round follows a row, and waits while the next row runs."""
        total: list[Value] = []
        for i in range(self.count):
            with k.step(f"add a times word {i} of b, and clear the lowest word"):
                total = list(words.multiply_add(self.target, total, a, b[i]))
                total = list(self.round(k, total, overflow=2 * self.prime > self.radix))
        with k.step("subtract p if it fits"):
            return self._below_prime(k, total)

    def square_repeatedly(self, k: Builder, a: Words, count: Index) -> list[Value]:
        """With two bits to spare, a number below 2p stays so without any subtraction."""
        if 4 * self.prime > self.radix or self.rounds > self.count:
            return super().square_repeatedly(k, a, count)
        number = Carried(list(a))
        for _ in k.loop(count, number):
            square = words.square(self.target, number.values)
            window = square[: self.count]
            for _ in range(self.count):
                window = list(self.round(k, window, is_awaited=True))
            number.values = list(words.add(k, window, square[self.count :], self.count))
        with k.step("subtract p if it fits, only at the end"):
            return self._below_prime(k, number.values)

    def _reduce_short(self, k: Builder, total: Words) -> list[Value]:
        """The high words are added while the last round waits for its factor."""
        window = total[: self.count]
        with k.step("clear all but one of the low words with multiples of p"):
            for _ in range(self.count - 1):
                window = list(self.round(k, window))
        with k.step("add the high words, and clear the last low one"):
            *upper, top = words.add(k, window[1:], total[self.count :], self.count + 1)
            *result, carried = self.round(k, [window[0], *upper], overflow=True)
        with k.step("subtract p if it fits"):
            return self._below_prime(k, [*result, carried + top])

    def reduce(self, k: Builder, total: Words, bound: int) -> list[Value]:
        most = bound // self.radix + self.prime
        if most >= 2 * self.prime and not can_estimate(self.prime, most):
            raise OverflowError("too large a number for Montgomery's reduction")
        if self._is_short_and_full():
            return self._reduce_short(k, total)
        window = total[: self.rounds]
        with k.step("clear the low words with multiples of p"):
            if self.count <= UNROLLED_WORDS:
                for _ in range(self.rounds):
                    window = list(self.round(k, window, is_awaited=True))
            else:
                held = StoredWords(k.shared_scratch("window", 8 * self.rounds), self.rounds)
                held.write(window)
                for _ in k.loop(self.rounds):
                    held.write(self.round(k, held))
                window = held
        with k.step("add the high words, and subtract p if it fits"):
            if most < 2 * self.prime:
                return self.sum_below_prime(k, window[: self.count], total[self.rounds :])
            x = list(words.add(k, window[: self.count], total[self.rounds :], self.count))
            cut, factor, shift = quotient_estimate(self.prime)
            quotient = ((x[-1] >> (cut - 64 * (self.count - 1))) * factor) >> shift
            multiple = list(words.multiply_add(self.target, [], self.modulus(k), quotient))
            return self._below_prime(k, list(words.subtract(k, x, multiple, self.count)))


class PseudoMersenne(WordReduction):
    """2^k = c modulo p, so the high part of a number joins the low part after a short product."""

    name, radix = "fold", 1

    def __init__(self, prime: int, target: Target) -> None:
        super().__init__(prime, target)
        self.bits = prime.bit_length()
        self.small, self.spare = (1 << self.bits) - prime, 64 * self.count - self.bits
        self.products = self.count + 1
        self.description = f"folding by 2^{self.bits} = {self.small}"

    def is_possible(self) -> bool:
        return self.count > 1 and (self.small << self.spare) < 2**62

    def split(self, last: Value, top: Value) -> tuple[Value, Value]:
        """Returns the bits below 2^k of a number's last word, and those from 2^k on."""
        if not self.spare:
            return last, top
        if self.spare == 1:
            twice, above = words.add(last.builder, [last, top], [last, top], 2)
            return twice >> 1, above
        above = (top << self.spare) | (last >> (64 - self.spare))
        return last & ((2**64 - 1) >> self.spare), above

    def top_first_bound(self) -> int | None:
        """Bounds what `fold_top_first` leaves, if that suits the target and is less than 2p."""
        aligned = self.small << self.spare
        term = ((aligned + 1) << self.spare) * self.small
        into_last = 3 * aligned  # for the word below the top one, and two carries out of it
        most = (1 << self.bits) + (into_last << (64 * (self.count - 1))) + term
        is_short = self.spare > 0 and term < 2**64 and most < 2 * self.prime
        return most if is_short and words.has_two_chains(self.target) else None

    def fold_top_first(self, k: Builder, total: Words, carries: Value | None = None) -> list[Value]:
        """The top word is folded twice before the others, so that no carry leaves their sum.

        `carries` is at most 2, and is still to be added to the top word.
        """
        n, aligned = self.count, self.small << self.spare
        factor = k.const(W64, aligned)
        with k.step("fold the top word, and then what that leaves above p"):
            late = k.const(W64, 0) if carries is None else carries * aligned
            last, top = self.split(
                *words.add(k, [total[n - 1]], full_product(factor, total[-1]), 2)
            )
            highs = [top * self.small]
        with k.step("fold the other words: first the low words of their products"):
            lows, carry = [], None
            for i in range(n - 1):
                low, high = full_product(factor, total[n + i])
                low, carry = add_carry(total[i], low, carry)
                lows.append(low)
                highs.append(high)
            lows.append(add_carry(last, late, carry)[0])
            return list(words.add(k, lows, highs, n))

    def folded_square(self, k: Builder, a: Words) -> list[Value]:
        """Returns a^2 as `fold_top_first` leaves it. The fold starts before the square ends."""
        *total, carries = words.square(self.target, a, carries_apart=True)
        return self.fold_top_first(k, total, carries)

    def _fold_full_words(self, k: Builder, total: Words) -> list[Value]:
        """For p = 2^(64 n) - c, adding c once too often carries exactly if p must be subtracted."""
        n, c, zero = self.count, k.const(W64, self.small), words.operand(k, 0)
        one = words.operand(k, 1)
        with k.step(f"fold whole words: 2^{self.bits} = {self.small}"):
            *low, top = words.multiply_add(self.target, [*total[:n], one], total[n:], c)
        with k.step("fold the top word plus 1, and take that 1 back unless the sum carries"):
            term = [*full_product(c, top), *[zero] * (n - 2)]
            left = right = no_carry(top)
            modulus, sums = self.modulus(k), []
            for i in range(n):
                more, left = add_carry(low[i], term[i], left, LEFT)
                less, right = add_carry(more, modulus[i], right, RIGHT)
                sums.append((more, less))
            return [if_carry(left, more, less) for more, less in sums]

    def remainder(self, k: Builder, x: Words) -> list[Value]:
        return self.reduce(k, x, self.prime << 32)

    def square(self, k: Builder, a: Words) -> list[Value]:
        if not self.top_first_bound():
            return super().square(k, a)
        with k.step("schoolbook product"):
            folded = self.folded_square(k, a)
        with k.step("subtract p if it fits"):
            return self._below_prime(k, folded)

    def square_repeatedly(self, k: Builder, a: Words, count: Index) -> list[Value]:
        if not self.top_first_bound():
            return super().square_repeatedly(k, a, count)
        number = Carried(list(a))
        for _ in k.loop(count, number):
            number.values = self.folded_square(k, number.values)
        with k.step("subtract p if it fits, only at the end"):
            return self._below_prime(k, number.values)

    def reduce(self, k: Builder, total: Words, bound: int) -> list[Value]:
        n, aligned = self.count, self.small << self.spare
        if words.has_two_chains(self.target) and len(total) == 2 * n <= 2 * UNROLLED_WORDS:
            if self.top_first_bound():
                folded = self.fold_top_first(k, total)
                with k.step("subtract p if it fits"):
                    return self._below_prime(k, folded)
            if not self.spare:
                return self._fold_full_words(k, total)
        with k.step(f"fold whole words: 2^{64 * n} = {aligned}"):
            while bound >> (self.bits + 64):
                high: list[Value | None] = [*total[n:], *[None] * (2 * n - len(total))]
                bound = (1 << (64 * n)) + aligned * (bound >> (64 * n))
                total = list(
                    words.multiply_add(self.target, total[:n], high, k.const(W64, aligned))
                )
                total = total[: words.length(bound)]
        while True:
            with k.step(f"fold the bits from {self.bits} on"):
                low = list(total[:n])
                low[-1], top = self.split(low[-1], total[n] if len(total) > n else k.const(W64, 0))
                added = (bound >> self.bits) * self.small
                term = [top * self.small if self.small > 1 else top]
                if added >> 64:
                    term = list(full_product(top, k.const(W64, self.small)))
                bound = (1 << self.bits) + added
                if bound < 2 * self.prime:
                    return self.sum_below_prime(k, low, term)
                total = list(words.add(k, low, term, words.length(bound)))
