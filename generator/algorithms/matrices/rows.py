"""Over an odd field, a matrix times a column vector takes a scalar product for each row."""

from ...fields.digits.odd import OddDigitField
from ...ir import Builder, Index, Kernel, Pointer, Value


def matrix_vector_kernel(name: str, field: OddDigitField, rows: int, columns: int) -> Kernel:
    """Builds the kernel (r, a, x) for r = a x. r may be x."""
    stride = columns * field.size
    field = field.for_rows(stride)
    k = Builder(
        name,
        f"r = a x, for a of {rows} by {columns}",
        layout=field.layout,
        method="Products in lanes, summed without reduction, and then across the lanes.",
    )
    out = k.output("r", rows * field.size)
    a, x = k.input("a", rows * stride), k.input("x", stride, alias=out)
    r, step, lanes = field.residues, field.kind.size, field.kind.bits // field.lane
    whole, rest = divmod(stride, step)
    # The last word of a long row overlaps the one before, where its factors are zero.
    last, size = max(stride - step, 0), min(stride, step)
    factors = k.scratch("factors", (whole + 1) * step)
    for at in k.loop(whole * step, stride=step):
        (factors + at).store((x + at).load(field.kind))
    if rest:
        fresh = field.kind.ones << (8 * (size - rest))
        (factors + whole * step).store((x + last).load(field.kind, size) & fresh)
    for i in k.loop(rows):

        def terms(j: Index, row: Pointer = a + i * stride) -> list[Value]:
            entries, known = ((at + j * step).load(field.kind) for at in (row, factors))
            return [r.madd(entries, known)]

        with k.step("products"):
            total = k.const(field.kind, 0)
            if rest:
                tail = (a + i * stride + last).load(field.kind, size)
                total = r.madd(tail, (factors + whole * step).load(field.kind))
            (total,) = field.accumulate(k, whole, terms, [total], 2)
        with k.step("the sum of the lanes"):
            total = r.at_most(total, max(r.full.high // lanes, field.q - 1))
            for bit in range(lanes.bit_length() - 1):
                swapped = total.shuffle([lane ^ (1 << bit) for lane in range(lanes)], field.lane)
                total = r.add(total, r.known(swapped, r.top(total)))
            (out + i * field.size).store(r.canonical(total), field.size)
    return k.finish()
