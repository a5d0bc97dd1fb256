"""These kernels turn a word of the code into its power sums, which are all that the decoder sees.

Sum j adds x^j / g(x)^2 over the elements x at the word's positions. Words with one syndrome share
the sums below 2t. Since g(x)^2 / g(x)^2 = 1, sum 2t is a combination of those plus the word's
weight modulo 2, so it is known too for a solution of known weight. That sum is kept with the
weight added, which makes it a function of the syndrome like the others.
"""

from functools import cache

from ....algebra.integers import ceil_div
from ....algorithms.counting import parity
from ....algorithms.goppa import inverse_goppa
from ....ir import W64, Builder, Kernel
from .code import CfsCode, everywhere


def sums_bytes(code: CfsCode) -> int:
    return (2 * code.t + 1) * code.sliced.size


@cache
def add_columns_kernel(code: CfsCode) -> Kernel:
    sliced, t, size = code.sliced, code.t, code.sliced.size
    k = Builder(
        "add_column_sums",
        f"sums[j] += x^j / g(x)^2 for j <= {2 * t}, and 1 more for the last, in chosen lanes.",
        layout=sliced.layout,
    )
    sums, x = k.inout("sums", sums_bytes(code)), k.input("x", size)
    g, chosen = k.input("g", t * size), k.input("chosen", sliced.kind.size).load(sliced.kind)
    term = k.scratch("term", size)
    inverse_goppa(k, sliced, term, *code.readers(x, g), t)
    term.store_words([word & chosen for word in sliced.frobenius(sliced.load(term))])
    for at in k.loop(sums_bytes(code), stride=size):
        (sums + at).store_words(sliced.add(sliced.load(sums + at), sliced.load(term)))
        k.call(sliced.mul_kernel, term, term, x, 1)
    last = sums + 2 * t * size
    last.store(last.load(sliced.kind) ^ chosen)
    return k.finish()


def syndrome_bytes(code: CfsCode) -> int:
    """Returns the size of a syndrome that is padded to whole words."""
    return ceil_div(code.m * code.t, code.sliced.width) * code.sliced.kind.size


def syndrome_kernel(code: CfsCode) -> Kernel:
    sliced, t, word = code.sliced, code.t, code.sliced.kind
    k = Builder(
        "syndrome_sums",
        f"the power sums of a syndrome, in every lane, for a solution of weight {t + 1}.",
        layout=f"{sliced.layout} The syndrome is padded with zeros.",
        method="The public matrix starts with the identity, so a syndrome is a word that has it.",
    )
    sums, syndrome = k.output("sums", sums_bytes(code)), k.input("syndrome", syndrome_bytes(code))
    support, g = k.input("support", code.support_bytes), k.input("g", t * sliced.size)
    x = k.scratch("x", sliced.size)
    k.clear(sums, sums_bytes(code), word)
    for at in k.loop(syndrome_bytes(code), stride=word.size):
        k.call(code.run_kernel, x, support, 8 * at)
        k.call(add_columns_kernel(code), sums, x, g, syndrome + at)
    with k.step("add up the lanes"):
        for at in k.loop(sums_bytes(code), stride=word.size):
            folded = k.xor_all((sums + at).load_words(W64, word.size // 8))
            (sums + at).store(everywhere(parity(folded), word))
    if (t + 1) % 2:
        last = sums + 2 * t * sliced.size
        last.store(~last.load(word))
    return k.finish()
