"""The steps of decoding around the syndrome and Berlekamp-Massey.

A *verdict* is 8 bytes in memory: all ones while the ciphertext is still good, else zero.
"""

from ....algebra.integers import ceil_div
from ....ir import W64, Builder, Carried, Kernel
from ....kernels.counting import hamming_weight
from .benes import to_code_order, to_field_order
from .code import Code


def received_kernel(code: Code, benes: Kernel) -> Kernel:
    word, size = code.sliced.word, -(-code.m * code.t // 8)
    k = Builder("received_word", "bits += the ciphertext's syndrome, then all in field order.")
    bits, ct = k.inout("bits", code.q // 8), k.input("ct", size)
    control = k.input("control", None)
    for at, length in k.pieces(size, word):
        (bits + at).store((bits + at).load(word) ^ (ct + at).load(word, length))
    to_field_order(k, code, benes, bits, control)
    return k.finish()


def roots_kernel(code: Code) -> Kernel:
    sliced, fft = code.sliced, code.fft
    k = Builder("roots", "a bit for each element in field order: whether sigma is zero there.")
    bits, work = k.output("bits", code.q // 8), k.output("work", code.value_bytes)
    k.call(fft.kernel, work, k.inout("sigma", fft.coefficient_bytes))
    for i in k.loop(code.blocks):
        (bits + i * sliced.word.size).store(~sliced.nonzero(sliced.load(work + i * sliced.size)))
    return k.finish()


def errors_kernel(code: Code, benes: Kernel) -> Kernel:
    k = Builder(
        "error_vector",
        f"bits from field order to the code's, and zero from place {code.n} up. The verdict is "
        f"cleared unless their weight is {code.t}.",
    )
    bits, verdict = k.inout("bits", code.q // 8), k.inout("verdict", 8)
    to_code_order(k, code, benes, bits, k.input("control", None))
    whole, rest = divmod(code.n, 64)
    if rest:
        (bits + 8 * whole).store((bits + 8 * whole).load(W64) & ((1 << rest) - 1))
    used = 8 * (whole + bool(rest))
    k.clear(bits + used, code.q // 8 - used, code.sliced.word)
    word = code.sliced.word
    weight = hamming_weight(k, bits, used + (-used) % word.size, word)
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


def preimage_kernel(code: Code) -> Kernel:
    word, size = code.sliced.word, ceil_div(code.n, 8)
    k = Builder("preimage", "out = 1 and then e if the verdict is good, else 0 and then s.")
    out, e, s = k.output("out", 1 + size), k.input("e", size), k.input("s", size)
    verdict = k.input("verdict", 8)
    out.store(verdict.load(W64) & 1, 1)
    mask = verdict.load_splat(word, 8)
    for at, length in k.pieces(size, word):
        chosen = mask.select((e + at).load(word, length), (s + at).load(word, length))
        (out + at + 1).store(chosen, length)
    return k.finish()
