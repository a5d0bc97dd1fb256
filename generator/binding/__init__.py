"""Loads compiled sets as Python objects. Python's handling of the bytes is not constant-time."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from threading import RLock

from ..catalogue import load
from ..spec import Spec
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
        return _bound(cached_build(_with_conversions(load(spec))))


def _with_conversions(spec: Spec) -> Spec:
    """Keeps the functions by which elements get in and out, whatever `only` and `omit` say."""
    if spec.family != "field":
        return spec
    conversions = {"from_bytes", "to_bytes", "from_bytes_many", "to_bytes_many"}
    only = sorted({*spec.output.only, *conversions}) if spec.output.only else []
    omit = sorted(set(spec.output.omit) - conversions)
    return replace(spec, output=replace(spec.output, only=tuple(only), omit=tuple(omit)))


@cache
def _bound(folder: Path) -> Field | Kem | LinearMap | Signature:
    """Keeps one object for each set, so that elements from two loads of it mix."""
    library = LoadedLibrary(folder)
    return _INTERFACES[library.manifest["interface"]](library)
