"""One module or folder a family: which kernels a set needs, and its drivers."""

from dataclasses import replace

from ..plan import Family
from ..progress import Progress
from ..spec import Spec
from ..targets import NEON
from .big_field import CStar, ThreeCycle
from .cfs import Cfs
from .field import FieldFamily
from .hfe import Hfe
from .linear_map import LinearMap
from .mceliece import McEliece
from .multi_hfe import MultiHfe
from .rainbow import Rainbow

FAMILIES: dict[str, type[Family]] = {
    "3ic": ThreeCycle,
    "cfs": Cfs,
    "cstar": CStar,
    "field": FieldFamily,
    "gemss": Hfe,
    "gui": Hfe,
    "linear-map": LinearMap,
    "mceliece": McEliece,
    "multi-hfe": MultiHfe,
    "rainbow": Rainbow,
}


def family_of(spec: Spec, progress: Progress | None = None) -> Family:
    """Gives the set's family. Its `spec` names the targets, so that all its parts agree on them."""
    kind, progress = FAMILIES[spec.family], progress or Progress()
    targets = spec.output.targets or _default_targets(kind(spec, progress))
    return kind(replace(spec, output=replace(spec.output, targets=targets)), progress)


def _default_targets(family: Family) -> tuple[str, ...]:
    """Where vectors pay on x86-64, NEON's are taken to pay too."""
    paying = tuple(family.paying_targets())
    return (*paying, NEON.name) if len(paying) > 1 else paying
