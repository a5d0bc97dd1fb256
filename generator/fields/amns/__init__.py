"""GF(p) in an adapted modular number system, and products of polynomials over it by the DFT.

`algebra.amns` finds the system and its bounds. `large_prime` builds the field on top.
"""
