"""The registry of families. Each has a folder with its parameters, kernels and templates."""

from dataclasses import replace
from typing import Any

from ..family import Family
from ..progress import Progress
from ..spec import Spec
from ..targets import TARGETS, worthwhile
from .big_field.family import CStar, ThreeCycle
from .cfs.family import Cfs
from .field.family import FieldFamily
from .hfe.family import Gemss, Gui
from .linear_map.family import LinearMap
from .mceliece.family import McEliece
from .multi_hfe.family import MultiHfe
from .rainbow.family import Rainbow

FAMILIES: dict[str, type[Family[Any]]] = {
    "3ic": ThreeCycle,
    "cfs": Cfs,
    "cstar": CStar,
    "field": FieldFamily,
    "gemss": Gemss,
    "gui": Gui,
    "linear-map": LinearMap,
    "mceliece": McEliece,
    "multi-hfe": MultiHfe,
    "rainbow": Rainbow,
}


def family_of(spec: Spec, progress: Progress | None = None) -> Family[Any]:
    """Gives the set's family. Its `spec` names the targets, so that all its parts agree on them."""
    kind, progress = FAMILIES[spec.family], progress or Progress()
    if not spec.output.targets:
        targets = worthwhile(TARGETS.values(), kind(spec, progress).gains_from())
        spec = replace(spec, output=replace(spec.output, targets=tuple(t.name for t in targets)))
    return kind(spec, progress)
