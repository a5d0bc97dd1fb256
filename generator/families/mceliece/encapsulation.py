"""Which kernels encapsulation needs."""

from ...algorithms.keccak import keccak_kernel
from ...algorithms.sorting import Network
from ...choice import Chooser
from ...family import Variant
from ...interface import scheme_function
from ...ir import W64
from ...targets import Target
from .kernels import encoding, fixed_weight
from .kernels.code import Code
from .params import McElieceParams

FUNCTIONS = (
    scheme_function(
        "enc",
        "A new shared secret and its ciphertext. It draws random numbers until they give t "
        "distinct positions; its time shows only how many tries that took. Set padding bits in pk "
        "give P_ERROR_ENCODING. On any error, ct and ss are all zero.",
    ),
)

_SMALL_VARIABLES = 1536  # the sponge and padding


def variant(params: McElieceParams, code: Code, target: Target, chooser: Chooser) -> Variant:
    word, lane, n, t = target.widest, fixed_weight.LANE, params.n, params.t
    digits = fixed_weight.sort_digits(word, t)
    network = Network("sort16", word, lane, digits, target.has("min", word, lane))
    sizes = {
        "numbers": 2 * params.tau,
        "positions": fixed_weight.positions_bytes(network, params.tau),
        "e": fixed_weight.error_bytes(word, n) + encoding.spare_bytes(word),
    }
    hashed = 1 + params.error_bytes + params.ciphertext_bytes
    return Variant(
        [
            fixed_weight.positions_kernel(network, params.m, n, t, params.tau),
            fixed_weight.bits_kernel(network, n, t),
            encoding.encode_kernel(word, n, params.r),
            keccak_kernel(W64),
        ],
        drivers=["mceliece/enc.c.j2"],
        context={"enc": {**sizes, "spare": encoding.spare_bytes(word)}},
        driver_stack=sum(sizes.values()) + hashed + _SMALL_VARIABLES,
        runtime=["sponge", "random"],
    )
