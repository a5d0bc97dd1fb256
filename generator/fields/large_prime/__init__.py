"""GF(p^m) for a prime of 16 bits or more. Elements stay in memory, and kernels pass pointers.

`coefficients.py` says what a representation of GF(p) offers; `limbs.py` is one, and the package
`amns` another. Products of polynomials, Frobenius maps, inverses and roots are written once on top.
"""
