"""Calls a compiled GeMSS or Gui set with bytes."""

import ctypes

_RNG = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)

ENCODING, RANDOM, SIGNATURE, ATTEMPTS = -1, -3, -4, -5


def spec_text(n, degree, minus, vinegar, iterations, bits=80, more="", family="gemss"):
    return (
        f'family = "{family}"\nn = {n}\ndegree = {degree}\nminus = {minus}\nvinegar = {vinegar}\n'
        f"iterations = {iterations}\nsecurity_bits = {bits}\n{more}\n"
    )


def _callback(draw):
    """`draw` gives None to fail."""

    def fill(_, out, length):
        data = draw(length)
        ctypes.memmove(out, data or b"", len(data or b""))
        return data is None

    return _RNG(fill)


class Scheme:
    def __init__(self, built):
        self.built, self.parameters = built, built.manifest["parameters"]

    def _buffer(self, what):
        size = self.built.sizes[what]
        return ctypes.create_string_buffer(b"\xa5" * size, size)

    def keypair(self, draw):
        pk, sk = self._buffer("public_key"), self._buffer("secret_key")
        assert self.built.keypair(pk, sk, _callback(draw), None) == 0
        return pk.raw, sk.raw

    def expand(self, sk):
        expanded = self._buffer("expanded_key")
        assert self.built.expand_key(expanded, sk) == 0
        return expanded.raw

    def sign(self, message, key, draw, expect=0):
        """`key` is a secret key or an expanded one."""
        short = len(key) == self.built.sizes["secret_key"]
        function, sig = (
            self.built.sign if short else self.built.sign_expanded,
            self._buffer("signature"),
        )
        length = ctypes.c_size_t(len(message))
        assert function(sig, message, length, key, _callback(draw), None) == expect
        return sig.raw

    def verify(self, sig, message, pk):
        return self.built.verify(sig, message, ctypes.c_size_t(len(message)), pk)
