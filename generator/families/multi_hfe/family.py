"""This family makes a KEM of multi-HFE over a small odd prime field; see docs/multi-hfe.md."""

import math
from collections.abc import Sequence

from ...algebra.digit_format import DigitFormat
from ...algebra.quadratic_system import QuadraticSystem
from ...algorithms.roots import SPLITTING_LEAK, Problem, RootFinder
from ...choice import Chooser
from ...family import Variant
from ...fields.digits import digit_field, packing
from ...interface import Function, scheme_function
from ...targets import Target
from ..multivariate import Multivariate, MultivariateShape
from ..multivariate.family import KEYPAIR
from ..multivariate.kernels.extension import OddExtension
from ..multivariate.shape import SEED_BYTES
from .kernels.candidates import HASH_BYTES, keep_match
from .kernels.central import CentralSystem
from .kernels.solving import EigenvalueSolver
from .params import KEYS, MultiHfeParams, read_params

_DRIVER_STACK = 1024  # the drivers' variables are all in work space

_ENC = scheme_function(
    "enc",
    "Makes a ciphertext and its shared secret from 32 bytes of rng. It allocates. It gives "
    "P_ERROR_ENCODING if pk is not canonical. On an error, ct and ss are all zeros. Its time "
    "reveals which random values it discarded, and nothing of those that it kept.",
)
_DEC = scheme_function(
    "dec",
    "Gives 0 and the shared secret of any ciphertext that P_enc made for this key. For any other "
    "bytes, ss is a hash of ct and the secret seed. The result is then 0 too, or P_ERROR_ENCODING "
    "if the digits of ct are not canonical. It allocates. If that fails, or a digit of sk is out "
    "of range (P_ERROR_ENCODING), ss is all zeros.\n\n"
    "It is not constant-time. It finds the values of the first unknown as the roots of a secret "
    "polynomial that depends on ct. Its time reveals (1) whether the digits of ct are canonical; "
    "(2) the number of distinct roots, which is nearly always the number of preimages of ct; (3) "
    "with more than three roots, how many pass each public test that splits them, about one bit of "
    "each root for each test; (4) which roots fail to determine the other unknowns, as only a "
    "multiple root can, and if one does, (2) and (3) for each other unknown. It does not reveal "
    "which preimage matched the tag, or whether any did.",
)


class MultiHfe(Multivariate[MultiHfeParams]):
    spec_keys, read = KEYS, staticmethod(read_params)
    interface = "kem"
    templates = "multi_hfe"
    harmless_leaks = (*Multivariate.harmless_leaks, SPLITTING_LEAK)

    @property
    def system(self) -> QuadraticSystem:
        return QuadraticSystem(self.params.h)

    @property
    def shape(self) -> MultivariateShape:
        field, h = self.params.field, self.params.h
        q, n = field.characteristic, h * field.degree
        central = self.system.key_elements * field.degree * DigitFormat(q).size
        return MultivariateShape(f"multi-hfe {q} {field.degree} {h}", q, n, n, central, fixed=1)

    def title(self) -> str:
        return f"Multi-HFE key encapsulation, {self.params.h} unknowns in {self.params.field}"

    def security(self) -> str:
        return (
            "broken, for research only: the MinRank attack of Bettale, Faugere and Perret recovers "
            "multi-HFE keys, and this KEM is unstudied (as of 2026-12)"
        )

    def sizes(self) -> dict[str, int]:
        ciphertext = self.shape.format.packed_bytes(self.shape.m) + HASH_BYTES
        return {**super().sizes(), "ciphertext": ciphertext, "shared_secret": HASH_BYTES}

    def functions(self) -> Sequence[Function]:
        return KEYPAIR, _ENC, _DEC

    def derivation(self) -> Sequence[str]:
        s, system = self.shape, self.system
        return [
            f"The public key is {s.equations} quadratic polynomials in {s.variables} variables. "
            f"A plaintext has {math.floor(s.variables * math.log2(s.q))} bits.",
            f"Key generation inverts a matrix of order {len(system.monomials)}. From that, "
            "decapsulation gets the matrix of multiplication by the first unknown, of order "
            f"{system.solutions}, and finds the roots of its characteristic polynomial.",
        ]

    def variant(self, target: Target, chooser: Chooser) -> Variant:
        s, degree = self.shape, self.system.solutions
        base = digit_field(s.q, target)
        central = CentralSystem(self.system, OddExtension(base, self.params.field.degree, chooser))
        solver, problem = EigenvalueSolver(central), Problem(degree, tuple(range(degree)))
        finder = RootFinder(central.field.operations, chooser, problem)
        key_digits = (s.secret_key_bytes - SEED_BYTES) // base.size
        own = Variant(
            [
                *(central.write_border, central.central_form, solver.start, solver.eliminant),
                *(solver.prepare_roots, solver.extend_root, solver.check_solution),
                *(finder.count, finder.split, keep_match(base.size)),
                packing.pack_kernel("pack_plaintext", base, s.variables),
                packing.pack_kernel("pack_ciphertext", base, s.m),
                packing.unpack_kernel("unpack_ciphertext", base, s.m),
                packing.canonical_kernel("is_canonical_key", base, key_digits),
            ],
            drivers=[f"multi_hfe/{name}.c.j2" for name in ("keypair", "enc", "dec")],
            context={"central": central, "solver": solver, "finder_bytes": finder.layout.size},
            driver_stack=_DRIVER_STACK,
            notes=finder.notes,
        )
        return Variant.joined([self.shared(base), own])
