"""The number-theoretic transform over GF(p) and its extensions, in place.

Write z[b] for the root of unity w^j, where j is b with its bits reversed. It is the same at every
size. A *level* has blocks 0, 1, ..., and block b holds a polynomial modulo X^(2h) - z[b]^2. The
*butterflies* (u + z[b] v, u - z[b] v), on coefficients that are h apart, split it into blocks 2b
and 2b + 1 of the next level. The *twiddles* z[b] lie in GF(p).

| Module | Holds |
|---|---|
| `butterflies` | the kernels of one level, in lanes or element by element |
| `tiles` | the last levels, whose butterflies lie within a register |
| `transform` | the order of the levels, their twiddles, and the inverse |
"""

from .transform import NumberTheoreticTransform

__all__ = ["NumberTheoreticTransform"]
