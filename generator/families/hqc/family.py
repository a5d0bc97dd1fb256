"""This family is HQC, for any lengths and weights."""

import hashlib
from collections.abc import Collection, Sequence

from ...algorithms.cyclic_product import choose_cyclic_product
from ...algorithms.keccak import choose_keccak, choose_keccak_pair
from ...algorithms.sparse_vectors import bits_kernel
from ...choice import Chooser
from ...family import Family, Variant
from ...interface import Function, scheme_function
from ...targets import Capability, Target
from .failures import failure_bits
from .kernels import sampling
from .kernels.reed_solomon import ConcatenatedCode
from .kernels.verdict import verdict_kernel
from .params import HASH_BYTES, KEYS, SEED_BYTES, VERSIONS, HqcParams, read_params

# The team's sets, as (n, n1, n2, k, w, wr), with the categories that it claims. Only the status
# depends on this.
_CATEGORIES = {
    (17669, 46, 384, 16, 67, 76): 1,
    (35851, 56, 640, 24, 101, 114): 3,
    (57637, 90, 640, 32, 132, 150): 5,
}
_DROPS = "Its time shows which draws of the key's sampler were dropped, and nothing of those kept."
_FUNCTIONS = {
    "keypair": f"A new key pair. The secret key is the 32 bytes that it draws. {_DROPS}",
    "enc": (
        "A new shared secret and its ciphertext. Any bytes are a public key. On an error, ct and "
        "ss are all zero."
    ),
    "dec": (
        "The shared secret of a ciphertext: expand_key, and then dec_expanded. A ciphertext that "
        "enc did not make is no error: it gives a secret that nobody else can compute (implicit "
        "rejection). On an error, ss is all 0xFF."
    ),
    "expand_key": (
        "Does the part of dec that depends on the key alone, into P_EXPANDED_KEY_BYTES bytes. "
        f"They are as secret as the key, and no format to store. {_DROPS}"
    ),
    "dec_expanded": "Does the rest of dec. Threads may share one expanded key.",
}
_DRIVER_STACK = 1024  # pointers and counters; everything else is allocated


class Hqc(Family[HqcParams]):
    spec_keys, read = KEYS, staticmethod(read_params)
    interface = "kem"
    templates = "hqc"

    @property
    def _version(self) -> str:
        return f"HQC {self.params.version} of {VERSIONS[self.params.version]}"

    def title(self) -> str:
        return f"the KEM {self._version}, for (n, n1, n2, k, w, wr) = {self.params.numbers}"

    def security(self) -> str:
        if self.params.numbers in _CATEGORIES:
            return (
                f"no break known: {self._version}; NIST chose HQC in 2025, but FIPS 207 is not out "
                "and its bytes may differ (as of 2026-12)"
            )
        return (
            f"research only: {self._version}, but with parameters that its team has not proposed "
            "and whose security is not estimated here (as of 2026-12)"
        )

    def derivation(self) -> Sequence[str]:
        p, category = self.params, _CATEGORIES.get(self.params.numbers)
        code = f"The code corrects {p.t} of {p.n1} bytes, each in {p.copies} x 128 bits."
        if category:
            return code, f"The HQC team claims NIST's category {category} for this set."
        return code, (
            f"About one ciphertext in 2^{int(failure_bits(*p.numbers))} fails to decrypt, or "
            "fewer. Security also needs a prime n modulo which 2 is primitive; that is not checked."
        )

    def sizes(self) -> dict[str, int]:
        p = self.params
        return {
            "public_key": SEED_BYTES + p.vector_bytes,
            "secret_key": SEED_BYTES,
            "ciphertext": p.ciphertext_bytes,
            "shared_secret": HASH_BYTES,
            "expanded_key": 3 * p.vector_bytes + HASH_BYTES + p.k,
        }

    def rejection_answer(self) -> bytes:
        """Returns, for the self-test, the shared secret if ct and the expanded key are all zero."""
        zeros = bytes(HASH_BYTES + self.params.k + self.params.ciphertext_bytes)
        return hashlib.sha3_256(zeros + b"\x03").digest()

    def gains_from(self) -> Collection[Capability]:
        return Capability.CARRYLESS_PRODUCTS, Capability.BIT_MATRICES

    def functions(self) -> Sequence[Function]:
        return [scheme_function(name, doc) for name, doc in _FUNCTIONS.items()]

    def variant(self, target: Target, chooser: Chooser) -> Variant:
        p, word = self.params, target.widest
        product, code = choose_cyclic_product(p.n, target, chooser), ConcatenatedCode(p, target)
        return Variant(
            [
                choose_keccak(target, chooser),
                choose_keccak_pair(target, chooser),
                sampling.exact_kernel(word, p.n, p.w),
                sampling.quick_kernel(word, p.n, p.wr),
                *(bits_kernel(target, p.n, weight) for weight in dict.fromkeys((p.w, p.wr))),
                product.prepare_kernel(),
                product.product_kernel(),
                code.encode_kernel(),
                code.decode_kernel(chooser),
                verdict_kernel(word, p.vector_bytes + p.codeword_bytes),
            ],
            drivers=[f"hqc/{name}.c.j2" for name in _FUNCTIONS],
            context={
                "product": product,
                "key_positions": sampling.positions_bytes(word, p.w),
                "noise_positions": sampling.positions_bytes(word, p.wr),
            },
            driver_stack=_DRIVER_STACK,
            runtime=["sponge", "sponge_pair", "random", "work"],
            notes=[product.report()],
        )
