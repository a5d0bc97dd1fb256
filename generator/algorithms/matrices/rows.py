"""A matrix times a column vector, over an odd field: a scalar product for each row."""

from ...fields.digits.odd import OddDigits
from ...ir import Builder, Index, Kernel, Pointer, Value


def matrix_vector_kernel(name: str, d: OddDigits, rows: int, columns: int) -> Kernel:
    """(r, a, x). r may be x."""
    stride = columns * d.size
    d = d.fitted(stride)
    k = Builder(
        name,
        f"r = a x, for a of {rows} by {columns}",
        layout=d.layout,
        method="Products in lanes, summed without reduction, and then across the lanes.",
    )
    out = k.output("r", rows * d.size)
    a, x = k.input("a", rows * stride), k.input("x", stride, alias=out)
    r, step, lanes = d.residues, d.word.size, d.word.bits // d.lane
    whole, rest = divmod(stride, step)
    # The last word of a long row overlaps the one before, where its factors are zero.
    last, size = max(stride - step, 0), min(stride, step)
    factors = k.scratch("factors", (whole + 1) * step)
    for at in k.loop(whole * step, stride=step):
        (factors + at).store((x + at).load(d.word))
    if rest:
        fresh = d.word.ones << (8 * (size - rest))
        (factors + whole * step).store((x + last).load(d.word, size) & fresh)
    for i in k.loop(rows):

        def terms(j: Index, row: Pointer = a + i * stride) -> list[Value]:
            return [r.madd((row + j * step).load(d.word), (factors + j * step).load(d.word))]

        with k.step("products"):
            total = k.const(d.word, 0)
            if rest:
                tail = (a + i * stride + last).load(d.word, size)
                total = r.madd(tail, (factors + whole * step).load(d.word))
            (total,) = d.accumulate(k, whole, terms, [total], 2)
        with k.step("the sum of the lanes"):
            total = r.at_most(total, max(r.full.high // lanes, d.q - 1))
            for bit in range(lanes.bit_length() - 1):
                swapped = total.shuffle([lane ^ (1 << bit) for lane in range(lanes)], d.lane)
                total = r.add(total, r.known(swapped, r.top(total)))
            (out + i * d.size).store(r.canonical(total), d.size)
    return k.finish()
