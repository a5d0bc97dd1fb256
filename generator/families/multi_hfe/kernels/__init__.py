"""These are the kernels of multi-HFE; `algebra.quadratic_system` explains their two bases.

The *central part* of the secret key is the coefficients of the map, and then the border.
"""
