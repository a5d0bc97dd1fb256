"""The generator behind NIST's known-answer files: CTR_DRBG with AES-256 and no derivation."""

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes


class Drbg:
    """Call it with a length to draw. The bytes depend on how the draws are split."""

    def __init__(self, seed):
        self._key, self._counter = bytes(32), 0
        self._update(seed)

    def _stream(self, length):
        first = ((self._counter + 1) % 2**128).to_bytes(16, "big")
        self._counter += -(-length // 16)
        return Cipher(algorithms.AES(self._key), modes.CTR(first)).encryptor().update(bytes(length))

    def _update(self, data=bytes(48)):
        state = bytes(a ^ b for a, b in zip(self._stream(48), data, strict=True))
        self._key, self._counter = state[:32], int.from_bytes(state[32:], "big")

    def __call__(self, length):
        drawn = self._stream(length)
        self._update()
        return drawn


def nist_seed(count):
    """The seed of a record in a known-answer file."""
    master = Drbg(bytes(range(48)))
    return [master(48) for _ in range(count + 1)][-1]
