"""Digits to units and back (see `DigitFormat`), and uniform digits by rejection."""

from collections.abc import Iterator
from functools import reduce
from operator import or_

from ...algebra.digit_format import DigitFormat
from ...algebra.integers import ceil_div
from ...ir import INDEX, W64, Builder, Carried, Index, Kernel, Pointer, Value
from .digits import Digits

BLOCK_BYTES = 136  # one block of SHAKE256
SKIPPED_UNIT = "a skipped unit says nothing of the others"


def reciprocal(divisor: int) -> tuple[int, int]:
    """(m, s) with x m >> 16 + s equal to x // divisor for all x below 2^15, and m below 2^16."""
    shift = (divisor - 1).bit_length() - 1
    multiplier = ceil_div(1 << (16 + shift), divisor)
    # The error of x m / 2^(16 + s) stays below 1 / divisor.
    assert multiplier < 2**16 and (multiplier * divisor - (1 << (16 + shift))) << 15 <= 1 << (
        16 + shift
    )
    return multiplier, shift


def _split(form: DigitFormat, unit: Value, out: Pointer, count: int) -> None:
    multiplier, shift = reciprocal(form.q)
    for i in range(count - 1):
        quotient = unit >> 4 if form.binary else (unit * multiplier) >> (16 + shift)
        (out + i * form.size).store(unit - quotient * form.q, form.size)
        unit = quotient
    (out + (count - 1) * form.size).store(unit, form.size)


def _units(
    k: Builder, form: DigitFormat, count: int, carried: Carried | None = None
) -> Iterator[tuple[Index, Index, int]]:
    """For each unit: its offset, that of its first digit, and how many digits it has."""
    whole, rest = divmod(count, form.group)
    for i in k.loop(whole, carried):
        yield i * form.unit, i * (form.group * form.size), form.group
    if rest:
        yield k.index(whole * form.unit), k.index(whole * form.group * form.size), rest


def pack_kernel(name: str, d: Digits, count: int) -> Kernel:
    """(out, digits)."""
    form = d.form
    k = Builder(
        name, f"packs {count} digits, {form.group} in {8 * form.unit} bits", layout=d.layout
    )
    out, digits = k.output("out", form.packed_bytes(count)), k.input("digits", count * d.size)
    for at, first, held in _units(k, form, count):
        unit = k.const(W64, 0)
        for i in reversed(range(held)):
            unit = unit * d.q + (digits + first + i * d.size).load(W64, d.size)
        (out + at).store(unit, form.unit)
    return k.finish()


def unpack_kernel(name: str, d: Digits, count: int) -> Kernel:
    """(digits, packed): gives 1 if the bytes are canonical. A unit that is not gives zeros."""
    form = d.form
    k = Builder(name, f"unpacks {count} digits, and gives 1 if all are canonical", layout=d.layout)
    digits, packed = k.output("digits", count * d.size), k.input("packed", form.packed_bytes(count))
    good = Carried([k.const(W64, 1)])
    for at, first, held in _units(k, form, count, good):
        unit = (packed + at).load(W64, form.unit)
        below = (unit - d.q**held).sar(63)
        _split(form, unit & below, digits + first, held)
        good.values = [good.values[0] & below]
    return k.finish(good.values[0])


def all_below(d: Digits, bits: int, *runs: tuple[Pointer, int, int]) -> Value:
    """1 or 0. Each run is a start, a length in bytes, and a limit for its lanes of `bits` bits."""
    k, step = runs[0][0].offset.builder, d.word.size
    seen = Carried([k.const(d.word, 0)])

    def note(limit: int, words: list[Value]) -> None:
        # The top bit of a lane is set already, or the sum sets it.
        lift = k.const(d.word, d.word.repeat((1 << (bits - 1)) - limit, bits))
        seen.values = [seen.values[0] | reduce(or_, (word | (word + lift) for word in words))]

    for start, length, limit in runs:
        if limit < 1 << bits:
            whole, size = length - length % (4 * step), min(length, step)
            for at in k.loop(whole, seen, 4 * step):
                note(limit, (start + at).load_words(d.word, 4))
            for rest in range(whole, length, step):
                note(limit, [(start + min(rest, length - size)).load(d.word, size)])
    bad = seen.values[0] & d.word.repeat(1 << (bits - 1), bits)
    return (bad.signs() if d.word.is_vector else bad).eq(0) & 1


def canonical_kernel(name: str, d: Digits, *counts: int) -> Kernel:
    """Takes an array of each length, not packed. Gives 1 if all their digits are below q."""
    k = Builder(name, f"1 if every digit is below {d.q}, else 0", layout=d.layout)
    sizes = [count * d.size for count in counts]
    runs = [(k.input(f"array_{i}", size), size, d.q) for i, size in enumerate(sizes)]
    return k.finish(all_below(d, 8 * d.size, *runs))


def block_digits(form: DigitFormat) -> int:
    """The most digits that one block gives."""
    return BLOCK_BYTES // form.unit * form.group


def _unit_mask(form: DigitFormat) -> int:
    return (1 << (form.limit - 1).bit_length()) - 1


def marks_kernel(name: str, d: Digits) -> Kernel:
    """(marks, block), for an odd q. The driver makes the marks public."""
    k = Builder(
        name,
        f"for each 16 bits of {BLOCK_BYTES} bytes, 1 if they give digits, else 0",
        method="A unit is cut to the bit length of the canonical ones, and then compared.",
    )
    marks, block = k.output("marks", BLOCK_BYTES), k.input("block", BLOCK_BYTES)
    for at, size in k.pieces(BLOCK_BYTES, d.word):
        units = (block + at).load(d.word, size) & d.word.repeat(_unit_mask(d.form), 16)
        below = d.constant(k, [2**15 + d.form.limit - 1], 16) - units
        (marks + at).store((below >> 15) & d.word.repeat(1, 16), size)
    return k.finish()


def sample_kernel(name: str, d: Digits) -> Kernel:
    """(digits, block), and marks for an odd q. Gives the count, at most `block_digits`."""
    form = d.form
    k = Builder(
        name,
        f"uniform digits from {BLOCK_BYTES} uniform bytes; gives their number",
        layout=d.layout,
    )
    digits, block = k.output("digits", block_digits(form) * d.size), k.input("block", BLOCK_BYTES)
    marks = None if form.binary else k.input("marks", BLOCK_BYTES)
    count = Carried([k.const(INDEX, 0)])
    for at in k.loop(BLOCK_BYTES, count, form.unit):
        unit, before = (block + at).load(W64, form.unit), Index.of(count.values[0])
        _split(form, unit & _unit_mask(form), digits + before * d.size, form.group)
        kept: Index | int = 1
        if marks is not None:
            mark = (marks + at).load(W64, 1)
            kept = k.declassify(mark, SKIPPED_UNIT)
        count.values = [(before + kept * form.group).value()]
    return k.finish(count.values[0])
