"""This module picks the kernels of decapsulation, for one ciphertext and for many."""

from functools import cache

from ...algorithms.elimination import tile_products
from ...algorithms.keccak import choose_keccak
from ...choice import Chooser
from ...family import Variant
from ...fields.bitsliced.slicing import turn_kernel
from ...interface import scheme_function
from ...ir import Kernel
from ...passes.cost import estimate
from ...targets import STACK_LIMIT
from .kernels import batch, decoding, syndrome
from .kernels.batch_syndrome import MatrixSyndromes
from .kernels.code import McElieceCode
from .params import McElieceParams

FUNCTIONS = (
    scheme_function(
        "dec",
        "The shared secret of a ciphertext. One that does not decode is no error: it gives a "
        "secret that nobody else can compute (implicit rejection). Set padding bits give "
        "P_ERROR_ENCODING. On any error, ss is all 0xFF.",
    ),
    scheme_function(
        "dec_many",
        "Does what dec does for `count` ciphertexts under one key, back to back, and gives an "
        "error if any of them would. It allocates, and is fastest for multiples of the "
        "number of bits in the target's widest register.",
    ),
)

_MOST_ON_STACK = STACK_LIMIT // 2  # the kernels need the rest, so a larger work space is allocated
_DRIVER_STACK = 512  # pointers and counters
_SMALL_VARIABLES = 2048  # the sponge, verdicts and padding
_MEAN_STEP = 3 / 4  # of the batch's middle step, which the cost model takes for all


def variant(params: McElieceParams, code: McElieceCode, chooser: Chooser) -> Variant:
    @cache
    def cycles(kernel: Kernel) -> float:
        return estimate(kernel, code.target).throughput

    sliced, solver, sums = code.sliced, code.solver, syndrome.syndrome_kernel(code)
    received = decoding.received_kernel(code)
    methods = solver.kernels()
    costs = {name: cycles(kernel) for name, kernel in methods.items()}
    method = chooser.choose("berlekamp_massey", costs)
    recheck = chooser.choose("recheck", {"length": 0, "syndrome": cycles(sums)})
    across, turn = batch.batch_kernel(code), turn_kernel(sliced, code.target)
    *_, product = tile_products(code.target, sliced.kind).values()
    matrix = MatrixSyndromes(code, product, params.ciphertext_bytes)
    one_syndrome = cycles(received) + cycles(sums)
    syndromes = {"fft": sliced.width * one_syndrome, "matrix": cycles(matrix.kernel)}
    by_matrix = chooser.choose("batch_syndrome", syndromes) == "matrix"
    shared, saved = _MEAN_STEP * cycles(across), costs[method]
    if by_matrix:
        shared, saved = shared + cycles(matrix.kernel), saved + one_syndrome
    least_batch = int(shared / saved) + 1
    ways = sliced.kind.bits // 64
    sizes = {
        "values": code.value_bytes,
        "block": sliced.size,
        "state": solver.state_bytes,
        "sigma": code.fft.coefficient_bytes,
        "batch": batch.squares_bytes(code),
        "batch_work": max(batch.work_bytes(code), matrix.work.size if by_matrix else 0),
    }
    hashed = code.q // 8 + 1 + params.error_bytes + params.ciphertext_bytes
    work = 3 * sizes["values"] + 2 * sizes["state"] + sizes["sigma"] + hashed + _SMALL_VARIABLES
    on_stack = work <= _MOST_ON_STACK
    return Variant(
        [
            syndrome.weights_kernel(code),
            received,
            sums,
            methods[method],
            decoding.locator_kernel(code),
            decoding.roots_kernel(code),
            decoding.errors_kernel(code),
            decoding.equal_kernel(),
            decoding.preimage_kernel(code),
            matrix.kernel if by_matrix else turn,
            across,
            choose_keccak(code.target, chooser),
            choose_keccak(code.target, chooser, sliced.kind),
        ],
        drivers=["mceliece/dec.c.j2", "mceliece/dec_many.c.j2"],
        context={
            "dec": {
                **sizes,
                "sum_blocks": solver.term_blocks,
                "lanes": sliced.width,
                "ways": ways,
                "recheck": recheck,
                "by_matrix": by_matrix,
                "on_stack": on_stack,
                "least_batch": least_batch,
            }
        },
        driver_stack=_DRIVER_STACK + (work if on_stack else 0),
        runtime=["sponge", "work"],
        notes=[
            code.fft.report(),
            f"dec_many runs Berlekamp-Massey across ciphertexts from {least_batch} of them up.",
        ],
    )
