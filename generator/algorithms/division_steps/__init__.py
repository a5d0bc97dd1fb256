"""Inverses and Legendre symbols modulo a prime, by Bernstein and Yang's division steps.

One step takes (delta, f, g), for an odd f, to

    (1 - delta, g, (g - f) / 2)              if delta > 0 and g is odd,
    (1 + delta, f, (g + (g mod 2) f) / 2)    otherwise.

From (1/2, p, a), a proven number of steps leaves g = 0 and f = 1 or -1. The first n steps depend
only on the low n bits of f and g. So a round finds the matrix of its steps on single words
(`steps.py`), and then multiplies the long numbers by it (`numbers.py`).
"""

from .kernels import legendre_symbol, number_inverse

__all__ = ["legendre_symbol", "number_inverse"]
