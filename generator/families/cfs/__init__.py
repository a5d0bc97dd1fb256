"""Parallel-CFS signatures, for any (m, t, delta, parallel)."""

from collections.abc import Sequence

from ...algebra import goppa_moduli
from ...kernels.cfs.code import Code
from ...plan import Chooser, Family, Function, Variant
from ...spec.families.cfs import CfsParams
from ...targets import Target
from . import keypair, signing


class Cfs(Family):
    interface = "signature"
    templates = "cfs"

    @property
    def params(self) -> CfsParams:
        assert isinstance(self.spec.params, CfsParams)
        return self.spec.params

    def title(self) -> str:
        p = self.params
        return (
            "Parallel-CFS signatures for (m, t, delta, parallel) = "
            f"({p.m}, {p.t}, {p.delta}, {p.parallel})"
        )

    def security(self) -> str:
        # A birthday search decodes one syndrome; with one hash, it may choose among many.
        bits = self.params.r // (3 if self.params.parallel == 1 else 2)
        return (
            f"research only: about {bits} bits at best, by the cost of decoding alone; its keys "
            "can be told from random ones, and the key recovery of 2026 against Classic McEliece "
            "concerns its binary Goppa codes too (as of 2026-12)"
        )

    def sizes(self) -> dict[str, int]:
        p = self.params
        return {
            "public_key": p.public_key_bytes,
            "secret_key": p.secret_key_bytes,
            "signature": p.signature_bytes,
        }

    def paying_targets(self) -> Sequence[str]:
        return "portable", "avx2"

    def functions(self) -> Sequence[Function]:
        return [*keypair.FUNCTIONS, *signing.FUNCTIONS]

    def derivation(self) -> Sequence[str]:
        p = self.params
        return [
            f"The code has length {p.n} over {p.field}.",
            "The Goppa polynomial is the minimal polynomial of a random element modulo "
            f"{goppa_moduli.to_text((*p.extension, 1))}.",
            f"A hash of {p.r} bits has {p.solutions:.3g} solutions of weight {p.weight} on "
            f"average, and a signature takes {p.guesses} guesses on average.",
        ]

    def variant(self, target: Target, chooser: Chooser) -> Variant:
        p = self.params
        code = Code(p.field, p.t, target.widest)
        return Variant.joined([keypair.variant(p, code, target, chooser), signing.variant(p, code)])
