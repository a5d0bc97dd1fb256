"""A `linear-map` spec names a binary matrix, which is read from a text file beside it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...errors import InputError
from ...spec.model import Params, TuningKeys
from ...spec.table import SpecTable
from .matrix_file import read_matrix

KEYS = ("matrix",)

TUNING = {
    "search": ("paar", "thorough"),
    "long_blocks": ("network", "matrices"),
}

MATRIX_FILE = "matrix.txt"


@dataclass(frozen=True)
class LinearMapParams(Params):
    rows: tuple[int, ...]
    """Bit j of rows[i] says whether output i takes input j."""
    columns: int

    def keys(self) -> dict[str, Any]:
        return {"matrix": MATRIX_FILE}

    def manifest_keys(self) -> dict[str, Any]:
        return self.keys() | {"rows": len(self.rows), "columns": self.columns}

    def attachments(self) -> dict[str, bytes]:
        lines = [f"{row:0{self.columns}b}"[::-1] + "\n" for row in self.rows]
        return {MATRIX_FILE: "".join(lines).encode()}

    def tuning_keys(self) -> TuningKeys:
        return TUNING


def read_params(table: SpecTable) -> LinearMapParams:
    written = table.text("matrix", MATRIX_FILE)
    path = table.path.parent / written.replace("\\", "/")
    try:
        rows = read_matrix(path)
    except InputError as error:
        raise table.error("matrix", str(error)) from None
    return LinearMapParams(tuple(int(row[::-1], 2) for row in rows), len(rows[0]))
