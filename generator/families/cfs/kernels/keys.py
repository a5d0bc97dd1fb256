"""Key generation: the order of the support, the Goppa polynomial and the parity-check matrix."""

from collections.abc import Sequence

from ....algorithms.recurrences import Recurrences
from ....algorithms.sorting import Network
from ....fields.bitsliced.slicing import to_block
from ....ir import W64, Builder, Carried, Kernel, Table
from .code import ELEMENT_BYTES, Code


def support_kernel(code: Code, network: Network) -> Kernel:
    """`network` sorts n lanes of 64 bits."""
    sliced, n = code.sliced, code.n
    k = Builder(
        "order_support",
        f"the elements of the field, each with bits {code.m} to 62 of one of {n} random numbers "
        "set above it, in rising order.",
        layout=f"{code.support_layout} A number has 8 bytes. `numbers` is left holding secrets.",
    )
    support, numbers = k.output("support", code.support_bytes), k.inout("numbers", network.size)
    run = k.scratch("run", sliced.lanes * ELEMENT_BYTES)
    with k.step("put each element below its number"):
        for x in k.loop(n):
            (numbers + 8 * x).store(((numbers + 8 * x).load(W64) & (2**63 - n)) | x.data())
    k.call(network.kernel, numbers)
    with k.step("slice the elements"):
        for first in k.loop(n, stride=sliced.lanes):
            for lane in k.loop(sliced.lanes):
                element = (numbers + network.offset(first + lane)).load(W64, ELEMENT_BYTES)
                (run + lane * ELEMENT_BYTES).store(element, ELEMENT_BYTES)
            block = to_block(sliced, run.load_words(sliced.word, 8 * ELEMENT_BYTES), ELEMENT_BYTES)
            for at, word in zip(code.planes(support, first), block, strict=True):
                at.store(word)
    return k.finish()


def _recurrences(code: Code) -> Recurrences:
    return Recurrences(code.sliced, 2 * code.t, code.t)


def goppa_work_bytes(code: Code) -> int:
    return (7 * code.t + 2) * code.sliced.size + _recurrences(code).state_bytes


def goppa_kernel(code: Code, extension: Sequence[int]) -> Kernel:
    """`extension` has the t low coefficients of F."""
    sliced, t, size = code.sliced, code.t, code.sliced.size
    k = Builder(
        "goppa_polynomial",
        f"g = the minimal polynomial of beta modulo F. The verdict is all ones if its degree is "
        f"{t}, else zero.",
        layout=f"g and beta have {t} coefficients of {ELEMENT_BYTES} bytes, the lowest first; g "
        "is monic. `work` is left holding secrets.",
        method="It is the shortest recurrence of the constant terms of the powers of beta. All "
        "lanes do the same.",
    )
    g, verdict = k.output("g", t * ELEMENT_BYTES), k.output("verdict", 8)
    packed, work = k.input("beta", t * ELEMENT_BYTES), k.output("work", goppa_work_bytes(code))
    beta, modulus, power, shifted, total, sums, c = (
        work + blocks * size for blocks in (0, t, 2 * t, 3 * t, 4 * t + 1, 5 * t + 2, 7 * t + 2)
    )
    data = b"".join(element.to_bytes(ELEMENT_BYTES, "little") for element in extension)
    k.clear(work, goppa_work_bytes(code), sliced.word)
    k.call(code.spread_kernel, beta, packed)
    k.call(code.spread_kernel, modulus, k.table(Table("extension", data, "F, without its top 1.")))
    constant_term = power + (t - 1) * size
    constant_term.store_words(sliced.constant(k, 1))
    for i in k.loop(2 * t):
        (sums + i * size).store_words(sliced.load(constant_term))
        with k.step("power *= beta, by Horner's rule"):
            k.clear(total, t * size, sliced.word)
            for j in k.loop(t):
                code.times_x(k, shifted, total, modulus)
                k.call(code.scale_add_kernel, total, shifted, beta + j * size, power, t)
            for at in k.loop(t * size, stride=sliced.word.size):
                (power + at).store((total + at).load(sliced.word))
    verdict.store(_recurrences(code).solve(k, c, sums), 8)
    with k.step("g = x^t C(1/x), from one lane"):
        for i in k.loop(t):
            element = Carried([k.const(W64, 0)])
            for bit in k.loop(code.m, element):
                lanes = (c + (t - i) * size + bit * sliced.word.size).load(W64)
                element.values = [element.values[0] | ((lanes & 1) << bit.data())]
            (g + i * ELEMENT_BYTES).store(element.values[0], ELEMENT_BYTES)
    return k.finish()


def parity_check_kernel(code: Code) -> Kernel:
    sliced, t, size = code.sliced, code.t, code.sliced.size
    k = Builder(
        "parity_check_rows",
        f"block i of `rows` = x^i / g(x), for i < {t}.",
        layout=f"{sliced.layout} So each word is a part of one row of the parity-check matrix.",
    )
    rows, x, g = k.output("rows", t * size), k.input("x", size), k.input("g", t * size)
    code.inverse_goppa(k, rows, x, g)
    for at in k.loop((t - 1) * size, stride=size):
        k.call(sliced.mul_kernel, rows + at + size, rows + at, x, 1)
    return k.finish()
