"""These kernels apply an XOR network to blocks of bytes.

`words` has the kernel that takes a word of each block at a time, and `strips` the one that takes
whole cache lines. `places` lays a large network out in memory for either.
"""
