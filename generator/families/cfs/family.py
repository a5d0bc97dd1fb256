"""This family is Parallel-CFS signatures, for any (m, t, delta, parallel)."""

from collections.abc import Collection, Sequence

from ...algebra import goppa_moduli
from ...choice import Chooser
from ...family import Family, Variant
from ...interface import Function
from ...targets import Capability, Target
from . import keypair, signing
from .kernels.code import CfsCode
from .params import KEYS, CfsParams, read_params


class Cfs(Family[CfsParams]):
    spec_keys, read = KEYS, staticmethod(read_params)
    interface = "signature"
    templates = "cfs"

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

    def gains_from(self) -> Collection[Capability]:
        return (Capability.CURRENT_VECTORS,)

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
        code = CfsCode(p.field, p.t, target)
        return Variant.joined([keypair.variant(p, code, chooser), signing.variant(p, code)])
