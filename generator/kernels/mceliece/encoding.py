"""The syndrome (I | T) e, from the public key as it is stored.

The key is read once, in order, and that takes most of the time. A row's last word is read so that
it ends with the row; it overlaps the word before it, and e has zeros there. Eight rows' sums are
folded into one word before their parities are taken.
"""

from collections.abc import Sequence

from ...ir import W64, Builder, Carried, Index, Kernel, Pointer, Type, Value
from ..bitsliced.lanes import exchange

_ROWS = 8


def _parities(sums: Sequence[Value]) -> Value:
    """Bit i of the low byte is the parity of sums[i], for eight words."""
    word = sums[0].type
    lane = word.bits // _ROWS
    parts = dict(enumerate(sums))
    for digit in (1, 2, 0):  # the cheapest exchange first, where there are most of them
        step, position = 1 << digit, lane.bit_length() - 1 + digit
        pairs = {i: exchange(parts[i], parts[i + step], position) for i in parts if not i & step}
        parts = {i: a ^ b for i, (a, b) in pairs.items()}
    folded = parts[0]
    for digit in range(lane.bit_length() - 1):
        folded ^= folded << (1 << digit)  # the top bit of a lane sees only its own lane
    spacing = lane // 8
    bits = folded.signs() >> spacing - 1
    for run in (1, 2, 4) if spacing > 1 else ():
        bits &= W64.repeat((1 << run) - 1, run * spacing)
        bits |= bits >> run * (spacing - 1)
    return bits


def spare_bytes(word: Type) -> int:
    """The zero bytes that must follow e."""
    return word.size + 8


def encode_kernel(word: Type, n: int, r: int) -> Kernel:
    size, row_bytes, padding = word.size, -(-(n - r) // 8), -(n - r) % 8
    whole = (row_bytes - 1) // size  # the words before the last
    last_at, last_bytes = max(0, row_bytes - size), min(size, row_bytes)
    k = Builder(
        "encode",
        f"out = (I | T) e, {r} bits. It returns 1 if a row of T has a padding bit set, else 0.",
        layout=f"T has {r} rows of {row_bytes} bytes. e has {n} bits, and zeros after them.",
    )
    out, e = k.output("out", -(-r // 8)), k.input("e", -(-n // 8) + spare_bytes(word))
    key, tail = k.input("key", r * row_bytes), k.scratch("tail", (whole + 1) * size)

    def from_bit_r(at: Index | int) -> Value:
        source = e + r // 8 + at
        low = source.load(word) >> r % 8
        return low | (source + 8).load(word) << 64 - r % 8 if r % 8 else low

    with k.step("the part of e that meets T"):
        for at in k.loop(whole * size, stride=size):
            (tail + at).store(from_bit_r(at))
        (tail + whole * size).store(from_bit_r(last_at) & -1 << 8 * (whole * size - last_at))

    def row_sums(rows: Sequence[Pointer], seen: Value) -> tuple[list[Value], Value]:
        """Each row's products with e, and the union of `seen` with the rows' last words."""
        ends = [(row + last_at).load(word, last_bytes) for row in rows]
        for end in ends if padding else ():
            seen |= end
        sums = Carried([end & (tail + whole * size).load(word) for end in ends])
        for at in k.loop(whole * size, sums, size):
            part = (tail + at).load(word)
            sums.values = [
                total ^ (row + at).load(word) & part
                for total, row in zip(sums.values, rows, strict=True)
            ]
        return sums.values, seen

    def group(i: Index, count: int, seen: Value) -> Value:
        rows = [key + (i * _ROWS + j) * row_bytes for j in range(count)]
        sums, seen = row_sums(rows, seen)
        bits = _parities(sums + [k.const(word, 0)] * (_ROWS - count)) ^ (e + i).load(W64, 1)
        (out + i).store(bits if count == _ROWS else bits & (1 << count) - 1, 1)
        return seen

    with k.step("rows, eight at a time"):
        seen = Carried([k.const(word, 0)])
        for i in k.loop(r // _ROWS, seen):
            seen.values = [group(i, _ROWS, seen.values[0])]
        ends = seen.values[0]
        if r % _ROWS:
            ends = group(k.index(r // _ROWS), r % _ROWS, ends)
    if not padding:
        return k.finish(k.const(W64, 0))
    last_byte = ends.shuffle([last_bytes - 1] + [-1] * (size - 1), 8).resize(W64)
    return k.finish(~(last_byte >> 8 - padding).eq(0) & 1)
