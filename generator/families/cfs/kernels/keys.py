"""These kernels of key generation order the support and make the parity-check matrix."""

from ....algorithms.goppa import parity_check_rows
from ....algorithms.sorting import SortingNetwork
from ....fields.bitsliced.slicing import to_block
from ....ir import W64, Builder, Kernel
from ..params import ELEMENT_BYTES
from .code import CfsCode


def support_kernel(code: CfsCode, network: SortingNetwork) -> Kernel:
    """Returns the kernel for a `network` that sorts q lanes of 64 bits."""
    sliced, n = code.sliced, code.q
    k = Builder(
        "order_support",
        f"the elements of the field, each with bits {code.m} to 62 of one of {n} random numbers "
        "set above it, in rising order.",
        layout=f"{code.support_layout} A number has 8 bytes. `numbers` is left holding secrets.",
    )
    support, numbers = k.output("support", code.support_bytes), k.inout("numbers", network.size)
    run = k.scratch("run", sliced.width * ELEMENT_BYTES)
    with k.step("put each element below its number"):
        for x in k.loop(n):
            (numbers + 8 * x).store(((numbers + 8 * x).load(W64) & (2**63 - n)) | x.data())
    k.call(network.kernel, numbers)
    with k.step("slice the elements"):
        for first in k.loop(n, stride=sliced.width):
            for lane in k.loop(sliced.width):
                element = (numbers + network.offset(first + lane)).load(W64, ELEMENT_BYTES)
                (run + lane * ELEMENT_BYTES).store(element, ELEMENT_BYTES)
            block = to_block(sliced, run.load_words(sliced.kind, 8 * ELEMENT_BYTES), ELEMENT_BYTES)
            for at, word in zip(code.planes(support, first), block, strict=True):
                at.store(word)
    return k.finish()


def parity_check_kernel(code: CfsCode) -> Kernel:
    sliced, t, size = code.sliced, code.t, code.sliced.size
    k = Builder(
        "parity_check_rows",
        f"block i of `rows` = x^i / g(x), for i < {t}.",
        layout=f"{sliced.layout} So each word is a part of one row of the parity-check matrix.",
    )
    rows, x, g = k.output("rows", t * size), k.input("x", size), k.input("g", t * size)
    parity_check_rows(k, sliced, rows, *code.readers(x, g), t)
    return k.finish()
