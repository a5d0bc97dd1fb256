"""KEMs, signatures and linear maps take and return bytes. Randomness is the system's."""

from collections.abc import Sequence
from ctypes import c_size_t, create_string_buffer

from .library import Bound


class _Scheme(Bound):
    def keypair(self) -> tuple[bytes, bytes]:
        """Returns the public key and the secret key."""
        pk, sk = self._library.room("public_key"), self._library.room("secret_key")
        self._library.call("keypair", pk, sk, None, None)
        return pk.raw, sk.raw

    @property
    def seed_bytes(self) -> int:
        return self._library.macros["SEED_BYTES"]

    def keypair_from_seed(self, seed: bytes) -> tuple[bytes, bytes]:
        """Returns the pair that `seed_bytes` random bytes determine."""
        given = memoryview(seed).tobytes()
        if len(given) != self.seed_bytes:
            raise ValueError(f"seed must be {self.seed_bytes} bytes, not {len(given)}")
        pk, sk = self._library.room("public_key"), self._library.room("secret_key")
        self._library.call("keypair_from_seed", pk, sk, given)
        return pk.raw, sk.raw

    def expand_key(self, sk: bytes) -> bytes:
        """Returns a key for repeated use. It is as secret as `sk`, and no format to store."""
        library = self._library
        library.function("expand_key")  # a set without it has no size for the result either
        expanded = library.room("expanded_key")
        library.call("expand_key", expanded, library.sized("secret_key", sk))
        return expanded.raw


class Kem(_Scheme):
    def enc(self, pk: bytes) -> tuple[bytes, bytes]:
        """Returns a ciphertext and its shared secret."""
        library = self._library
        ct, ss = library.room("ciphertext"), library.room("shared_secret")
        library.call("enc", ct, ss, library.sized("public_key", pk), None, None)
        return ct.raw, ss.raw

    def dec(self, ct: bytes, sk: bytes) -> bytes:
        library, ss = self._library, self._library.room("shared_secret")
        library.call("dec", ss, library.sized("ciphertext", ct), library.sized("secret_key", sk))
        return ss.raw

    def dec_expanded(self, ct: bytes, expanded: bytes) -> bytes:
        library, ss = self._library, self._library.room("shared_secret")
        function, key = library.function("dec_expanded"), library.sized("expanded_key", expanded)
        library.check("dec_expanded", function(ss, library.sized("ciphertext", ct), key))
        return ss.raw

    def dec_many(self, cts: Sequence[bytes], sk: bytes) -> list[bytes]:
        library, size = self._library, self.sizes["shared_secret"]
        joined = b"".join(library.sized("ciphertext", ct) for ct in cts)
        ss = library.room("shared_secret", len(cts))
        library.call("dec_many", ss, joined, c_size_t(len(cts)), library.sized("secret_key", sk))
        secrets = ss.raw
        return [secrets[at : at + size] for at in range(0, len(secrets), size)]


class Signature(_Scheme):
    def sign(self, message: bytes, sk: bytes) -> bytes:
        library, text = self._library, memoryview(message).tobytes()
        signature, key = library.room("signature"), library.sized("secret_key", sk)
        library.call("sign", signature, text, c_size_t(len(text)), key, None, None)
        return signature.raw

    def sign_expanded(self, message: bytes, expanded: bytes) -> bytes:
        library, text = self._library, memoryview(message).tobytes()
        library.function("sign_expanded")  # a set without it has no size for the key either
        signature, key = library.room("signature"), library.sized("expanded_key", expanded)
        library.call("sign_expanded", signature, text, c_size_t(len(text)), key, None, None)
        return signature.raw

    def verify(self, signature: bytes, message: bytes, pk: bytes) -> bool:
        library, text = self._library, memoryview(message).tobytes()
        key, given = library.sized("public_key", pk), memoryview(signature).tobytes()
        if len(given) != self.sizes["signature"]:
            return False
        status: int = library.function("verify")(given, text, c_size_t(len(text)), key)
        if status == library.macros["ERROR_MEMORY"]:
            library.check("verify", status)
        return status == 0


class LinearMap(Bound):
    def apply(self, blocks: Sequence[bytes]) -> list[bytes]:
        """Takes one block for each column, all of one length, and returns one for each row."""
        rows, columns = (self._library.macros[name] for name in ("ROWS", "COLUMNS"))
        given = [memoryview(block).tobytes() for block in blocks]
        if len(given) != columns or len(set(map(len, given))) != 1:
            raise ValueError(f"apply takes {columns} blocks of one length")
        size = len(given[0])
        out = create_string_buffer(rows * size)
        self._library.function("apply")(out, b"".join(given), c_size_t(size))
        result = out.raw
        return [result[row * size : (row + 1) * size] for row in range(rows)]
