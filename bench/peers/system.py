"""OpenSSL and GMP as the system has them: both pick their assembly for the CPU at run time."""

import ctypes
import ctypes.util

from ..shell import BenchError
from .cache import Peer


def _load(name: str, package: str) -> ctypes.CDLL:
    path = ctypes.util.find_library(name)
    if path is None:
        raise BenchError(f"lib{name} is missing; install {package}")
    return ctypes.CDLL(path)


def openssl() -> Peer:
    version = _load("crypto", "libssl-dev").OpenSSL_version
    version.restype = ctypes.c_char_p
    return Peer("OpenSSL", version(0).decode().split()[1], ("-lcrypto",))


def gmp() -> Peer:
    version = ctypes.c_char_p.in_dll(_load("gmp", "libgmp-dev"), "__gmp_version").value
    return Peer("GMP", (version or b"").decode(), ("-lgmp",))
