"""The Goppa polynomial: the minimal polynomial of beta in GF(q)[y] / F(y).

Let top(a) be the coefficient of y^(t-1). The minimal polynomial is irreducible, so the shortest
recurrence of top(beta^i) is either that polynomial or empty, and it is not empty if beta generates
the field. Berlekamp-Massey therefore finds length t exactly if the minimal polynomial has degree t.

The 2t terms take about 2 sqrt(2t) products, by baby steps b = beta^i and giant steps a:

    top(a b) = the sum over j of top(a y^j) b_j,

and the top(a y^j) turn up anyway while a is multiplied by something. Throughout, lane or entry i
holds what belongs to y^(t-1-i), so that a product by y is a shift towards lane 0.
"""

from functools import reduce
from math import isqrt
from operator import or_

from ....algebra.integers import ceil_div
from ....fields.bitsliced import Bitsliced, Block
from ....fields.bitsliced.lanes import gather
from ....fields.bitsliced.slicing import slice_kernel, unslice_kernel
from ....ir import W64, Builder, Carried, Kernel, Pointer
from ....kernels.counting import parity
from .berlekamp_massey import state_bytes
from .code import Code
from .syndrome import sum_blocks


def in_every_lane(sliced: Bitsliced, element: Pointer) -> Block:
    """An element of 2 bytes, whose bits from the degree up are ignored."""
    word = sliced.word
    lane = 16 if word.is_vector else 64
    value = element.load_splat(word, 2) if word.is_vector else element.load(word, 2)
    return [value.shl(lane - 1 - i, lane).sar(lane - 1, lane) for i in range(sliced.degree)]


