"""One module or folder a family: which kernels a set needs, and its drivers."""

from ..plan import Family
from ..progress import Progress
from ..spec import Spec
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
    return FAMILIES[spec.family](spec, progress or Progress())
