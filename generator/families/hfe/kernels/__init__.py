"""These are the kernels of the HFEv- signatures GeMSS, Gui and Quartz.

The central map over GF(2^n), with vinegar bits y and D = 2^I + 1, is

    F(X, y) = X^D + sum of a_ij X^(2^i + 2^j) for j < i < I + sum of b_i(y) X^(2^i) + c(y)

where each b_i is affine and c is quadratic. The public map is F between two secret matrices, less
some equations. Vectors are rows: x M is the sum of the rows of M that the bits of x select.
"""
