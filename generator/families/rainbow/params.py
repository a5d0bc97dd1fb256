"""The `rainbow` family has layers of oil and vinegar over a small field, dense or sparse (TTS)."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from typing import Any

from ...spec.messages import show
from ...spec.model import Params
from ...spec.table import SpecTable
from ..multivariate.params import MAX_VARIABLES, MIN_SIGNATURES, read_q

KEYS = ("q", "layers", "sparse")

MAX_LAYERS = 16
MAX_MEAN_ATTEMPTS = 256


@dataclass(frozen=True)
class RainbowParams(Params):
    q: int
    layers: tuple[int, ...]  # the vinegar count, then each layer's oil count
    sparse: bool

    @property
    def vinegar(self) -> int:
        return self.layers[0]

    @property
    def oils(self) -> tuple[int, ...]:
        return self.layers[1:]

    @property
    def known(self) -> list[int]:
        """Returns, for each layer, the number of variables before its oils."""
        return list(itertools.accumulate(self.layers[:-1]))

    @property
    def mean_attempts(self) -> float:
        """Returns one over the chance that no layer is singular, if their matrices are uniform."""
        return 1 / math.prod(1 - 1 / self.q**i for o in self.oils for i in range(1, o + 1))

    def keys(self) -> dict[str, Any]:
        return {"q": self.q, "layers": list(self.layers), "sparse": self.sparse}


def read_params(table: SpecTable) -> RainbowParams:
    params = RainbowParams(read_q(table), _read_layers(table), table.flag("sparse"))
    for known, oil in zip(params.known, params.oils, strict=True):
        if params.sparse and oil > known:
            raise table.error(
                "layers",
                f"a sparse layer has {oil} oils, but only {known} variables come before it. "
                f"Give it at most {known}, or remove sparse.",
            )
    if params.mean_attempts > MAX_MEAN_ATTEMPTS:
        raise table.error(
            "layers",
            f"a signature would take {params.mean_attempts:.0f} attempts on average, and the "
            f"limit is {MAX_MEAN_ATTEMPTS}. Give fewer layers, or raise q.",
        )
    least = next(v for v in range(1, 99) if params.q**v >= MIN_SIGNATURES * params.mean_attempts)
    if params.vinegar < least:
        raise table.error(
            "layers",
            f"with a vinegar count of {params.vinegar}, some hashes would have no signature. "
            f"Start with at least {least}, or raise q.",
        )
    return params


def _read_layers(table: SpecTable) -> tuple[int, ...]:
    value = table.value("layers", "[24, 20, 20]")
    wanted = (
        f"Give the vinegar count and then 1 to {MAX_LAYERS} oil counts, each at least 1, as in "
        "layers = [24, 20, 20]."
    )
    if not isinstance(value, list):
        raise table.error("layers", f"{show(value)} is not a list. {wanted}")
    if not 2 <= len(value) <= MAX_LAYERS + 1:
        raise table.error("layers", f"a list of length {len(value)} is out of range. {wanted}")
    for count in value:
        if isinstance(count, bool) or not isinstance(count, int) or count < 1:
            raise table.error("layers", f"{show(count)} is not a count. {wanted}")
    if sum(value) > MAX_VARIABLES:
        raise table.error(
            "layers",
            f"they add up to {show(sum(value))} variables, and the limit is {MAX_VARIABLES}. "
            "Lower the counts.",
        )
    return tuple(value)
