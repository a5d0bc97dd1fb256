"""In a batch, each lane finds the shortest recurrence of its own sequence.

A division costs little here, and halves the products of each update. It also keeps C_0 = 1.
"""

from collections.abc import Iterator
from functools import cache

from ...algebra import bitmatrix, hankel
from ...fields.bitsliced.arithmetic import SCHOOLBOOK_WORDS, Bitsliced, Block
from ...fields.bitsliced.factors import Factors
from ...ir import Builder, Carried, Kernel, Pointer, Value
from ...ir.indices import least
from ..minimise_xor import apply_matrix

# From this length up, it pays to prepare a factor, and to reduce a sum of products only once.
_LONG = 16

_Pairs = Iterator[tuple[Block, Block]]  # a loop, which starts when the first pair is asked for


def _sum_by_products(k: Builder, sliced: Bitsliced, d: Pointer, pairs: _Pairs) -> None:
    d.store_words(sliced.zero(k))
    for a, b in pairs:
        d.store_words(sliced.add(sliced.mul(a, b), sliced.load(d)))


def _sum_by_pieces(k: Builder, sliced: Bitsliced, d: Pointer, pairs: _Pairs) -> None:
    """The pieces of Karatsuba's method are summed apart, and joined once."""
    word, pieces = sliced.kind, hankel.pieces(sliced.degree, SCHOOLBOOK_WORDS)
    diagonals = [each for piece in pieces for each in piece.diagonals]
    sums = k.scratch("sums", len(diagonals) * word.size)
    k.clear(sums, len(diagonals) * word.size, word)
    for pair in pairs:
        place = sums
        for piece in pieces:
            a, b = (
                [k.xor_all(block[i] for i in bitmatrix.ones(each)) for each in piece.vector]
                for block in pair
            )
            for degree in range(len(piece.diagonals)):
                terms = (x & b[degree - i] for i, x in enumerate(a) if 0 <= degree - i < len(b))
                place.store(k.xor_all(terms) ^ place.load(word))
                place += word.size
    with k.step("join the pieces"):
        rows = bitmatrix.transpose(diagonals, 2 * sliced.degree - 1)
        d.store_words(sliced.reduce(apply_matrix(rows, sums.load_words(word, len(diagonals)))))


@cache
def _discrepancy_kernel(sliced: Bitsliced, long: bool) -> Kernel:
    k = Builder(
        "long_discrepancy" if long else "batch_discrepancy",
        "d = the sum of c[i] * s[last - i] for i < count.",
        layout=sliced.layout,
    )
    d, c, s = k.output("d", sliced.size), k.input("c", None), k.input("s", None)
    last, count = k.count("last"), k.count("count")
    pairs = (
        (sliced.load(c + at), sliced.load(s + (last * sliced.size - at)))
        for at in k.loop(count * sliced.size, stride=sliced.size)
    )
    (_sum_by_pieces if long else _sum_by_products)(k, sliced, d, pairs)
    return k.finish()


@cache
def _update_kernel(sliced: Bitsliced, long: bool) -> Kernel:
    k = Builder(
        "long_update" if long else "batch_update",
        "c[i] += factor * b[i], and b[i] = the old c[i] in the lanes of `swap`, for i < count.",
        layout=sliced.layout,
    )
    c, b = k.inout("c", None), k.inout("b", None)
    factor, swap = k.input("factor", sliced.size), k.input("swap", sliced.kind.size)
    if long:
        factors = Factors(sliced)
        prepared = k.scratch("prepared", factors.size)
        prepared.store_words(factors.prepare(sliced.load(factor)))
    for at in k.loop(k.count("count") * sliced.size, stride=sliced.size):
        old_b = sliced.load(b + at)
        product = factors.mul(old_b, prepared) if long else sliced.mul(old_b, sliced.load(factor))
        for i, (term, word) in enumerate(zip(product, old_b, strict=True)):
            offset = at + i * sliced.kind.size
            old_c = (c + offset).load(sliced.kind)
            (c + offset).store(old_c ^ term)
            (b + offset).store(word ^ ((word ^ old_c) & swap.load(sliced.kind)))
    return k.finish()


def _next_slack(slack: list[Value], swap: Value) -> list[Value]:
    """Returns the next N - 2L, a word a digit: its complement where L changes, else one more."""
    digits, carry = [], swap.builder.const(swap.type, -1)
    for digit in slack:
        digits.append(digit ^ (carry | swap))
        carry &= digit
    return digits


class BatchBerlekampMassey:
    """It takes `terms` blocks, and expects recurrences of `length`, at most one past half that.

    The state starts with C. Behind it is a track along which B slides, a block for each term.
    """

    def __init__(self, sliced: Bitsliced, terms: int, length: int) -> None:
        self.sliced, self.terms, self.length = sliced, terms, length
        self.state_bytes = (terms + 2 * length + 3) * sliced.size
        # Here lies C as it was before the last term, if that term changed the length.
        self.previous_offset = (length + 2) * sliced.size

    def solve(self, k: Builder, c: Pointer, sums: Pointer) -> Value:
        """Fills the state at `c`, and returns the lanes whose shortest recurrence has that length.

        Terms of C above that degree are cut off.
        """
        sliced, terms, length = self.sliced, self.terms, self.length
        size, word, long = sliced.size, sliced.kind, length >= _LONG
        d, inverse, last = (k.scratch(name, size) for name in ("d", "inverse", "last_inverse"))
        swap_at, track = k.scratch("swap", word.size), c + (length + 1) * size
        with k.step("C = 1, B = x, b = 1"):
            k.clear(c, self.state_bytes, word)
            for one in (c, track + (terms + 1) * size, last):
                one.store_words(sliced.constant(k, 1))
        slack = Carried([k.const(word, 0)] * (terms.bit_length() + 1))
        for n in k.loop(terms, slack):
            k.call(_discrepancy_kernel(sliced, long), d, c, sums, n, least(n, length) + 1)
            with k.step("does the length change?"):
                swap_at.store(swap := sliced.nonzero(sliced.load(d)).without(slack.values[-1]))
                slack.values = _next_slack(slack.values, swap)
            k.call(sliced.inv_kernel, inverse, d)
            k.call(sliced.mul_kernel, d, d, last, 1)
            kept = sliced.load(last)
            sliced.store(last, sliced.select(swap, sliced.load(inverse), kept))
            b = track + (terms - n) * size  # one block back is B times x
            k.call(_update_kernel(sliced, long), c, b, d, swap_at, least(n + 1, length) + 1)
        wanted = terms - 2 * length
        wrong = [~digit if (wanted >> i) & 1 else digit for i, digit in enumerate(slack.values)]
        return sliced.is_zero(wrong)
