"""These kernels multiply many secret elements by the secret matrix T, in one of three ways.

- *rows* adds each row of T under a mask: n masks for each element.
- *nibbles* makes each byte of a register belong to another element, so that one shuffle looks up
  a byte of four rows' sum for all of them: n m / 32 shuffles for 16 or 32 elements.
- *matrices* has the same bytes, and multiplies them by 8 by 8 bits of T: n m / 64 instructions.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ....algebra.integers import ceil_div, round_up
from ....ir import V128, W64, Builder, Carried, Kernel, Pointer, Value, word_type
from ....ir.operations import affine_matrix
from .matrices import add_rows
from .shape import HfeShape

_SPARE_REGISTERS = 4  # for a table and its picks; the others hold sums


class OutputMap(NamedTuple):
    """`apply(out, x, table, count)` may work on up to `batch` - 1 elements more than `count`."""

    apply: Kernel
    batch: int
    tabulate: Kernel | None  # makes the table from T; without it, T is the table
    table_bytes: int


def _begin(shape: HfeShape, method: str) -> tuple[Builder, Pointer, Pointer, Pointer]:
    k = Builder(
        "output_map",
        f"out[i] = x[i] T for i < count, of which the low {shape.equations} bits are right.",
        layout=f"Each x[i] and out[i] takes {shape.span(shape.n)} bytes.",
        method=method,
    )
    return k, k.output("out", None), k.input("x", None), k.input("table", None)


def by_rows(shape: HfeShape) -> OutputMap:
    k, out, x, matrix = _begin(shape, "Masked rows.")
    span = shape.span(shape.n)
    for at in k.loop(k.count("count") * span, stride=span):
        zero = [k.const(shape.word, 0)] * shape.words(shape.equations)
        (out + at).store_words(add_rows(zero, x + at, matrix, shape.n, span))
    return OutputMap(k.finish(), 1, None, 0)


def _transposed(rows: Sequence[Value]) -> list[Value]:
    """Transposes 16 by 16 bytes in each 128 bits, by four perfect shuffles.

    Each result of a round is one instruction. `lanes.rearrange` takes over twice as many.
    """
    size = rows[0].type.size
    low = [(i & ~15) + (i & 15) // 2 + size * (i & 1) for i in range(size)]
    picks = low, [pick + 8 for pick in low]
    for _ in range(4):
        rows = [rows[i // 2].shuffle(picks[i % 2], 8, rows[8 + i // 2]) for i in range(16)]
    return list(rows)


def _scatter(out: Pointer, row: Value, span: int) -> None:
    """Stores each 128 bits of a register 16 elements after the 128 bits before."""
    if row.type == V128:
        out.store(row)
    else:
        _scatter(out, row.resize(row.type.half), span)
        _scatter(out + row.type.half.size * span, row.high(), span)


def _tabulate_kernel(shape: HfeShape, nibbles: int, outputs: int) -> Kernel:
    span = shape.span(shape.n)
    k = Builder(
        "output_tables",
        "For each four rows of T and each byte of them, the 16 sums.",
        layout="T is followed by zero rows, up to a multiple of four.",
    )
    table, matrix = k.output("table", nibbles * outputs * 16), k.input("t", 4 * nibbles * span)
    for i in k.loop(nibbles):
        for byte in k.loop(outputs):
            rows = ((matrix + (4 * i + r) * span + byte).load_splat(V128, 1) for r in range(4))
            terms = (
                row & sum(255 << (8 * x) for x in range(16) if (x >> r) & 1)
                for r, row in enumerate(rows)
            )
            (table + (i * outputs + byte) * 16).store(k.xor_all(terms))
    return k.finish()


def _matrices_kernel(shape: HfeShape, inputs: int, outputs: int) -> Kernel:
    span = shape.span(shape.n)
    k = Builder(
        "output_tables",
        "For each eight rows of T and each byte of them, the matrix that GF2P8AFFINEQB takes.",
        layout="T is followed by zero rows, up to a multiple of eight.",
    )
    table, matrix = k.output("table", inputs * outputs * 8), k.input("t", 8 * inputs * span)
    mirror = k.const(V128, affine_matrix([1 << bit for bit in range(8)]))
    for i in k.loop(inputs):
        for byte in k.loop(outputs):
            rows = ((matrix + (8 * i + r) * span + byte).load(W64, 1) for r in range(8))
            square = k.xor_all(row << (8 * (7 - r)) for r, row in enumerate(rows))
            (table + (i * outputs + byte) * 8).store(mirror.affine(square.resize(V128)), 8)
    return k.finish()


def by_nibbles(shape: HfeShape) -> OutputMap:
    method = "Byte shuffles into tables of four rows, across elements."
    return _across_elements(shape, method, 4, 16, _tabulate_kernel, Value.lookup)


def by_matrices(shape: HfeShape) -> OutputMap:
    method = "Bytes times matrices of 8 by 8 bits, across elements."
    return _across_elements(shape, method, 8, 8, _matrices_kernel, lambda m, pick: pick.affine(m))


def _across_elements(
    shape: HfeShape,
    method: str,
    bits: int,
    entry: int,
    tabulate: Callable[[HfeShape, int, int], Kernel],
    term: Callable[[Value, Value], Value],
) -> OutputMap:
    """A *pick* has `bits` bits of each element, and `term` joins it with `entry` bytes of table."""
    k, out, x, table = _begin(shape, method)
    word, span, batch = shape.word, shape.span(shape.n), shape.word.size
    inputs, outputs = ceil_div(shape.n, bits), ceil_div(shape.equations, 8)
    read, each = round_up(shape.n, V128.bits) // 8, 8 // bits
    picks = k.scratch("picks", read * each * batch)
    sums = k.scratch("sums", round_up(outputs, 16) * batch)
    groups = ceil_div(outputs, shape.target.registers(word) - _SPARE_REGISTERS)
    k.clear(sums + outputs * batch, -outputs % 16 * batch, word)
    for at in k.loop(k.count("count") * span, stride=batch * span):
        with k.step("a register for each pick"):
            for start in k.loop(read, stride=16):
                rows = [(x + at + start + i * span).load(V128) for i in range(batch)]
                while len(rows) > 16:  # each 128 bits of a register serve 16 more elements
                    rows = [rows[i].join(rows[i + 16]) for i in range(len(rows)) if not i & 16]
                for i, byte in enumerate(_transposed(rows)):
                    halves = [half & word.repeat(15, 8) for half in (byte, byte >> 4)]
                    (picks + (start + i) * each * batch).store_words(halves if each > 1 else [byte])
        with k.step("look up and add"):
            for group in range(groups):
                first, stop = group * outputs // groups, (group + 1) * outputs // groups
                total = Carried([k.const(word, 0)] * (stop - first))
                for j in k.loop(inputs, total):
                    pick = (picks + j * batch).load(word)
                    own = table + (j * outputs + first) * entry
                    total.values = [
                        value ^ term((own + entry * i).load_splat(word, entry), pick)
                        for i, value in enumerate(total.values)
                    ]
                (sums + first * batch).store_words(total.values)
        with k.step("back to elements"):
            for start in k.loop(outputs, stride=16):
                for i, row in enumerate(_transposed((sums + start * batch).load_words(word, 16))):
                    _scatter(out + at + start + i * span, row, span)
    return OutputMap(k.finish(), batch, tabulate(shape, inputs, outputs), inputs * outputs * entry)


def split_leftover_kernel(shape: HfeShape) -> Kernel:
    word, length = word_type(8 * shape.span(1)), shape.padded_monomials
    stride = length // 8
    k = Builder(
        "split_leftover",
        f"Bit j of string h = bit h of bytes[j], for h < {shape.leftover}.",
        layout=f"A string takes {stride} bytes.",
    )
    strings, source = k.output("strings", shape.leftover * stride), k.input("bytes", length)
    for at in k.loop(length // 8, stride=word.size // 8):
        value = (source + at * 8).load(word)
        for h in range(shape.leftover):
            (strings + at + h * stride).store((value << (7 - h)).signs(), word.size // 8)
    return k.finish()
