"""This family is UOV, for any numbers of variables and equations."""

from functools import cached_property

from ...algorithms.m_vectors.entries import transposition_kernel
from ...algorithms.m_vectors.products import FactorMatrix, Product
from ...algorithms.m_vectors.solving import ColumnSolver
from ...algorithms.m_vectors.streamed import gains_by_streaming, streamed_kernel
from ...family import Variant
from ...progress import Progress
from ...spec import Spec
from ...targets import Target
from ..oil_vinegar.family import OilAndVinegar
from ..oil_vinegar.shape import KeyShape
from .params import KEYS, VERSIONS, UovParams, read_params

_SEED_BYTES, _SALT_BYTES = 32, 16
# The team's sets, as (q, n, m), with the categories that it claims. Only the status depends on
# these.
_CATEGORIES = {(16, 160, 64): 1, (256, 119, 45): 1, (256, 193, 72): 3, (256, 259, 96): 5}
_NO_MARGIN = (256, 119, 45), (256, 259, 96)
_ROUND_2 = (256, 112, 44), (256, 184, 72), (256, 244, 96)


class Uov(OilAndVinegar[UovParams]):
    spec_keys, read = KEYS, staticmethod(read_params)
    oil_lies_by_columns = signature_is_last = True

    def __init__(self, spec: Spec, progress: Progress) -> None:
        super().__init__(spec, progress)
        self.has_short_public_key = self.params.key_format != "classic"
        self.has_short_secret_key = self.params.key_format == "pkc_skc"
        self._numbers = self.params.q, self.params.n, self.params.m

    @cached_property
    def shape(self) -> KeyShape:
        q, n, m = self._numbers
        return KeyShape(q, n, m, o=m, k=1, seed=_SEED_BYTES, salt=_SALT_BYTES)

    def edition(self) -> str:
        return f"UOV round {self.params.version} of {VERSIONS[self.params.version]}"

    def title(self) -> str:
        return (
            f"signatures of {self.edition()}, for (q, n, m) = {self._numbers}, with "
            f"{self.params.key_format} keys"
        )

    def category(self) -> int | None:
        return _CATEGORIES.get(self._numbers)

    def caveat(self) -> str:
        return ", but almost no margin" if self._numbers in _NO_MARGIN else ""

    def security(self) -> str:
        if self._numbers in _ROUND_2:
            return (
                "not for new designs: a set of UOV's round 2, which attacks of 2025 and 2026 put "
                "below its category (as of 2026-12)"
            )
        return super().security()

    def older_versions(self) -> str:
        return "Libraries of round 2 use the names ip, iii and v for smaller sets."

    def own_variant(self, target: Target, factors: FactorMatrix, solver: ColumnSolver) -> Variant:
        s = self.shape
        column = s.packed(s.v)
        kernels = [Product("times_oil", factors, column, column).kernel()]
        if self.has_short_secret_key:
            kernels.append(
                transposition_kernel("add_row", target, s.entry, 1, self.pitch, add=True)
            )
        aes = self.aes(target)
        is_streamed = self.has_short_public_key and gains_by_streaming(factors, aes)
        if is_streamed:
            kernels += [
                streamed_kernel("times_streamed_p1", factors, aes, 0, s.v, s.v * s.entry, s.entry),
                streamed_kernel("times_streamed_p2", factors, aes, s.p1, s.v, s.o * s.entry),
            ]
        return Variant(kernels, ["uov/sign.c.j2", "uov/verify.c.j2"], {"is_streamed": is_streamed})
