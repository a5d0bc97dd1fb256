"""This module picks the kernels of signing and verification, and sizes their work space."""

import math

from ...algorithms.keccak import choose_keccak
from ...family import Variant
from ...interface import scheme_function
from .kernels import pencil, positions, sums
from .kernels.code import CfsCode
from .kernels.splitting import Splitting, false_alarm_bits
from .params import FAILURE_BITS, CfsParams

FUNCTIONS = (
    scheme_function(
        "sign",
        "Signs a message. The signature depends only on the key and the message, and rng is "
        "never called. It allocates. On P_ERROR_MEMORY or P_ERROR_ATTEMPTS, sig is all zeros.",
    ),
    scheme_function(
        "verify",
        "Gives 0 for a valid signature, and P_ERROR_SIGNATURE for any other bytes. It reads only "
        "the columns of pk that the signature names. Its inputs are public, and its time depends "
        "on them.",
    ),
)

_DRIVER_STACK = 2560  # verify's sponge, of up to eight states, and its digest and sums


def variant(params: CfsParams, code: CfsCode) -> Variant:
    # A false alarm costs only time, but that time would say something about the key.
    rare = false_alarm_bits(code) - math.log2(params.guesses) >= FAILURE_BITS
    splitting, fft = Splitting(code, code.t - 1 if rare else code.t), positions.transform(code)
    return Variant(
        [
            choose_keccak(code.target),
            code.spread_kernel,
            code.run_kernel,
            code.element_kernel,
            sums.syndrome_kernel(code),
            sums.add_columns_kernel(code),
            pencil.pencil_kernel(code),
            pencil.locator_kernel(code),
            splitting.kernel,
            positions.mark_roots_kernel(code, fft),
            positions.pick_roots_kernel(code),
            positions.locate_kernel(code),
            positions.weight_kernel(code, params.weight),
            positions.add_column_kernel(code),
        ],
        drivers=["cfs/sign.c.j2", "cfs/verify.c.j2"],
        context={
            "sign": {
                "syndrome": sums.syndrome_bytes(code),
                "sums": sums.sums_bytes(code),
                "pencil": pencil.pencil_bytes(code),
                "locator_work": pencil.locator_work_bytes(code),
                "splitting_work": splitting.work_bytes,
                "values": fft.value_bytes,
                "roots": positions.roots_bytes(code),
            }
        },
        driver_stack=_DRIVER_STACK,
        runtime=["sponge", "work"],
        notes=[
            f"sign tries {code.sliced.width} guesses at once. The splitting test takes "
            f"{splitting.products} products in the field for each"
            + (", and leaves out the constant term." if rare else ".")
        ],
    )
