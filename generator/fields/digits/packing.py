"""These kernels pack digits into units (see `DigitFormat`), unpack them, and sample them."""

from collections.abc import Iterator
from functools import reduce
from operator import or_

from ...algebra.digit_format import DigitFormat
from ...algebra.integers import ceil_div
from ...ir import W64, Builder, Carried, Index, Kernel, Pointer, Value
from .field import DigitField

BLOCK_BYTES = 136  # one block of SHAKE256
SKIPPED_UNIT = "a skipped unit says nothing of the others"


def reciprocal(divisor: int) -> tuple[int, int]:
    """Returns m < 2^16 and s such that (x m) >> (16 + s) is x // divisor for all x below 2^15."""
    shift = (divisor - 1).bit_length() - 1
    multiplier = ceil_div(1 << (16 + shift), divisor)
    # The error of x m / 2^(16 + s) stays below 1 / divisor.
    assert multiplier < 2**16 and multiplier * divisor - 2 ** (16 + shift) <= 2 ** (shift + 1)
    return multiplier, shift


def _split(fmt: DigitFormat, unit: Value, out: Pointer, count: int) -> None:
    multiplier, shift = reciprocal(fmt.q)
    for i in range(count - 1):
        quotient = unit >> 4 if fmt.binary else (unit * multiplier) >> (16 + shift)
        (out + i * fmt.size).store(unit - quotient * fmt.q, fmt.size)
        unit = quotient
    (out + (count - 1) * fmt.size).store(unit, fmt.size)


def _units(
    k: Builder, fmt: DigitFormat, count: int, carried: Carried | None = None
) -> Iterator[tuple[Index, Index, int]]:
    """Yields the offset of each unit, the offset of its first digit, and its number of digits."""
    whole, rest = divmod(count, fmt.group)
    for i in k.loop(whole, carried):
        yield i * fmt.unit, i * (fmt.group * fmt.size), fmt.group
    if rest:
        yield k.index(whole * fmt.unit), k.index(whole * fmt.group * fmt.size), rest


def pack_kernel(name: str, field: DigitField, count: int) -> Kernel:
    """Builds the kernel (out, digits), which packs `count` digits."""
    fmt = field.format
    computes = f"packs {count} digits, {fmt.group} in {8 * fmt.unit} bits"
    k = Builder(name, computes, layout=field.layout)
    out, digits = k.output("out", fmt.packed_bytes(count)), k.input("digits", count * field.size)
    for at, first, held in _units(k, fmt, count):
        unit = k.const(W64, 0)
        for i in reversed(range(held)):
            unit = unit * field.q + (digits + first + i * field.size).load(W64, field.size)
        (out + at).store(unit, fmt.unit)
    return k.finish()


def unpack_kernel(name: str, field: DigitField, count: int) -> Kernel:
    """Builds (digits, packed), which gives 1 if all units are canonical, and zeroes any other."""
    fmt, computes = field.format, f"unpacks {count} digits, and gives 1 if all are canonical"
    k = Builder(name, computes, layout=field.layout)
    digits = k.output("digits", count * field.size)
    packed = k.input("packed", fmt.packed_bytes(count))
    good = Carried([k.const(W64, 1)])
    for at, first, held in _units(k, fmt, count, good):
        unit = (packed + at).load(W64, fmt.unit)
        below = (unit - field.q**held).sar(63)
        _split(fmt, unit & below, digits + first, held)
        good.values = [good.values[0] & below]
    return k.finish(good.values[0])


def all_below(field: DigitField, bits: int, *runs: tuple[Pointer, int, int]) -> Value:
    """Returns 1 if every lane of `bits` bits is below the limit of its run, and 0 if not. A run is
    a start, a length in bytes and a limit.
    """
    k, step = runs[0][0].offset.builder, field.kind.size
    seen = Carried([k.const(field.kind, 0)])

    def note(limit: int, words: list[Value]) -> None:
        # The top bit of a lane is set already, or the sum sets it.
        lift = k.const(field.kind, field.kind.repeat((1 << (bits - 1)) - limit, bits))
        seen.values = [seen.values[0] | reduce(or_, (word | (word + lift) for word in words))]

    for start, length, limit in runs:
        if limit < 1 << bits:
            whole, size = length - length % (4 * step), min(length, step)
            for at in k.loop(whole, seen, 4 * step):
                note(limit, (start + at).load_words(field.kind, 4))
            for rest in range(whole, length, step):
                note(limit, [(start + min(rest, length - size)).load(field.kind, size)])
    bad = seen.values[0] & field.kind.repeat(1 << (bits - 1), bits)
    return (bad.signs() if field.kind.is_vector else bad).eq(0) & 1


def canonical_kernel(name: str, field: DigitField, *counts: int) -> Kernel:
    """Builds a kernel that takes an array of each length, and gives 1 if all digits are below q."""
    k = Builder(name, f"1 if every digit is below {field.q}, else 0", layout=field.layout)
    sizes = [count * field.size for count in counts]
    runs = [(k.input(f"array_{i}", size), size, field.q) for i, size in enumerate(sizes)]
    return k.finish(all_below(field, 8 * field.size, *runs))


def block_digits(fmt: DigitFormat) -> int:
    """Returns the most digits that one block gives."""
    return BLOCK_BYTES // fmt.unit * fmt.group


def _unit_mask(fmt: DigitFormat) -> int:
    return (1 << (fmt.limit - 1).bit_length()) - 1


def marks_kernel(name: str, field: DigitField) -> Kernel:
    """Builds the kernel (marks, block) for an odd q. The driver makes the marks public."""
    k = Builder(
        name,
        f"for each 16 bits of {BLOCK_BYTES} bytes, 1 if they give digits, else 0",
        method="A unit is cut to the bit length of the canonical ones, and then compared.",
    )
    marks, block = k.output("marks", BLOCK_BYTES), k.input("block", BLOCK_BYTES)
    mask = field.kind.repeat(_unit_mask(field.format), 16)
    for at, size in k.pieces(BLOCK_BYTES, field.kind):
        units = (block + at).load(field.kind, size) & mask
        below = field.repeated(k, [2**15 + field.format.limit - 1], 16) - units
        (marks + at).store((below >> 15) & field.kind.repeat(1, 16), size)
    return k.finish()


def sample_kernel(name: str, field: DigitField) -> Kernel:
    """Builds (digits, block), with marks too for an odd q. It gives the number of digits."""
    fmt = field.format
    k = Builder(
        name,
        f"uniform digits from {BLOCK_BYTES} uniform bytes; gives their number",
        layout=field.layout,
    )
    digits = k.output("digits", block_digits(fmt) * field.size)
    block = k.input("block", BLOCK_BYTES)
    marks = None if fmt.binary else k.input("marks", BLOCK_BYTES)
    count = k.variables(0)
    for at in k.loop(BLOCK_BYTES, count, fmt.unit):
        unit, before = (block + at).load(W64, fmt.unit), count.index()
        _split(fmt, unit & _unit_mask(fmt), digits + before * field.size, fmt.group)
        kept: Index | int = 1
        if marks is not None:
            mark = (marks + at).load(W64, 1)
            kept = k.declassify(mark, SKIPPED_UNIT)
        count[0] = before + kept * fmt.group
    return k.finish(count.values[0])
