"""This family is Classic McEliece, for any (m, n, t)."""

import hashlib
from collections.abc import Collection, Sequence

from ...algebra.decoding_cost import decoding_bits
from ...choice import Chooser
from ...family import Family, Variant
from ...interface import Function
from ...targets import Capability, Target
from . import decapsulation, encapsulation, key_generation
from .kernels.code import McElieceCode
from .params import KEYS, McElieceParams, read_params

# Each has FUNCTIONS, and variant(params, code, chooser).
_OPERATIONS = (key_generation, encapsulation, decapsulation)

# By (n, t), from the slide "New decoding speeds" of the talk on McBits.
MCBITS_CYCLES = {(4096, 41): 60493, (2048, 32): 26544}


class McEliece(Family[McElieceParams]):
    spec_keys, read = KEYS, staticmethod(read_params)
    interface = "kem"
    templates = "mceliece"

    def title(self) -> str:
        p = self.params
        keys = "semi-systematic" if p.semi_systematic else "systematic"
        confirmation = "with" if p.plaintext_confirmation else "without"
        return (
            f"the Classic McEliece KEM of round 4 for (m, n, t) = ({p.m}, {p.n}, {p.t}), with "
            f"{keys} keys and {confirmation} plaintext confirmation"
        )

    def security(self) -> str:
        p = self.params
        bits = int(decoding_bits(p.n, p.k, p.t))
        use = "if deployed, combine it with another KEM" if bits >= 128 else "for research only"
        return (
            "not for new designs: Classic McEliece is estimated below its claimed security since "
            f"2026; {use}; decoding alone costs about 2^{bits} bit operations (as of 2026-12)"
        )

    def derivation(self) -> Sequence[str]:
        return (
            "Weis (ePrint 2026/1984) is reported to estimate key recovery at 2^94 to 2^102 bit "
            "operations for the five standard sizes, on heuristics and in a disputed cost model. "
            "Only toy keys have been recovered. That line of attack concerns every binary Goppa "
            "code, and the cost of decoding leaves it out. See docs/mceliece.md.",
        )

    def reference_timings(self) -> Sequence[str]:
        p = self.params
        cycles = " and ".join(f"{count} for {size}" for size, count in MCBITS_CYCLES.items())
        return (
            "McBits decodes each ciphertext of a batch, unhashed, in these Ivy Bridge cycles:",
            f"{cycles}, as (n, t). This set has ({p.n}, {p.t}).",
        )

    def rejection_answer(self) -> bytes:
        """Returns, for the self-test, the shared secret of a zero ciphertext when s is zero."""
        p = self.params
        return hashlib.shake_256(bytes(1 + p.error_bytes + p.ciphertext_bytes)).digest(32)

    def sizes(self) -> dict[str, int]:
        p = self.params
        return {
            "public_key": p.public_key_bytes,
            "secret_key": p.secret_key_bytes,
            "ciphertext": p.ciphertext_bytes,
            "shared_secret": p.shared_secret_bytes,
        }

    def gains_from(self) -> Collection[Capability]:
        return Capability.CURRENT_VECTORS, Capability.BIT_MATRICES

    def functions(self) -> Sequence[Function]:
        return [function for operation in _OPERATIONS for function in operation.FUNCTIONS]

    def variant(self, target: Target, chooser: Chooser) -> Variant:
        p = self.params
        code = McElieceCode(p.field, p.t, target, p.n)
        return Variant.joined([each.variant(p, code, chooser) for each in _OPERATIONS])
