"""One row of digits times a matrix of m-vectors that AES makes, and that is never stored.

A single row uses each word of the matrix once, so storing a panel and loading it again takes longer
than the product. Here each word goes from the last round to its sum. The words are aligned in the
stream and not in the rows, so a word in which a row ends is cut in two by a mask.
"""

from ...ir import Builder, Index, Kernel, Table, Value
from ..aes import CounterMode
from .products import FactorMatrix

# The rounds of a word wait for each other. A CPU overlaps too few narrower words to hide that.
_LEAST_WORD_BITS = 512


def gains_by_streaming(factors: FactorMatrix, aes: CounterMode) -> bool:
    kind, is_split = factors.scaling.field.kind, factors.scaling.split_cost > 0
    return factors.rows == 1 and not is_split and kind == aes.word and kind.bits >= _LEAST_WORD_BITS


def streamed_kernel(
    name: str,
    factors: FactorMatrix,
    aes: CounterMode,
    start: int,
    height: int,
    length: int,
    shrink: int = 0,
) -> Kernel:
    """Builds (r, factors, schedule). `length` and `shrink` are as for a `Product`."""
    scaling, word = factors.scaling, aes.word
    k = Builder(
        name,
        f"r += a b for a row a, and the {height} rows of b from byte {start} of the stream on",
        layout=f"A whole row has {length} bytes. In r it has {word.size} more on each side, which "
        "keep their values.",
        method=scaling.method,
    )
    r, row = k.inout("r", length + 2 * word.size) + word.size, k.input("factors", factors.size)
    word_at = aes.word_source(k.input("schedule", aes.schedule_bytes))
    doc = "Masks that keep the first bytes of a word."
    masks = k.table(Table(f"first_bytes_{word.size}", b"\xff" * word.size + bytes(word.size), doc))

    def add(i: Index, offset: Index, value: Value) -> None:
        (term,) = scaling.terms(row + i * scaling.factor_size, [value])
        (r + offset).store((r + offset).load(word) ^ term)

    first = word_at(k.index(start - start % word.size)) & -(1 << (8 * (start % word.size)))
    state = k.variables(first, start)  # what is left of the latest word, and where the row starts
    for i in k.loop(height, state):
        latest, at = k.variables(state.values[0]), state.index(1)
        end, aligned = at + length - i * shrink, at & -word.size
        offset, span = aligned + length - end, (end & -word.size) - aligned
        for step in k.loop(span, latest, stride=word.size, expected=length / word.size):
            add(i, offset + step, latest.values[0])
            latest[0] = word_at(aligned + step + word.size)
        own = latest.values[0] & (masks + (word.size - (end & (word.size - 1)))).load(word)
        add(i, offset + span, own)
        state[0], state[1] = latest.values[0] ^ own, end
    return k.finish()
