"""These kernels find the positions of a winning locator's roots, and add up their columns.

The positions become public, but the roots must not: a root with its position is a part of the
support. So the FFT marks the roots among all elements, they are picked out by masks, and each is
compared with the whole support.
"""

from ....algebra.integers import ceil_div
from ....algorithms.counting import hamming_weight
from ....algorithms.fft import AdditiveFFT, FftShape
from ....fields.memory import Span
from ....ir import W64, Builder, Carried, Kernel
from .code import CfsCode, everywhere


def transform(code: CfsCode) -> AdditiveFFT:
    basis = tuple(1 << i for i in range(code.m))
    return AdditiveFFT("fft", FftShape(code.sliced, basis, code.t + 1), code.target)


def mark_roots_kernel(code: CfsCode, fft: AdditiveFFT) -> Kernel:
    sliced, t, word, size = code.sliced, code.t, code.sliced.kind, code.sliced.size
    k = Builder(
        "mark_roots",
        "bit x of `bits` = whether x is a root of the polynomial in one lane of f.",
        layout=f"{sliced.layout} f is monic, and has its {t} other coefficients from the highest "
        "down. `work` is left holding secrets.",
    )
    bits, work = k.output("bits", code.q // 8), k.output("work", fft.value_bytes)
    f, lane = k.input("f", t * size), k.count("lane")
    coefficients, place_of = k.scratch("coefficients", fft.coefficient_bytes), fft.shape.place_of
    assert fft.coefficient_bytes == size
    with k.step("move the coefficients from blocks to lanes"):
        for at in k.loop(size, stride=word.size):
            source = f + at + (lane >> 3)
            terms = (
                everywhere((source + i * size).load(W64, 1) >> (lane & 7).data(), word)
                & (1 << place_of[t - 1 - i])
                for i in range(t)
            )
            (coefficients + at).store(k.xor_all(terms))
        coefficients.store(coefficients.load(word) ^ (1 << place_of[t]))
    fft.mark_roots(k, bits, work, coefficients)
    return k.finish()


def roots_bytes(code: CfsCode) -> int:
    return code.t * code.m * 8


def pick_roots_kernel(code: CfsCode) -> Kernel:
    word = code.sliced.kind
    count = word.size // 8
    k = Builder(
        "pick_roots",
        f"the numbers of {code.t} bits that are set, which are cleared on the way.",
        layout="A number is 8 bytes of zeros or ones for each binary digit.",
        method="Each pass keeps the last 64 bits that are not zero, with their place, and takes "
        "the lowest bit set there.",
    )
    roots, bits = k.output("roots", roots_bytes(code)), k.inout("bits", code.q // 8)
    kept = k.scratch("kept", 2 * word.size)
    zero, starts = k.const(word, 0), k.const(word, sum((64 * i) << (64 * i) for i in range(count)))
    taken = Carried([zero, zero])
    for root in k.loop(code.t, taken):
        taken_bit, taken_place = taken.values
        state = Carried([zero, zero, starts])
        with k.step("clear the last root, and look for another"):
            for at in k.loop(code.q // 8, state, word.size):
                found, place, here = state.values
                value = (bits + at).load(word) ^ (taken_bit & here.eq(taken_place))
                (bits + at).store(value)
                empty = value.eq(0)
                state.values = [
                    (found & empty) | value,
                    empty.select(place, here),
                    here + word.bits,
                ]
        with k.step("choose among the parts of the word"):
            kept.store_words(state.values[:2])
            parts = kept.load_words(W64, 2 * count)
            found, place = parts[0], parts[count]
            for value, here in zip(parts[1:count], parts[count + 1 :], strict=True):
                empty = value.eq(0)
                found, place = (found & empty) | value, empty.select(place, here)
            lowest = found & -found
            number = place | (lowest - 1).popcount()
            taken.values = [x.splat(word) for x in (lowest, place)]
        for digit in k.loop(code.m):
            (roots + (root * code.m + digit) * 8).store(everywhere(number >> digit.data(), W64))
    return k.finish()


def locate_kernel(code: CfsCode) -> Kernel:
    word, m = code.sliced.kind, code.m
    k = Builder(
        "locate_roots",
        f"bit j of `bits` = whether the element at position j is one of {code.t} roots.",
        layout=f"{code.support_layout} A root is 8 bytes of zeros or ones for each coefficient.",
    )
    bits, roots = k.output("bits", code.q // 8), k.input("roots", roots_bytes(code))
    support = k.input("support", code.support_bytes)
    for at in k.loop(code.q // 8, stride=word.size):
        differs = [k.const(word, 0)] * code.t
        for digit, place in enumerate(code.planes(support, 8 * at)):
            plane = place.load(word)
            for root in range(code.t):
                differs[root] |= plane ^ (roots + (root * m + digit) * 8).load_splat(word, 8)
        for other in differs[1:]:
            differs[0] &= other
        (bits + at).store(~differs[0])
    return k.finish()


def weight_kernel(code: CfsCode, weight: int) -> Kernel:
    k = Builder(
        "has_weight",
        f"1 if exactly {weight} of {code.q} bits are set, else 0; that result is still a secret.",
    )
    total = hamming_weight(k, k.input("bits", code.q // 8), code.q // 8, code.sliced.kind)
    return k.finish(total.eq(weight) & 1)


def add_column_kernel(code: CfsCode) -> Kernel:
    size = ceil_div(code.m * code.t, 8)
    k = Builder("add_column", f"syndrome += column, both of {size} bytes.")
    syndrome, column = k.inout("syndrome", size), k.input("column", size)
    for at, length in Span(size, W64).parts():
        total = (syndrome + at).load(W64, length) ^ (column + at).load(W64, length)
        (syndrome + at).store(total, length)
    return k.finish()
