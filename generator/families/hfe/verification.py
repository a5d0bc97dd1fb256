"""This module lists the kernels of verification."""

from ...choice import Chooser
from ...family import Variant
from ...fields import Operations
from ...interface import scheme_function
from .kernels.central import Central
from .kernels.evaluation import evaluate_kernel
from .params import GemssParams

FUNCTIONS = (
    scheme_function(
        "verify",
        "0 for a valid signature, P_ERROR_ENCODING if a spare bit of its last byte is set, and "
        "otherwise P_ERROR_SIGNATURE. Any bytes are safe as the signature and as the key. Its "
        "time and addresses depend on both, and on the digest of the message. It does not "
        "allocate.",
    ),
)

_SMALL_VARIABLES = 2048  # the sponge and two vectors


def variant(p: GemssParams, central: Central, operations: Operations, chooser: Chooser) -> Variant:
    stack = _SMALL_VARIABLES + p.iterations * p.level // 4
    return Variant([evaluate_kernel(central.shape)], ["hfe/verify.c.j2"], driver_stack=stack)
