"""Encoding computes the syndrome (I | T) e from the public key as it is stored.

Reading the key takes most of the time. It is cut into eight bands that are read side by side, a row
of each at a time, in rising order: a CPU prefetches eight long streams much better than eight
neighbouring rows. The eight sums are folded into one word before their parities are taken.

A row's last word is read so that it ends with the row. It overlaps the word before it, and meets
zeros there.
"""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from ....algebra.integers import ceil_div, round_up
from ....fields.bitsliced.lanes import exchange
from ....ir import W64, Builder, Carried, Index, Kernel, Pointer, Type, Value, word_type

_BANDS = 8
_UNROLLED_WORDS = 16
_MOST_SIGNS = 32  # from one word, so that a W64 still holds them after a shift by up to 7


def _parities(sums: Sequence[Value]) -> Value:
    """Returns a word whose bit i is the parity of sums[i], for eight sums."""
    word = sums[0].type
    lane = word.bits // _BANDS
    parts = dict(enumerate(sums))
    for digit in (1, 2, 0):  # the cheapest exchange first, where there are most of them
        step, position = 1 << digit, lane.bit_length() - 1 + digit
        pairs = {i: exchange(parts[i], parts[i + step], position) for i in parts if not i & step}
        parts = {i: a ^ b for i, (a, b) in pairs.items()}
    folded = parts[0]
    for digit in range(lane.bit_length() - 1):
        folded ^= folded << (1 << digit)  # the top bit of a lane sees only its own lane
    spacing = lane // 8
    bits = folded.signs() >> (spacing - 1)
    for run in (1, 2, 4) if spacing > 1 else ():
        bits &= W64.repeat((1 << run) - 1, run * spacing)
        bits |= bits >> (run * (spacing - 1))
    return bits


def spare_bytes(word: Type) -> int:
    """Returns how many zero bytes must follow e."""
    return word.size + 8


class _Row:
    """It cuts a row of T into words."""

    def __init__(self, word: Type, columns: int) -> None:
        self.word, self.columns, self.size = word, columns, ceil_div(columns, 8)
        self.body = (self.size - 1) // word.size * word.size  # bytes before the last word
        self.last_size = min(word.size, self.size)

    def cut(self, k: Builder, factor: Pointer, e: Pointer, first_bit: int) -> None:
        """Copies the bits of e from `first_bit` up, cut like a row."""
        word, shift, last_at = self.word, first_bit % 8, self.size - self.last_size

        def shifted(at: Index | int) -> Value:
            source = e + first_bit // 8 + at
            low = source.load(word) >> shift
            return low | ((source + 8).load(word) << (64 - shift)) if shift else low

        for at in k.loop(self.body, stride=word.size):
            (factor + at).store(shifted(at))
        (factor + self.body).store(shifted(last_at) & (-1 << (8 * (self.body - last_at))))

    def products(
        self, k: Builder, rows: Sequence[Pointer], factor: Pointer, seen: Carried
    ) -> Value:
        """Returns the scalar product with rows[i] in bit i. `seen` gathers their last words."""
        word, zero = self.word, k.const(self.word, 0)
        sums = Carried([zero] * len(rows))

        def add(words: Sequence[Value], at: Index | int) -> None:
            part = (factor + at).load(word)
            sums.values = [total ^ (x & part) for total, x in zip(sums.values, words, strict=True)]

        unrolled = self.body <= _UNROLLED_WORDS * word.size
        offsets = range(0, self.body, word.size) if unrolled else k.loop(self.body, sums, word.size)
        for at in offsets:
            add([(row + at).load(word) for row in rows], at)
        ends = [(row + (self.size - self.last_size)).load(word, self.last_size) for row in rows]
        add(ends, self.body)
        if self.columns % 8:
            seen.values = [reduce(or_, ends, seen.values[0])]
        return _parities(sums.values + [zero] * (_BANDS - len(rows)))

    def has_padding_set(self, last_words: Value) -> Value:
        picks = [self.last_size - 1] + [-1] * (self.word.size - 1)
        last_byte = last_words.shuffle(picks, 8).resize(W64)
        return ~(last_byte >> ((self.columns - 1) % 8 + 1)).eq(0) & 1


def encode_kernel(word: Type, n: int, r: int) -> Kernel:
    row, size = _Row(word, n - r), word.size
    height, left_over = divmod(r, _BANDS)
    k = Builder(
        "encode",
        f"out = (I | T) e, {r} bits. It returns 1 if a row of T has a padding bit set, else 0.",
        layout=f"T has {r} rows of {row.size} bytes. e has {n} bits, and zeros after them.",
        method=f"{_BANDS} bands of {height} rows, side by side.",
    )
    out, e = k.output("out", ceil_div(r, 8)), k.input("e", ceil_div(n, 8) + spare_bytes(word))
    key, factor = k.input("key", r * row.size), k.scratch("factor", row.body + size)
    padded = round_up(height, size)
    by_row, by_band = k.scratch("by_row", padded), k.scratch("by_band", padded + 2 * W64.size)
    seen = Carried([k.const(word, 0)])
    with k.step("the part of e that meets T"):
        row.cut(k, factor, e, r)
    with k.step("a row of each band"):
        (by_row + (padded - size)).store(k.const(word, 0))
        for i in k.loop(height, seen):
            rows = [key + (band * height + i) * row.size for band in range(_BANDS)]
            (by_row + i).store(row.products(k, rows, factor, seen), 1)
    with k.step("the bits in the order of the rows"):
        k.clear(by_band, padded + 2 * W64.size, W64)
        piece = word_type(8 * min(size, _MOST_SIGNS))
        for i in k.loop(padded // piece.size):
            results = (by_row + i * piece.size).load(piece)
            for band in range(_BANDS):
                byte, bit = divmod(band * height, 8)
                place = by_band + byte + i * (piece.size // 8)
                place.store(place.load(W64) | ((results << (7 - band)).signs() << bit))
    with k.step("the identity matrix"):
        for at, length in k.pieces(height, W64):
            (out + at).store((by_band + at).load(W64) ^ (e + at).load(W64), length)
    if left_over:
        with k.step("the rows below the bands"):
            rows = [key + i * row.size for i in range(r - left_over, r)]
            bits = row.products(k, rows, factor, seen) ^ (e + height).load(W64, 1)
            (out + height).store(bits & ((1 << left_over) - 1), 1)
    return k.finish(row.has_padding_set(seen.values[0]))
