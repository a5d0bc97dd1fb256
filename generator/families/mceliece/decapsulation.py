"""Which kernels decapsulation needs, for one ciphertext and for many."""

from ...ir import W64
from ...kernels.keccak import keccak_kernel
from ...kernels.mceliece import batch, berlekamp_massey, decoding, syndrome
from ...kernels.mceliece.benes import benes_kernel
from ...kernels.mceliece.code import Code
from ...passes.cost import estimate
from ...plan import Chooser, Function, Variant
from ...spec import McElieceParams
from ...targets import Target

FUNCTIONS = (
    Function(
        "dec",
        "int",
        ("uint8_t *ss", "const uint8_t *ct", "const uint8_t *sk"),
        "The shared secret of a ciphertext. One that does not decode is no error: it gives a "
        "secret that nobody else can compute (implicit rejection). Set padding bits give "
        "P_ERROR_ENCODING. On any error, ss is all 0xFF.",
    ),
    Function(
        "dec_many",
        "int",
        ("uint8_t *ss", "const uint8_t *ct", "size_t count", "const uint8_t *sk"),
        "Does what dec does for `count` ciphertexts under one key, back to back, and gives an "
        "error if any of them would. It allocates, and is fastest for multiples of 256.",
    ),
)

_MOST_ON_STACK = 48 * 1024  # a larger work space is allocated
_SMALL_VARIABLES = 2048  # the sponge, verdicts and padding


def variant(params: McElieceParams, code: Code, target: Target, chooser: Chooser) -> Variant:
    sliced, benes, sums = code.sliced, benes_kernel(code), syndrome.syndrome_kernel(code)
    methods = {"separate": berlekamp_massey.berlekamp_massey_kernel(code, paired=False)}
    if berlekamp_massey.can_pair(code):
        methods["paired"] = berlekamp_massey.berlekamp_massey_kernel(code, paired=True)
    costs = {name: estimate(kernel, target).throughput for name, kernel in methods.items()}
    method = chooser.choose("berlekamp_massey", costs)
    recheck = chooser.choose(
        "recheck", {"length": 0, "syndrome": estimate(sums, target).throughput}
    )
    across = batch.batch_kernel(code)
    ways = sliced.word.bits // 64
    sizes = {
        "values": code.value_bytes,
        "block": sliced.size,
        "state": berlekamp_massey.state_bytes(code),
        "sigma": code.fft.coefficient_bytes,
        "batch": batch.batch_bytes(code),
    }
    hashed = ways * (code.q // 8 + 1 + params.error_bytes + params.ciphertext_bytes)
    work = 3 * sizes["values"] + 2 * sizes["state"] + sizes["sigma"] + hashed + _SMALL_VARIABLES
    on_stack = work <= _MOST_ON_STACK
    least_batch = int(estimate(across, target).throughput / costs[method]) + 1
    return Variant(
        [
            syndrome.weights_kernel(code),
            decoding.received_kernel(code, benes),
            sums,
            methods[method],
            berlekamp_massey.locator_kernel(code),
            decoding.roots_kernel(code),
            decoding.errors_kernel(code, benes),
            decoding.equal_kernel(),
            decoding.preimage_kernel(code),
            across,
            keccak_kernel(W64),
            keccak_kernel(sliced.word),
        ],
        drivers=["mceliece/dec.c.j2"],
        context={
            "dec": {
                **sizes,
                "sum_blocks": syndrome.sum_blocks(code),
                "lanes": sliced.lanes,
                "ways": ways,
                "recheck": recheck,
                "on_stack": on_stack,
                "least_batch": least_batch,
            }
        },
        driver_stack=work * on_stack + 512,
        runtime=["sponge", "work"],
        notes=[
            code.fft.report(),
            f"dec_many runs Berlekamp-Massey across ciphertexts from {least_batch} of them up.",
        ],
    )
