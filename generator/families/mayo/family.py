"""This family is MAYO, for any dimensions."""

from functools import cached_property

from ...algorithms.m_vectors.entries import transposition_kernel
from ...algorithms.m_vectors.products import FactorMatrix, Product
from ...algorithms.m_vectors.solving import ColumnSolver
from ...family import Variant
from ...targets import Target
from ..oil_vinegar.family import OilAndVinegar
from ..oil_vinegar.shape import KeyShape
from .constants import CATEGORIES, EXPONENTS, MODULI, Published
from .params import KEYS, VERSIONS, MayoParams, Q, read_params
from .whipping import Whipping


class Mayo(OilAndVinegar[MayoParams]):
    spec_keys, read = KEYS, staticmethod(read_params)
    has_short_public_key = has_short_secret_key = True
    oil_lies_by_columns = False

    @cached_property
    def shape(self) -> KeyShape:
        p, seed = self.params, self.params.security_bits // 8 + 8
        return KeyShape(Q, p.n, p.m, p.o, p.k, seed, salt=seed)

    def edition(self) -> str:
        return f"MAYO round {self.params.version} of {VERSIONS[self.params.version]}"

    def title(self) -> str:
        p = self.params
        return f"signatures of {self.edition()}, for (n, m, o, k) = {p.n, p.m, p.o, p.k}"

    def category(self) -> int | None:
        p = self.params
        if (p.modulus, p.exponents) != (MODULI.get(p.m), EXPONENTS.get(p.k)):
            return None
        return CATEGORIES.get(Published(p.n, p.m, p.o, p.k, p.security_bits))

    def older_versions(self) -> str:
        return (
            "Libraries of round 2 use the same names, and for mayo3 and mayo5 the same keys. But "
            "signatures of one round do not verify in the other."
        )

    def own_variant(self, target: Target, factors: FactorMatrix, solver: ColumnSolver) -> Variant:
        p, s = self.params, self.shape
        every_pair = [exponent for row in p.exponents for exponent in row]
        value = Whipping("whip_pairs", solver, p.modulus, [every_pair], 1, s.entry)
        system = Whipping("whip_columns", solver, p.modulus, p.exponents, s.o, self.pitch)
        return Variant(
            [
                transposition_kernel("transpose", target, s.entry, s.k, self.pitch),
                Product("times_oil", factors, s.v, s.n).kernel(),
                value.kernel(),
                system.kernel(),
            ],
            ["mayo/sign.c.j2", "mayo/verify.c.j2"],
            {"whip_pairs": value, "whip_columns": system, "unshifted_pair": every_pair.index(0)},
        )
