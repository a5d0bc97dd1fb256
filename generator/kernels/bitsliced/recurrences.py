"""Berlekamp-Massey across lanes: each lane finds the shortest recurrence of its own sequence.

A division costs little here, and halves the products of each update. It also keeps C_0 = 1.
"""

from dataclasses import dataclass
from functools import cache

from ...ir import Builder, Carried, Index, Kernel, Pointer, Value
from .arithmetic import Bitsliced


@cache
def _discrepancy_kernel(sliced: Bitsliced) -> Kernel:
    k = Builder(
        "batch_discrepancy",
        "d = the sum of c[i] * s[last - i] for i < count.",
        layout=sliced.layout,
    )
    d, c, s = k.output("d", sliced.size), k.input("c", None), k.input("s", None)
    last, count = k.count("last"), k.count("count")
    d.store_words(sliced.constant(k, 0))
    for at in k.loop(count * sliced.size, stride=sliced.size):
        product = sliced.mul(sliced.load(c + at), sliced.load(s + (last * sliced.size - at)))
        d.store_words(sliced.add(product, sliced.load(d)))
    return k.finish()


@cache
def _update_kernel(sliced: Bitsliced) -> Kernel:
    k = Builder(
        "batch_update",
        "c[i] += factor * b[i], and b[i] = the old c[i] in the lanes of `swap`, for i < count.",
        layout=sliced.layout,
    )
    c, b = k.inout("c", None), k.inout("b", None)
    factor, swap = k.input("factor", sliced.size), k.input("swap", sliced.word.size)
    for at in k.loop(k.count("count") * sliced.size, stride=sliced.size):
        old_b = sliced.load(b + at)
        product = sliced.mul(old_b, sliced.load(factor))
        for i, (term, word) in enumerate(zip(product, old_b, strict=True)):
            offset = at + i * sliced.word.size
            old_c = (c + offset).load(sliced.word)
            (c + offset).store(old_c ^ term)
            (b + offset).store(word ^ (word ^ old_c) & swap.load(sliced.word))
    return k.finish()


def _least(a: Index, b: int) -> Index:
    excess = a - b
    return (excess & Index.of(excess.value().sar(63))) + b


def _next_slack(slack: list[Value], swap: Value) -> list[Value]:
    """N - 2L, a word for each binary digit: complemented where the length changes, else plus 1."""
    digits, carry = [], swap.builder.const(swap.type, -1)
    for digit in slack:
        digits.append(digit ^ (carry | swap))
        carry &= digit
    return digits


@dataclass(frozen=True)
class Recurrences:
    """For sequences of `terms` blocks and recurrences of length `length`, at most one past half.

    The state starts with C. Behind it is a track along which B slides, a block for each term.
    """

    sliced: Bitsliced
    terms: int
    length: int

    @property
    def state_bytes(self) -> int:
        return (self.terms + 2 * self.length + 3) * self.sliced.size

    @property
    def previous_offset(self) -> int:
        """Where the state has C as it was before the last term, if that term changed the length."""
        return (self.length + 2) * self.sliced.size

    def solve(self, k: Builder, c: Pointer, sums: Pointer) -> Value:
        """Fills the state at `c`, and gives the lanes whose shortest recurrence has that length.

        Terms of C above that degree are cut off.
        """
        sliced, terms, length = self.sliced, self.terms, self.length
        size, word = sliced.size, sliced.word
        d, inverse, last = (k.scratch(name, size) for name in ("d", "inverse", "last_inverse"))
        swap_at, track = k.scratch("swap", word.size), c + (length + 1) * size
        with k.step("C = 1, B = x, b = 1"):
            k.clear(c, self.state_bytes, word)
            for one in (c, track + (terms + 1) * size, last):
                one.store_words(sliced.constant(k, 1))
        slack = Carried([k.const(word, 0)] * (terms.bit_length() + 1))
        for n in k.loop(terms, slack):
            k.call(_discrepancy_kernel(sliced), d, c, sums, n, _least(n, length) + 1)
            with k.step("does the length change?"):
                swap_at.store(swap := sliced.nonzero(sliced.load(d)).without(slack.values[-1]))
                slack.values = _next_slack(slack.values, swap)
            k.call(sliced.inv_kernel, inverse, d)
            k.call(sliced.mul_kernel, d, d, last, 1)
            pairs = zip(sliced.load(last), sliced.load(inverse), strict=True)
            last.store_words([old ^ (old ^ new) & swap for old, new in pairs])
            b = track + (terms - n) * size  # one block back is B times x
            k.call(_update_kernel(sliced), c, b, d, swap_at, _least(n + 1, length) + 1)
        wanted = terms - 2 * length
        wrong = [~digit if wanted >> i & 1 else digit for i, digit in enumerate(slack.values)]
        return ~sliced.nonzero(wrong)
