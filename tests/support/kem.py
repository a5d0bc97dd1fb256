"""A compiled scheme behind Python calls, and one build of it for all tests and workers."""

import ctypes
import hashlib

from .building import (
    Built,
    generate_into,
    keep_library,
    load_library,
    locked,
    self_test,
    shared_folder,
)

RNG = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)
_MARGIN = b"\xa5" * 33  # odd, so that no output is aligned


def as_rng(draw):
    """A P_rng from a function that gives bytes for a length, or None to fail."""

    def fill(_context, out, length):
        drawn = draw(length)
        if drawn is None:
            return 1
        ctypes.memmove(out, drawn, length)
        return 0

    return RNG(fill)


class _Scheme:
    """Each call gives the status and then the outputs. `draw` is None for the system's source."""

    def __init__(self, built):
        self.built, self.sizes = built, built.sizes

    @staticmethod
    def _call(function, sizes, *args):
        edge = len(_MARGIN)
        buffers = [ctypes.create_string_buffer(_MARGIN + b"\x5a" * n + _MARGIN) for n in sizes]
        status = function(*(ctypes.byref(buffer, edge) for buffer in buffers), *args)
        written = [buffer.raw[:-1] for buffer in buffers]
        assert all(each[:edge] == each[-edge:] == _MARGIN for each in written), "an overrun"
        return status, *(each[edge:-edge] for each in written)

    def keypair(self, draw):
        sizes = self.sizes["public_key"], self.sizes["secret_key"]
        return self._call(self.built.keypair, sizes, draw and as_rng(draw), None)

    def expand_key(self, sk):
        return self._call(self.built.expand_key, [self.sizes["expanded_key"]], sk)


class Signer(_Scheme):
    def sign(self, msg, key, draw, function="sign"):
        args = msg, ctypes.c_size_t(len(msg)), key, draw and as_rng(draw), None
        return self._call(getattr(self.built, function), [self.sizes["signature"]], *args)

    def verify(self, sig, msg, pk):
        return self.built.verify(sig, msg, ctypes.c_size_t(len(msg)), pk)


class Kem(_Scheme):
    def enc(self, pk, draw):
        sizes = self.sizes["ciphertext"], self.sizes["shared_secret"]
        return self._call(self.built.enc, sizes, pk, draw and as_rng(draw), None)

    def dec(self, ct, sk):
        return self._call(self.built.dec, [self.sizes["shared_secret"]], ct, sk)

    def dec_expanded(self, ct, expanded):
        return self._call(self.built.dec_expanded, [self.sizes["shared_secret"]], ct, expanded)

    def dec_many(self, cts, sk):
        size, count = self.sizes["shared_secret"], len(cts)
        args = b"".join(cts), ctypes.c_size_t(count), sk
        status, joined = self._call(self.built.dec_many, [size * count], *args)
        return status, [joined[at : at + size] for at in range(0, len(joined), size)]


def build_kem(tmp_path_factory, spec, target, asm, kind=Kem):
    """Generates `spec` once for each target, and compiles it once for each mode, in a test run."""
    base = shared_folder(tmp_path_factory)
    folder = base / f"kem-{hashlib.sha256(spec.encode()).hexdigest()[:12]}-{target}"
    library = folder / f"asm{int(asm)}.so"
    with locked(folder):
        if not (folder / "manifest.json").exists():
            generate_into(folder, spec, targets=[target])
        if not library.exists():
            self_test(folder, target, asm)
            keep_library(folder, target, library)
    return kind(Built(folder, load_library(library, target)))
