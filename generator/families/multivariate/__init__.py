"""The multivariate schemes over small fields share this code; see docs/multivariate.md.

A family subclasses `Multivariate` (or `MultivariateSignature`), states its shape, and joins its
own variant to `shared`. Its drivers include these from this folder's templates:

| Template | Gives |
|---|---|
| `format.j2` | sizes, and `Stream`: uniform digits from SHAKE256 |
| `keypair.c.j2` | key generation; extend it with the secret central map and its form |
| `target.j2`, `verify.c.j2` | the digits that a signature must map to, and verification |
| `header.h.j2`, `selftest.c.j2`, `bench.c.j2` | the rest of a signature family |

Drivers get from z to the central map with `k.central_output`, and back with `k.public_input`.
"""

from .family import Multivariate, MultivariateSignature
from .shape import MultivariateShape

__all__ = ["Multivariate", "MultivariateShape", "MultivariateSignature"]
