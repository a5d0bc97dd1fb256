"""GF(p^m) for a prime of 16 bits or more. Elements stay in memory, and kernels pass pointers.

`LargeField` is the field protocol. Within it, `coefficients.py` says what a representation of GF(p)
offers; `limbs.py` is one, and the package `amns` another. The rest is written once on top of that.
"""
