"""An XOR network applied to blocks of bytes.

`words` has the kernel that takes a word of each block at a time, and `strips` the one that takes
whole cache lines. `places` lays a large network out in memory for either.
"""

from .strips import MOST_LIVE, crowded_lengths, strips_kernel
from .words import apply_kernel, fitted, is_unrolled

__all__ = ["MOST_LIVE", "apply_kernel", "crowded_lengths", "fitted", "is_unrolled", "strips_kernel"]
