"""The registry of families. Each has a folder with its parameters, kernels and templates."""

from dataclasses import replace
from importlib import import_module
from typing import Any

from ..family import Family
from ..progress import Progress
from ..spec import Spec
from ..targets import TARGETS, worthwhile


def _family(folder: str, name: str) -> type[Family[Any]]:
    """Finds a class in the family.py of a folder."""
    found: type[Family[Any]] = getattr(import_module(f".{folder}.family", __name__), name)
    return found


FAMILIES = {
    "3ic": _family("big_field", "ThreeCycle"),
    "cfs": _family("cfs", "Cfs"),
    "cstar": _family("big_field", "CStar"),
    "field": _family("field", "FieldFamily"),
    "gemss": _family("hfe", "Gemss"),
    "gui": _family("hfe", "Gui"),
    "hqc": _family("hqc", "Hqc"),
    "linear-map": _family("linear_map", "LinearMapFamily"),
    "mayo": _family("mayo", "Mayo"),
    "mceliece": _family("mceliece", "McEliece"),
    "multi-hfe": _family("multi_hfe", "MultiHfe"),
    "rainbow": _family("rainbow", "Rainbow"),
    "uov": _family("uov", "Uov"),
}


def family_of(spec: Spec, progress: Progress | None = None) -> Family[Any]:
    """Gives the set's family. Its `spec` names the targets, so that all its parts agree on them."""
    kind, progress = FAMILIES[spec.family], progress or Progress()
    if not spec.output.targets:
        targets = worthwhile(TARGETS.values(), kind(spec, progress).gains_from())
        spec = replace(spec, output=replace(spec.output, targets=tuple(t.name for t in targets)))
    return kind(spec, progress)
