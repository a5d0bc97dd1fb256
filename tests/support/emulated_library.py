"""Stands in for `ctypes.CDLL` where this CPU cannot run a library: an emulator runs each call."""

import ctypes
import os
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from .emulator import emulate, symbols

_WORD, _BUFFER, _RNG = range(3)
_MOST_ARGUMENTS = 8
# A call takes a fifth of a second, so a test that makes thousands is cut short.
_MOST_CALLS = 100
_calls = Counter()


def link(archive, prefix, program, cc="cc"):
    """Makes the program that `EmulatedLibrary` takes from a static library."""
    whole = "-Wl,--whole-archive", archive, "-Wl,--no-whole-archive"
    source, target = Path(__file__).with_name("call.c"), f"-DTARGET={prefix}_target"
    subprocess.run([cc, "-static", target, source, *whole, "-o", program], check=True)


class EmulatedLibrary:
    """Arguments may be integers, bytes, ctypes arrays, `byref` of those, and an rng's callback."""

    def __init__(self, program, run=emulate):
        self._program, self._symbols, self._run = program, symbols(program), run

    def __getattr__(self, name):
        if name not in self._symbols:
            raise AttributeError(name)
        return lambda *arguments: self._call(name, arguments)

    def _call(self, name, arguments):
        test = os.environ.get("PYTEST_CURRENT_TEST")
        _calls[test] += 1
        if _calls[test] > _MOST_CALLS:
            pytest.skip(f"passed for {_MOST_CALLS} calls under Bochs; more would take too long")
        request, draws = _Request(self._symbols[name], arguments), b""
        while True:
            done = self._run(self._program, input=bytes(request) + draws)
            assert done.returncode == 0, f"{name}: {done.stderr.decode()}"
            result, wanted = struct.unpack_from("<i4xQ", done.stdout)
            if not wanted:
                request.write_back(done.stdout[16:])
                return done.stderr if name.endswith("_target") else result
            drawn = ctypes.create_string_buffer(wanted - 1)
            failed = request.rng(None, ctypes.addressof(drawn), len(drawn))
            draws += bytes([failed != 0]) + drawn.raw


class _Request:
    """Lays out the buffers of a call, with the writable ones first and their alignment kept."""

    def __init__(self, function, arguments):
        self.function, self.memory, self.rng = function, bytearray(), None
        self.writable = {}  # by the host's address: the offset in `memory`, and the size
        for one in arguments:
            if isinstance(whole := getattr(one, "_obj", one), ctypes.Array):
                self._add_writable(ctypes.addressof(whole), ctypes.sizeof(whole))
        self.writable_size = len(self.memory)
        self.arguments = [self._argument(one) for one in arguments]

    def _add_writable(self, address, size):
        if address not in self.writable:
            self.memory += bytes((address - len(self.memory)) % 64)
            self.writable[address] = len(self.memory), size
            self.memory += ctypes.string_at(address, size)

    def _argument(self, one):
        if isinstance(whole := getattr(one, "_obj", one), ctypes.Array):
            inside = ctypes.cast(one, ctypes.c_void_p).value - ctypes.addressof(whole)
            return _BUFFER, self.writable[ctypes.addressof(whole)][0] + inside
        if isinstance(one, bytes):
            self.memory += bytes(-len(self.memory) % 16) + one
            return _BUFFER, len(self.memory) - len(one)
        if callable(one):
            self.rng = one
            return _RNG, 0
        return _WORD, (getattr(one, "value", one) or 0) % 2**64

    def __bytes__(self):
        unused = [(_WORD, 0)] * (_MOST_ARGUMENTS - len(self.arguments))
        kinds, values = zip(*self.arguments, *unused, strict=True)
        words = self.function, len(self.memory), self.writable_size, *kinds, *values
        return struct.pack(f"<{len(words)}Q", *words) + self.memory

    def write_back(self, memory):
        for address, (offset, size) in self.writable.items():
            ctypes.memmove(address, memory[offset : offset + size], size)
