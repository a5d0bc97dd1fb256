"""From a long number to a residue below p: Montgomery's method, or folding for p = 2^k - c."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import islice

from ...ir import W64, Builder, Value
from ...ir.carries import full_product, if_carry, sub_borrow
from ...targets import Target
from . import words
from .words import Sparse, StoredWords, Words

UNROLLED_WORDS = 8  # the longest numbers that are multiplied in straight-line code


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
        self._used = [(self._factor >> (64 * i)) % 2**64 > 0 for i in range(self.rounds)]
        self.products = self.rounds * (sum(self._used) + 1 - self._skipped)
        self.description = f"Montgomery's reduction in {self.rounds} rounds"

    def _round(self, k: Builder, window: Words, overflow: bool = False) -> Iterator[Value]:
        factor = self.modulus(k)
        if self._skipped:
            factor = words.constant(k, "shifted_prime", self._factor, self.count, "(p + 1) / 2^64.")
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
        return words.has_two_chains(self.target) and is_short and 2 * self.prime > self.radix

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
                total = list(self._round(k, total, overflow=2 * self.prime > self.radix))
        with k.step("subtract p if it fits"):
            return self._below_prime(k, total)

    def _reduce_short(self, k: Builder, total: Words) -> list[Value]:
        """The high words are added while the last round waits for its factor."""
        window = total[: self.count]
        with k.step("clear all but one of the low words with multiples of p"):
            for _ in range(self.count - 1):
                window = list(self._round(k, window))
        with k.step("add the high words, and clear the last low one"):
            *upper, top = words.add(k, window[1:], total[self.count :], self.count + 1)
            *result, carried = self._round(k, [window[0], *upper], overflow=True)
        with k.step("subtract p if it fits"):
            return self._below_prime(k, [*result, carried + top])

    def reduce(self, k: Builder, total: Words, bound: int) -> list[Value]:
        if bound >= self.prime * self.radix:
            raise OverflowError("too large a number for Montgomery's reduction")
        if self._is_short_and_full():
            return self._reduce_short(k, total)
        window = total[: self.rounds]
        with k.step("clear the low words with multiples of p"):
            if self.count <= UNROLLED_WORDS:
                for _ in range(self.rounds):
                    window = list(self._round(k, window))
            else:
                held = StoredWords(k.shared_scratch("window", 8 * self.rounds), self.rounds)
                held.write(window)
                for _ in k.loop(self.rounds):
                    held.write(self._round(k, held))
                window = held
        with k.step("add the high words, and subtract p if it fits"):
            return self.sum_below_prime(k, window[: self.count], total[self.rounds :])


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

    def reduce(self, k: Builder, total: Words, bound: int) -> list[Value]:
        n, aligned = self.count, self.small << self.spare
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
                low, last = list(total[:n]), total[n - 1]
                top = total[n] << self.spare if len(total) > n else k.const(W64, 0)
                if self.spare:
                    top |= last >> (64 - self.spare)
                    low[-1] = last & ((2**64 - 1) >> self.spare)
                added = (bound >> self.bits) * self.small
                term = [top * self.small if self.small > 1 else top]
                if added >> 64:
                    term = list(full_product(top, k.const(W64, self.small)))
                bound = (1 << self.bits) + added
                if bound < 2 * self.prime:
                    return self.sum_below_prime(k, low, term)
                total = list(words.add(k, low, term, words.length(bound)))
