"""FLINT 3: the shared library inside the python-flint wheel.

The wheel has no headers, so a harness declares the few functions that it calls.
"""

import ctypes
from importlib.metadata import files

from ..shell import BenchError
from .cache import Peer


def peer() -> Peer:
    found = [file for file in files("python-flint") or () if file.name.startswith("libflint")]
    if not found:
        raise BenchError("this python-flint holds no FLINT library; install it from its wheel")
    library = found[0].locate()
    version = (ctypes.c_char * 16).in_dll(ctypes.CDLL(str(library)), "flint_version").value
    folder = str(library).rpartition("/")[0]
    flags = (str(library), f"-Wl,-rpath,{folder}", f"-Wl,-rpath-link,{folder}")
    return Peer("FLINT", version.decode(), flags)
