"""Which kernels encapsulation needs."""

from ...ir import W64
from ...kernels.keccak import keccak_kernel
from ...kernels.mceliece import encoding, fixed_weight
from ...kernels.mceliece.code import Code
from ...kernels.sorting import Network
from ...plan import Chooser, Function, Variant
from ...spec import McElieceParams
from ...targets import Target

FUNCTIONS = (
    Function(
        "enc",
        "int",
        ("uint8_t *ct", "uint8_t *ss", "const uint8_t *pk", "P_rng rng", "void *ctx"),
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
