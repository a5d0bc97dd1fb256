"""`MultivariateShape` has the dimensions of a scheme, and the sizes of its keys."""

from dataclasses import dataclass

from ...algebra.digit_format import DigitFormat
from .kernels.quadratic import monomial_count

SEED_BYTES = 32


@dataclass(frozen=True)
class MultivariateShape:
    """The central map takes n digits to m. n is at most 256, for the sake of the stack."""

    label: str  # names the scheme and its parameters in every hash
    q: int
    n: int
    m: int
    central_bytes: int  # of the secret key, after the seed and the affine maps
    fixed: int = 0  # the last digits of the public input, which are zero
    minus: int = 0  # the last public equations, which are left out
    salt_bytes: int = 0  # after the digits of a signature

    @property
    def format(self) -> DigitFormat:
        return DigitFormat(self.q)

    @property
    def variables(self) -> int:
        return self.n - self.fixed

    @property
    def equations(self) -> int:
        return self.m - self.minus

    @property
    def public_key_bytes(self) -> int:
        return self.format.packed_bytes(monomial_count(self.variables)) * self.equations

    @property
    def secret_key_bytes(self) -> int:
        maps = self.n * (self.n + 1) + self.m * (self.m + 1)
        return SEED_BYTES + maps * self.format.size + self.central_bytes

    @property
    def signature_bytes(self) -> int:
        return self.format.packed_bytes(self.variables) + self.salt_bytes
