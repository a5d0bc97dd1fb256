"""This module picks the kernels of encapsulation."""

from ...algorithms.keccak import choose_keccak
from ...algorithms.sorting import fixed_weight
from ...choice import Chooser
from ...family import Variant
from ...interface import scheme_function
from .kernels import encoding
from .kernels.code import McElieceCode
from .params import McElieceParams

FUNCTIONS = (
    scheme_function(
        "enc",
        "A new shared secret and its ciphertext. It draws random numbers until they give t "
        "distinct positions; its time shows only how many tries that took. Set padding bits in pk "
        "give P_ERROR_ENCODING. On any error, ct and ss are all zero.",
    ),
)

_SMALL_VARIABLES = 2048  # the sponge, of up to eight states, and padding


def variant(params: McElieceParams, code: McElieceCode, chooser: Chooser) -> Variant:
    word, n, t = code.target.widest, params.n, params.t
    row_word = code.target.widest_unaligned
    network = fixed_weight.network_for(code.target, t, params.tau)
    sizes = {
        "numbers": 2 * params.tau,
        "positions": fixed_weight.positions_bytes(network, params.tau),
        "e": fixed_weight.error_bytes(network, n) + encoding.spare_bytes(row_word),
    }
    hashed = 1 + params.error_bytes + params.ciphertext_bytes
    return Variant(
        [
            fixed_weight.positions_kernel(network, params.m, n, t, params.tau),
            fixed_weight.bits_kernel(network, n, t),
            encoding.encode_kernel(row_word, n, params.r),
            choose_keccak(code.target, chooser),
        ],
        drivers=["mceliece/enc.c.j2"],
        context={"enc": {**sizes, "word": word.size, "spare": encoding.spare_bytes(row_word)}},
        driver_stack=sum(sizes.values()) + hashed + _SMALL_VARIABLES,
        runtime=["sponge", "random"],
    )
