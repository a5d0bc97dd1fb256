"""The registry of families. A new family is one module with `KEYS` and `read`, and a line here."""

from __future__ import annotations

from typing import Protocol

from ..model import Params
from ..table import Table
from . import big_field, cfs, field, gemss, linear_map, mceliece, multi_hfe, rainbow


class Family(Protocol):
    """What a family's module provides."""

    @property
    def KEYS(self) -> tuple[str, ...]:
        """Its top-level keys and tables."""

    def read(self, table: Table) -> Params:
        """Check those keys and fill in the defaults."""


FAMILIES: dict[str, Family] = {
    "3ic": big_field.ThreeCycle(),
    "cfs": cfs,
    "cstar": big_field.CStar(),
    "field": field,
    "gemss": gemss.GEMSS,
    "gui": gemss.GUI,
    "linear-map": linear_map,
    "mceliece": mceliece,
    "multi-hfe": multi_hfe,
    "rainbow": rainbow,
}
