"""The syndrome has the sums S_i of x^i / g(x)^2 over the set bits of a word, for i < 2t.

It is the transpose of this: evaluate a polynomial at every x, and keep of each value one bit, its
inner product with the weight 1 / g(x)^2. That program is written here, and the pass derives the
syndrome from it. The weights and the sums are in the dual basis (see algebra/dual_basis.py).
"""

from ....algebra import bitmatrix
from ....algebra.dual_basis import dual_matrices
from ....algorithms.minimise_xor import apply_matrix
from ....contracts import GoppaSyndrome
from ....ir import Builder, Kernel
from ....passes.transpose import transpose
from .code import McElieceCode


def weights_kernel(code: McElieceCode) -> Kernel:
    sliced = code.sliced
    k = Builder(
        "goppa_weights",
        "weights = 1 / g(x)^2 for every x of the field, in the dual basis.",
        layout=sliced.layout,
    )
    weights, work = k.output("weights", code.value_bytes), k.output("work", 2 * code.value_bytes)
    k.call(code.inverse_goppa_kernel, weights, work, k.input("g", 2 * code.t))
    dual, _ = dual_matrices(code.field)
    squares = [bitmatrix.apply(dual, code.field.sqr(1 << i)) for i in range(code.m)]
    with k.step("square and change basis, as one network"):
        for at in k.loop(code.value_bytes, stride=sliced.size):
            block = apply_matrix(bitmatrix.transpose(squares, code.m), sliced.load(weights + at))
            (weights + at).store_words(block)
    return k.finish()


def syndrome_kernel(code: McElieceCode) -> Kernel:
    sliced, fft = code.sliced, code.transform("long_fft", 2 * code.t)
    k = Builder(
        "weighted_values",
        "one bit of a polynomial's value at each point.",
        layout=f"{sliced.layout} `bits` and `weights` are in field order, and `sums` in its own.",
    )
    sums = k.inout("sums", fft.term_blocks * sliced.size)
    bits, weights = k.output("bits", code.q // 8), k.input("weights", code.value_bytes)
    values = k.inout("work", code.value_bytes)
    fft.evaluate_dual(k, values, sums)
    with k.step("Goppa scaling"):
        for i in k.loop(code.blocks):
            at = i * sliced.size
            pairs = zip(sliced.load(values + at), sliced.load(weights + at), strict=True)
            (bits + i * sliced.kind.size).store(k.xor_all(value & w for value, w in pairs))
            (values + at).store_words(sliced.zero(k))
    contract = GoppaSyndrome(code.field, sliced.width, code.t)
    return transpose(k.finish(), ("weights", *fft.FIXED), "syndrome", contract)
