"""The kernels that make the secret permutation and its control bits, for key generation."""

from ...algorithms.sorting import Network
from ...family import Variant
from ...targets import Target
from .kernels import control_bits
from .kernels.code import Code
from .kernels.ordering import ordering_kernel


def variant(code: Code, target: Target) -> Variant:
    """`field_ordering(pi, numbers, work)` and `control_bits(out, pi, work)`.

    Both leave secrets in their work space, which has `permutation_work` bytes.
    """
    word = target.widest
    native = target.has("min", word, 32)
    # With comparators of two instructions, stores set the pace, so fewer passes are worth spills.
    narrow = Network("sort32", word, 32, code.m, native, depth=4 if native else 3)
    wide = Network("sort64", word, 64, code.m, target.has("min", word, 64))
    return Variant(
        [ordering_kernel(wide), control_bits.control_bits_kernel(narrow)],
        context={"permutation_work": max(wide.size, control_bits.work_bytes(narrow))},
    )
