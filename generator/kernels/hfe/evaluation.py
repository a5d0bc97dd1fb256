"""The public map at a public point, read straight from the packed key.

The key's first part is a sum of the coefficients whose variables are both 1: a quarter of them.
Its loose equations are parities against the string of all monomials' values.
"""

from collections.abc import Sequence

from ...ir import V128, V256, W64, Builder, Carried, Index, Kernel, Pointer, Value, word_type
from .shape import Shape, whole

_PUBLIC = "a signature and a public key are public"
_MOST_ROWS = 8  # that share one pass over the set bits


def _parity(value: Value) -> Value:
    if value.type == V256:
        value = value.resize(V128) ^ value.high()
    if value.type == V128:
        value = (value ^ value.shuffle([1, 0], 64)).resize(W64)
    return value.popcount() & 1


def _list_ones(k: Builder, shape: Shape, x: Pointer, rows: Pointer, columns: Pointer) -> Index:
    """For each set bit: the coefficient of x_i x_j is at rows[i] + columns[j]. Gives the count."""
    w, size = shape.variables, shape.coefficient_bytes
    count, row = k.index(0).value(), k.index(size).value()
    for start in range(0, w, 64):
        bits = k.declassify((x + start // 8).load(W64), _PUBLIC).value()
        state = Carried([count, row, bits])
        for at in k.loop(min(64, w - start) * size, state, stride=size):
            found, offset, rest = map(Index.of, state.values)
            column = at + start * size
            (rows + found * 4).store(offset.data(), 4)
            (columns + found * 4).store(column.data(), 4)
            following = found + (rest & 1), offset + (w - 1) * size - column, rest >> 1
            state.values = [index.value() for index in following]
        count, row, _ = state.values
    return Index.of(count)


def whole_bytes_kernel(shape: Shape) -> Kernel:
    word, size, w = shape.word, shape.coefficient_bytes, shape.variables
    k = Builder(
        "evaluate_bytes",
        f"out = the first {8 * size} equations at x.",
        method=f"Lists the set bits, then adds their coefficients, {_MOST_ROWS} rows in a pass. "
        "Loads run on into the next coefficient, except in the last rows. `backwards` is 0 or 1: "
        "a call that reverses the last one's order starts with what is still in the cache.",
    )
    out, x = k.output("out", size), k.input("x", whole(w, 64) // 8)
    pk = k.input("pk", shape.public_key_bytes)
    backwards = k.count("backwards")
    rows, columns = k.scratch("rows", 4 * w), k.scratch("columns", 4 * w)
    exact = [(at, min(word.size, size - at)) for at in range(0, size, word.size)]
    wide = [(at, max(8, 1 << (length - 1).bit_length())) for at, length in exact]
    kinds = [word_type(8 * length) for _, length in wide]
    overrun = sum(wide[-1]) - size - (shape.public_key_bytes - shape.loose_at)
    last_rows = next(i for i in range(32) if i * (i + 1) // 2 * size >= overrun)

    def entry(table: Pointer, i: Index) -> Index:
        return k.declassify((table + i * 4).load(W64, 4), _PUBLIC)

    def summed(
        total: Sequence[Value], offsets: Sequence[Index], parts: Sequence[tuple[int, int]]
    ) -> list[Value]:
        return [
            value ^ k.xor_all((pk + offset + at).load(value.type, length) for offset in offsets)
            for value, (at, length) in zip(total, parts, strict=True)
        ]

    with k.step("list the set bits"):
        count = _list_ones(k, shape, x, rows, columns)
        spare = count - last_rows
        grouped = spare & (spare >> 63) - 1 & -_MOST_ROWS
    total = Carried(summed([k.const(kind, 0) for kind in kinds], [k.index(0)], exact))
    with k.step("rows in groups"):
        for turn in k.loop(grouped, total, stride=_MOST_ROWS):
            first = Index.of((turn + backwards * (grouped - _MOST_ROWS - turn * 2)).value())
            starts = [entry(rows, first + i) for i in range(_MOST_ROWS)]
            for row in range(_MOST_ROWS - 1):
                column = entry(columns, first + row)
                total.values = summed(total.values, [s + column for s in starts[: row + 1]], wide)
            inner, done = Carried(total.values), first + (_MOST_ROWS - 1)
            for place in k.loop((count - done) * 4, inner, stride=4):
                column = entry(columns + place, done)
                inner.values = summed(inner.values, [start + column for start in starts], wide)
            total.values = inner.values
    with k.step("the last rows"):
        for i in k.loop(count - grouped, total):
            start, inner = entry(rows, grouped + i), Carried(total.values)
            for j in k.loop(count - grouped - i, inner):
                inner.values = summed(
                    inner.values, [start + entry(columns, grouped + i + j)], exact
                )
            total.values = inner.values
    for value, (at, length) in zip(total.values, exact, strict=True):
        (out + at).store(value, length)
    return k.finish()


def _write_monomials(k: Builder, shape: Shape, x: Pointer, string: Pointer) -> None:
    """1, then for each j the bits x_0 x_j to x_j x_j. A run overwrites the excess of the last."""
    w, word = shape.variables, shape.word
    span = shape.span(w + 7)
    copies = k.scratch("copies", 9 * span)
    with k.step("zero, then x moved up by 0 to 7 bits"):
        bits, zero = x.load_words(W64, whole(w, 64) // 64), k.const(W64, 0)
        bits += [zero] * (span // 8 - len(bits))
        k.clear(copies, span, word)
        for i in k.loop(8):
            pairs = zip([zero, *bits], bits, strict=False)
            moved = [high << i.data() | low >> 1 >> (63 - i).data() for low, high in pairs]
            (copies + (i + 1) * span).store_words(moved)
    with k.step("monomials"):
        string.store(k.const(W64, 1), 1)
        place = k.index(1).value()
        for start in range(0, w, 64):
            run = min(64, w - start)
            state = Carried([place, k.declassify(bits[start // 64], _PUBLIC).value()])
            for j in k.loop(run, state):
                at, rest = map(Index.of, state.values)
                to, source = string + (at >> 3), copies + ((at & 7) + 1) * (rest & 1) * span
                kept = to.load(W64, 1) & ((k.index(1) << (at & 7)) - 1).data()
                to.store_words(source.load_words(word, shape.words(start + run + 7)))
                to.store(kept | source.load(W64, 1), 1)
                state.values = [(at + j + start + 1).value(), (rest >> 1).value()]
            place = state.values[0]


def loose_kernel(shape: Shape) -> Kernel:
    s, word = shape, shape.word
    k = Builder("evaluate_loose", f"The last {s.loose} equations at x, as the bits of the result.")
    x, pk = k.input("x", whole(s.variables, 64) // 8), k.input("pk", s.public_key_bytes)
    string = k.scratch("monomials", whole(s.loose_bytes + s.span(s.variables + 7) + 8, 32))
    _write_monomials(k, s, x, string)
    equations = [pk + s.loose_at + h * s.loose_bytes for h in range(s.loose)]
    common = s.head // word.bits * word.size
    with k.step("whole words"):
        sums = Carried([k.const(word, 0)] * s.loose)
        for at in k.loop(common, sums, stride=word.size):
            values, both = (string + at).load(word), zip(sums.values, equations, strict=True)
            sums.values = [total ^ values & (e + at).load(word) for total, e in both]
    result = k.const(W64, 0)
    for h, equation in enumerate(equations):
        with k.step(f"the end of equation {h}"):
            last = h == s.loose - 1
            length, end = s.head if last else s.monomials, _parity(sums.values[h])
            for bit in range(8 * common, length, 64):
                count = min(64, length - bit)
                own = (equation + bit // 8).load(W64, whole(count, 8) // 8)
                end ^= own & (string + bit // 8).load(W64) & (1 << count) - 1
            for g in range(h * last * bool(s.pad)):
                moved = (equations[g] + (s.loose_bytes - 1)).load(W64, 1) >> 8 - s.pad
                bit = s.head + g * s.pad
                end ^= moved & (string + bit // 8).load(W64, 2) >> bit % 8
            result |= _parity(end) << h
    return k.finish(result)
