"""The `linear-map` family: a binary matrix, read from a text file beside the spec."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..files import read_text
from ..messages import show
from ..model import Params, TuningKeys
from ..table import Table

KEYS = ("matrix",)

TUNING = {
    "search": ("paar", "thorough"),
}

MAX_SIDE = 1024
MAX_MATRIX_BYTES = 32 * 1024 * 1024
MATRIX_FILE = "matrix.txt"

_DROP_SEPARATORS = str.maketrans("", "", " \t\f,;|[]\"'")
_NOT_A_BIT = re.compile("[^01]")
# A line up to its comment. A spreadsheet's #N/A or #REF! is a bad entry, not a comment.
_FILLED_LINE = re.compile(r"^(?:[^\n#]+|#(?=N/A|[A-Z/0]{3,8}[!?]))++", re.MULTILINE)
# Spreadsheets and numpy.savetxt write 1.0 or 1.000e+00.
_WHOLE_FLOAT = re.compile(r"(?<![\w.])([01])(?:\.0*(?:[eE][+-]?0+)?|[eE][+-]?0+)(?![\w.])")
_EMPTY_CELL = re.compile(r"[01][ \t\"']*[,;][ \t\"']*[,;][ \t\"',;]*[01]")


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


def read(table: Table) -> LinearMapParams:
    written = table.text("matrix", MATRIX_FILE)
    path = table.path.parent / written.replace("\\", "/")
    try:
        return _parse_matrix(path, read_text(path, MAX_MATRIX_BYTES))
    except InputError as error:
        raise table.error("matrix", str(error)) from None


def _parse_matrix(path: Path, text: str) -> LinearMapParams:
    """One row a line. Separators, blank lines and comments after `#` do not count."""
    rows: list[str] = []
    for line in _FILLED_LINE.finditer(text):
        bits = _WHOLE_FLOAT.sub(r"\1", line[0]).translate(_DROP_SEPARATORS)
        if not bits:
            continue
        if problem := _row_problem(line[0], bits, rows):
            number = text.count("\n", 0, line.start()) + 1
            raise InputError(f"{path}, line {number}: {problem}")
        rows.append(bits)
    if not rows:
        raise InputError(f"{path}: no rows. Write one line of 0s and 1s for each output.")
    return LinearMapParams(tuple(int(row[::-1], 2) for row in rows), len(rows[0]))


def _row_problem(line: str, bits: str, above: list[str]) -> str | None:
    if stray := _NOT_A_BIT.search(bits):
        return (
            f"found {show(stray[0])} in {show(line.strip())}. "
            "Write only 0s and 1s, and start any title or size line with #."
        )
    if len(bits) > MAX_SIDE:
        return f"{len(bits)} columns are past the limit of {MAX_SIDE}. Split the matrix."
    if len(above) == MAX_SIDE:
        return f"more rows than the limit of {MAX_SIDE}. Split the matrix."
    if _EMPTY_CELL.search(line):
        return "an entry is empty. Write 0 or 1 there."
    if above and len(bits) != len(above[0]):
        return (
            f"this row has {len(bits)} columns, but the first has {len(above[0])}. "
            "Give every row the same length."
        )
    return None
