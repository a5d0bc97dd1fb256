"""These are the steps of decoding around the syndrome and Berlekamp-Massey.

A *verdict* is 8 bytes in memory: all ones while the ciphertext is still good, else zero.
"""

from ....algebra.integers import ceil_div, round_up
from ....algorithms.counting import hamming_weight
from ....fields.bitsliced.lanes import reverse
from ....ir import W64, Builder, Carried, Kernel
from .code import McElieceCode


def received_kernel(code: McElieceCode) -> Kernel:
    word, size = code.sliced.kind, code.syndrome_bytes
    k = Builder("received_word", "bits += the ciphertext's syndrome, then all in field order.")
    bits, ct = k.inout("bits", code.q // 8), k.input("ct", size)
    control = k.input("control", None)
    for at, length in k.pieces(size, word):
        (bits + at).store((bits + at).load(word) ^ (ct + at).load(word, length))
    code.benes.undo(k, bits, control)
    return k.finish()


def locator_kernel(code: McElieceCode) -> Kernel:
    sliced, fft, t = code.sliced, code.fft, code.t
    k = Builder(
        "locator",
        f"sigma = x^{t} C(1/x), in the order that the FFT takes.",
        layout=sliced.layout,
    )
    sigma, c = k.output("sigma", fft.coefficient_bytes), k.input("c", code.solver.state_bytes)
    for to, source in sliced.planes(k, sigma, c):
        words = sliced.load_plane(source, fft.term_blocks)
        sliced.store_plane(to, fft.to_layout(reverse(words, t + 1)))
    return k.finish()


def roots_kernel(code: McElieceCode) -> Kernel:
    k = Builder("roots", "a bit for each element in field order: whether sigma is zero there.")
    bits, work = k.output("bits", code.q // 8), k.output("work", code.value_bytes)
    code.fft.mark_roots(k, bits, work, k.inout("sigma", code.fft.coefficient_bytes))
    return k.finish()


def errors_kernel(code: McElieceCode) -> Kernel:
    k = Builder(
        "error_vector",
        f"bits from field order to the code's, and zero from place {code.n} up. The verdict is "
        f"cleared unless their weight is {code.t}.",
    )
    bits, verdict = k.inout("bits", code.q // 8), k.inout("verdict", 8)
    code.benes.apply(k, bits, k.input("control", None))
    whole, rest = divmod(code.n, 64)
    if rest:
        (bits + 8 * whole).store((bits + 8 * whole).load(W64) & ((1 << rest) - 1))
    word, used = code.sliced.kind, 8 * ceil_div(code.n, 64)
    k.clear(bits + used, code.q // 8 - used, word)
    weight = hamming_weight(k, bits, round_up(used, word.size), word)
    verdict.store(verdict.load(W64) & weight.eq(code.t))
    return k.finish()


def equal_kernel() -> Kernel:
    k = Builder(
        "require_equal", "clears the verdict unless a and b agree in `count` words of 8 bytes."
    )
    verdict, a, b = k.inout("verdict", 8), k.input("a", None), k.input("b", None)
    difference = Carried([k.const(W64, 0)])
    for at in k.loop(k.count("count") * 8, difference, 8):
        difference.values = [difference.values[0] | ((a + at).load(W64) ^ (b + at).load(W64))]
    verdict.store(verdict.load(W64) & difference.values[0].eq(0))
    return k.finish()


def preimage_kernel(code: McElieceCode) -> Kernel:
    word, size = code.sliced.kind, ceil_div(code.n, 8)
    k = Builder("preimage", "out = 1 and then e if the verdict is good, else 0 and then s.")
    out, e, s = k.output("out", 1 + size), k.input("e", size), k.input("s", size)
    verdict = k.input("verdict", 8)
    out.store(verdict.load(W64) & 1, 1)
    mask = verdict.load_splat(word, 8)
    for at, length in k.pieces(size, word):
        chosen = mask.select((e + at).load(word, length), (s + at).load(word, length))
        (out + at + 1).store(chosen, length)
    return k.finish()
