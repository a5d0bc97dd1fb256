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
| `radix_eight`, `shifted_sums` | three levels at a time, where the 8th roots of unity are shifts |
"""

from ...fields import Field
from ...ir import Kernel
from .radix_eight import RadixEightTransform
from .transform import NumberTheoreticTransform

__all__ = ["ntt_kernel"]


def ntt_kernel(field: Field, most_levels: int, generator: int, undo: bool, refusal: int) -> Kernel:
    """Returns the transform, or with `undo` its inverse. It gives `refusal` for a long size."""
    in_passes = RadixEightTransform.suits(field, most_levels)
    method = RadixEightTransform if in_passes else NumberTheoreticTransform
    return method(field, most_levels, generator, undo, refusal).kernel
