"""What a C compiler would do for us, for the targets whose assembly we write ourselves."""

from functools import lru_cache

from ...ir import Kernel
from ...targets import Target
from ..rebuild import REMEMBERED
from ..simplify import simplify
from .indexes import step_indexes
from .loops import unroll_loops
from .shuffles import merge_shuffles
from .sums import regroup_sums


@lru_cache(maxsize=REMEMBERED)
def refine(kernel: Kernel, target: Target) -> Kernel:
    """The kernel must be lowered and simplified, and stays so. Each step may return its input."""
    if target.assembly is None:
        return kernel
    for step in (unroll_loops, merge_shuffles, regroup_sums, step_indexes):
        changed = step(kernel, target)
        if changed is not kernel:
            kernel = simplify(changed)
    return kernel
