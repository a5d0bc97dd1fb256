"""These kernels apply an XOR network to blocks of bytes.

`words` has the kernel that takes a word of each block at a time, and `strips` the one that takes
whole cache lines. `places` lays a large network out in memory for either.
"""

from .strips import crowded_lengths, most_live_signals, strips_kernel
from .words import apply_kernel, fitted, is_unrolled

__all__ = [
    "apply_kernel",
    "crowded_lengths",
    "fitted",
    "is_unrolled",
    "most_live_signals",
    "strips_kernel",
]
