"""The two operations on 128 bits that plain registers must do the long way."""

from functools import cache

from ...contracts import WordProduct
from ...ir import W64, Builder, Kernel, Value


def _clmul32(k: Builder, a: Value, b: Value) -> Value:
    """With three zero bits between any two bits, a sum of at most 8 products carries nowhere."""
    combs = [W64.repeat(1 << i, 4) for i in range(4)]
    xs, ys = ([v & (comb & 0xFFFFFFFF) for comb in combs] for v in (a, b))
    return k.xor_all(
        k.xor_all(xs[i] * ys[(d - i) % 4] for i in range(4)) & combs[d] for d in range(4)
    )


@cache
def _word_clmul() -> Kernel:
    k = Builder(
        "word_clmul",
        WordProduct(),
        method="Karatsuba over 32-bit halves, each by 16 integer products of bits spaced 4 apart. "
        "Constant-time where the CPU's multiplier is.",
    )
    r, a, b = k.output("r", 16), k.word("a"), k.word("b")
    low, high = _clmul32(k, a, b), _clmul32(k, a >> 32, b >> 32)
    middle = _clmul32(k, a ^ (a >> 32), b ^ (b >> 32)) ^ low ^ high
    r.store_words([low ^ (middle << 32), high ^ (middle >> 32)])
    return k.finish()


def word_clmul(a: Value, b: Value) -> list[Value]:
    """Returns the two words of a carry-less product, which a call computes."""
    product = a.builder.shared_scratch("word_product", 16)
    a.builder.call(_word_clmul(), product, a, b)
    return product.load_words(W64, 2)


def tree_lookup(table: list[Value], picks: Value) -> Value:
    """Looks bytes up by a tree of masked choices, with one level for each bit of the pick."""
    size = picks.type.size
    if picks.type.is_vector:
        moved = (w.shuffle([*range(i, size), *[-1] * i], 8) for w in table for i in range(size))
    else:
        moved = (word >> (8 * i) for word in table for i in range(size))
    options = [word.splat(picks.type, 8) for word in moved]
    for bit in range(4):
        mask = (picks << (7 - bit)).sar(7, 8)
        options = [mask.select(b, a) for a, b in zip(options[::2], options[1::2], strict=True)]
    return options[0].without(picks.sar(7, 8))