def _lowest_lane(sliced: Bitsliced, block: Pointer) -> Block:
    word = sliced.word
    lane = 32 if word.is_vector else 64
    planes = ((block + i * word.size).load_splat(word, lane // 8) for i in range(sliced.degree))
    return [plane.shl(lane - 1, lane).sar(lane - 1, lane) for plane in planes]


def _reverse(k: Builder, out: Pointer, last: Pointer, count: int) -> None:
    for at in k.loop(2 * count, stride=2):
        (out + at).store((last + (0 - at)).load(W64, 2), 2)


def _blocks(code: Code) -> int:
    """In one element of the extension."""
    return ceil_div(code.t, code.sliced.lanes)


def _steps(code: Code) -> tuple[int, int]:
    """Baby steps and giant steps."""
    babies = isqrt(2 * code.t - 1) + 1
    return babies, -(-2 * code.t // babies)


def _product_kernel(code: Code, modulus: tuple[int, ...]) -> Kernel:
    sliced, t, count = code.sliced, code.t, _blocks(code)
    word, size = sliced.word, count * sliced.size
    k = Builder(
        "extension_mul",
        "r = a * b modulo F(y), and in `tops` the top coefficient of a * y^j for each j.",
        layout=f"{sliced.layout} r and a are blocks; b and `tops` have 2 bytes for each entry. "
        f"Lane or entry {t - 1} - j belongs to y^j.",
        method="The sum of b_j * (a * y^j). Bit planes that are zero throughout F cost nothing.",
    )
    r, tops = k.output("r", size), k.output("tops", 2 * t)
    a, b = k.input("a", size, alias=r), k.input("b", 2 * t)
    shifted = k.scratch("shifted", size + sliced.size)
    folded = k.table(sliced.table("goppa_modulus", modulus[-2::-1], "F(y) - y^t, from the top."))
    planes = [i for i in range(code.m) if (reduce(or_, modulus[:-1]) >> i) & 1]

    def times_modulus(top: Block, at: Pointer) -> Block:
        if 2 * len(planes) > code.m:
            return sliced.mul(top, sliced.load(at))
        product = [k.const(word, 0)] * (code.m + planes[-1])
        for i in planes:
            plane = (at + i * word.size).load(word)
            for d, mask in enumerate(top, i):
                product[d] ^= plane & mask
        return sliced.reduce(product)

    for at in k.loop(size, stride=word.size):
        (shifted + at).store((a + at).load(word))
        (r + at).store(k.const(word, 0))
    k.clear(shifted + size, sliced.size, word)
    for j in k.loop(t):
        entry = 2 * (t - 1 - j)
        with k.step("r += b_j * a"):
            for at in k.loop(size, stride=sliced.size):
                term = sliced.mul(sliced.load(shifted + at), in_every_lane(sliced, b + entry))
                (r + at).store_words(sliced.add(sliced.load(r + at), term))
        with k.step("a *= y"):
            top = _lowest_lane(sliced, shifted)
            (tops + entry).store(k.xor_all(mask & (1 << i) for i, mask in enumerate(top)), 2)
            for at in k.loop(size, stride=sliced.size):
                here, above = sliced.load(shifted + at), sliced.load(shifted + at + sliced.size)
                pairs = zip(here, above, strict=True)
                moved = [gather(pair[:count], 1, lambda lane: lane + 1)[0] for pair in pairs]
                (shifted + at).store_words(sliced.add(moved, times_modulus(top, folded + at)))
    return k.finish()


def _sequence_layout(code: Code) -> list[int]:
    """Bytes for the baby steps, a giant step, its tops, their product, and three of entries."""
    sliced, (babies, giants) = code.sliced, _steps(code)
    element, entries = _blocks(code) * sliced.size, 2 * _blocks(code) * sliced.lanes
    terms = 2 * max(babies * giants, sum_blocks(code) * sliced.lanes)
    return [(babies + 1) * element, element, element, element, entries, entries, terms]


def work_bytes(code: Code) -> int:
    return sum(_sequence_layout(code))


def sequence_kernel(code: Code, modulus: tuple[int, ...]) -> Kernel:
    sliced, t, count, (babies, giants) = code.sliced, code.t, _blocks(code), _steps(code)
    word, size = sliced.word, count * sliced.size
    k = Builder(
        "power_sequence",
        f"the top coefficients of beta^0, ..., beta^{2 * t - 1} modulo F(y).",
        layout=f"{sliced.layout} `state` has term i in lane i. beta has {t} coefficients of "
        "2 bytes, lowest first. `work` is left holding secrets.",
        method=f"{babies} baby steps and {giants} giant steps; each term is an inner product.",
    )
    state, beta = k.output("state", state_bytes(code)), k.input("beta", 2 * t)
    work, sizes = k.output("work", work_bytes(code)), _sequence_layout(code)
    powers, giant, dual, product, factor, tops, terms = (
        work + sum(sizes[:i]) for i in range(len(sizes))
    )
    multiply, to_blocks = _product_kernel(code, modulus), slice_kernel(sliced, 2)

    with k.step("start both walks at 1"):
        k.clear(work, work_bytes(code), word)
        block, lane = divmod(t - 1, sliced.lanes)
        for one in (powers, giant):
            (one + block * sliced.size).store(k.const(word, 1 << lane))
    with k.step("baby steps"):
        _reverse(k, factor, beta + 2 * (t - 1), t)
        for at in k.loop(babies * size, stride=size):
            k.call(multiply, powers + at + size, tops, powers + at, factor)
        k.call(unslice_kernel(sliced, 2), factor, powers + babies * size, count)
    for step in k.loop(giants):
        with k.step("giant step"):
            k.call(multiply, giant, tops, giant, factor)
            k.call(to_blocks, dual, tops, count)
        with k.step("inner products"):
            for i in k.loop(babies):
                k.call(sliced.mul_kernel, product, dual, powers + i * size, count)
                total = Carried([k.const(W64, 0)])
                for at in k.loop(size, total, sliced.size):
                    bits = (parity(w) << b for b, w in enumerate(sliced.load(product + at)))
                    total.values = [total.values[0] ^ k.xor_all(bits)]
                (terms + 2 * (step * babies + i)).store(total.values[0], 2)
    k.clear(terms + 4 * t, 2 * (babies * giants - 2 * t), word)
    k.call(to_blocks, state, terms, sum_blocks(code))
    return k.finish()


def polynomial_kernel(code: Code) -> Kernel:
    sliced, t = code.sliced, code.t
    count = t // sliced.lanes + 1
    k = Builder(
        "goppa_polynomial",
        f"the {t} low coefficients of g = x^{t} C(1/x) / C(0), in 2 bytes each.",
        layout=f"{sliced.layout} c is what Berlekamp-Massey leaves, and is overwritten.",
    )
    g, c = k.output("g", 2 * t), k.inout("c", state_bytes(code))
    scale, entries = k.scratch("scale", sliced.size), k.scratch("entries", 2 * count * sliced.lanes)
    scale.store_words(_lowest_lane(sliced, c))
    k.call(sliced.inv_kernel, scale, scale)
    for at in k.loop(count * sliced.size, stride=sliced.size):
        k.call(sliced.mul_kernel, c + at, c + at, scale, 1)
    k.call(unslice_kernel(sliced, 2), entries, c, count)
    _reverse(k, g, entries + 2 * t, t)
    return k.finish()
