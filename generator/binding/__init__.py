"""Loads compiled sets as Python objects. Python's handling of the bytes is not constant-time."""

from functools import cache
from pathlib import Path
from threading import RLock

from ..catalogue import load
from .field import Field
from .library import LoadedLibrary, cached_build
from .schemes import Kem, LinearMap, Signature

__all__ = ["Field", "Kem", "LinearMap", "Signature", "bind"]

_INTERFACES: dict[str, type[Field | Kem | LinearMap | Signature]] = {
    "field": Field,
    "kem": Kem,
    "linear-map": LinearMap,
    "signature": Signature,
}

# Threads that ask for one set at once must get one object.
_LOADING = RLock()


def bind(spec: str) -> Field | Kem | LinearMap | Signature:
    with _LOADING:
        return _bound(cached_build(load(spec)))


@cache
def _bound(folder: Path) -> Field | Kem | LinearMap | Signature:
    """Keeps one object for each set, so that elements from two loads of it mix."""
    library = LoadedLibrary(folder)
    return _INTERFACES[library.manifest["interface"]](library)
