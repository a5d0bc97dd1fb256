"""This kernel evaluates the *leftover* equations, which fill no whole byte, at a public point.

Each is a string of bits: the constant, then for each j a *run* with the coefficients of x_0 x_j to
x_j x_j. So its value is the parity of x against the runs whose x_j is 1. A run starts at any bit,
so it meets one of eight shifted copies of x, and a mask ends it.
"""

from collections.abc import Sequence

from ....algebra.integers import ceil_div, round_up
from ....algorithms.counting import parity
from ....ir import W64, Builder, Carried, Index, Kernel, Pointer, Table
from .shape import HfeShape

PUBLIC = "a signature and a public key are public"
_RECORD = 12  # bytes: where a run, its copy of x and its mask are


def _run_at(j: int) -> int:
    return 1 + j * (j + 1) // 2


def _shifted_copies(k: Builder, shape: HfeShape, x: Pointer, span: int) -> Pointer:
    """Returns scratch space that holds zero, and then x moved up by 0 to 7 bits."""
    copies, zero = k.scratch("copies", 9 * span), k.const(W64, 0)
    bits = x.load_words(W64, ceil_div(shape.variables, 64))
    bits += [zero] * (span // 8 - len(bits))
    k.clear(copies, span, shape.word)
    for i in k.loop(8):
        pairs = zip([zero, *bits], bits, strict=False)
        moved = [(high << i.data()) | ((low >> 1) >> (63 - i).data()) for low, high in pairs]
        (copies + (i + 1) * span).store_words(moved)
    return copies


def _copy_ends(k: Builder, s: HfeShape, equations: Sequence[Pointer], start: int) -> list[Pointer]:
    """Copies each equation from the byte `start` on, with room after it, and mends the last one."""
    stride = round_up(s.leftover_bytes - start + s.span(s.variables + 7) + 8, 32)
    space = k.scratch("ends", s.leftover * stride)
    k.clear(space, s.leftover * stride, s.word)
    ends = [space + h * stride for h in range(s.leftover)]
    for end, equation in zip(ends, equations, strict=True):
        length = s.head // 8 if end is ends[-1] else s.leftover_bytes
        for at, size in k.pieces(length - start, s.word):
            (end + at).store((equation + at + start).load(s.word, size), size)
    kept, last = s.head % 8, k.const(W64, 0)
    if kept:
        last = (equations[-1] + s.head // 8).load(W64, 1) & ((1 << kept) - 1)
    for g, equation in enumerate(equations[:-1] if s.pad else ()):
        spare = (equation + (s.leftover_bytes - 1)).load(W64, 1) >> (8 - s.pad)
        last |= spare << (kept + g * s.pad)
    (ends[-1] + (s.head // 8 - start)).store(last)
    return ends


def leftover_kernel(s: HfeShape) -> Kernel:
    k = Builder(
        "evaluate_leftover",
        f"out = the last {s.leftover} equations at x.",
        layout="`ones` lists the set bits of x, in four bytes each.",
    )
    w, word, span = s.variables, s.word, s.span(s.variables + 7)
    out, x = k.output("out", 1), k.input("x", 8 * ceil_div(w, 64))
    pk, ones, count = k.input("pk", s.public_key_bytes), k.input("ones", None), k.count("count")
    equations = [pk + s.leftover_at + h * s.leftover_bytes for h in range(s.leftover)]
    # Loads from the last runs would pass the end of the key, so those are read from a copy.
    direct = sum(_run_at(j) // 8 + span <= s.head // 8 for j in range(w))
    start, window = _run_at(direct) // 8, 2 * span + 1

    def record(j: int) -> tuple[int, int, int]:
        at, shift = divmod(_run_at(j), 8)
        length, bits = divmod(shift + j + 1, 8)
        return at, (shift + 1) * span, bits * window + span - length

    numbers = [n for j in range(w) for n in (record(j) if j < direct else (0, 0, 0))]
    numbers += [n for j in range(direct, w) for n in record(j)]
    doc = "For each run, its byte, its copy of x and its mask. The last runs are idle, then again."
    runs = k.table(Table.of_numbers("runs", numbers, 4, doc))
    windows = b"".join(b"\xff" * span + bytes([(1 << i) - 1]) + bytes(span) for i in range(8))
    masks = k.table(Table("run_masks", windows, "Ones, a byte with 0 to 7 of them, then zeros."))
    with k.step("copies of x and of the ends"):
        copies, ends = _shifted_copies(k, s, x, span), _copy_ends(k, s, equations, start)
    sums = Carried([k.const(word, 0)] * s.leftover)

    def add_run(place: Index, strings: Sequence[Pointer], is_set: Index | int) -> None:
        at, copy, mask = ((runs + place + i).load_index(4) for i in (0, 4, 8))
        source = copies + copy * is_set
        for i in range(0, s.words(w + 7) * word.size, word.size):
            values = (source + i).load(word) & (masks + mask + i).load(word)
            both = zip(sums.values, strings, strict=True)
            sums.values = [
                total ^ (values & (string + at + i).load(word)) for total, string in both
            ]

    with k.step("runs"):
        for i in k.loop(count * 4 if direct else 0, sums, stride=4):
            add_run(k.declassify((ones + i).load(W64, 4), PUBLIC) * _RECORD, equations, 1)
    with k.step("the last runs"):
        for i in k.loop(w - direct, sums):
            j = i + direct
            is_set = (k.declassify((x + (j >> 3)).load(W64, 1), PUBLIC) >> (j & 7)) & 1
            add_run((i + w) * _RECORD, [end + -start for end in ends], is_set)
    result = k.const(W64, 0)
    for h, (total, equation) in enumerate(zip(sums.values, equations, strict=True)):
        result |= (parity(total) ^ (equation.load(W64, 1) & 1)) << h
    out.store(result, 1)
    return k.finish()
