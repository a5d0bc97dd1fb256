"""One module or folder a family: which kernels a set needs, and its drivers."""

from ..plan import Family
from ..progress import Progress
from ..spec import Spec
from .linear_map import LinearMap

FAMILIES: dict[str, type[Family]] = {
    "linear-map": LinearMap,
}


def family_of(spec: Spec, progress: Progress | None = None) -> Family:
    return FAMILIES[spec.family](spec, progress or Progress())
