"""What a C compiler would do for us, for the targets whose assembly we write ourselves."""

from ..ir import Kernel
from ..targets import Target
from .refine_indexes import step_indexes
from .refine_loops import unroll_loops
from .refine_shuffles import merge_shuffles
from .refine_sums import regroup_sums
from .simplify import simplify


def refine(kernel: Kernel, target: Target) -> Kernel:
    """The kernel must be lowered and simplified, and stays so. Each step may return its input."""
    if target.machine is None:
        return kernel
    for step in (unroll_loops, merge_shuffles, regroup_sums, step_indexes):
        changed = step(kernel, target)
        if changed is not kernel:
            kernel = simplify(changed)
    return kernel
