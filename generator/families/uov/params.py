"""A `uov` spec gives the field, the numbers of variables and equations, and the format of keys."""

from dataclasses import dataclass
from typing import Any

from ...algebra.digit_format import BINARY_ORDERS
from ...algorithms.m_vectors.solving import MOST_COLUMNS
from ...spec.model import Params, TuningKeys
from ...spec.table import SpecTable
from ..oil_vinegar.family import TUNING
from ..oil_vinegar.shape import MOST_VARIABLES

KEYS = "version", "q", "n", "m", "keys"
VERSIONS = {"3": "September 2026"}  # rounds; the first is the default, for good
KEY_FORMATS = "classic", "pkc", "pkc_skc"


@dataclass(frozen=True)
class UovParams(Params):
    version: str
    q: int
    n: int
    m: int
    key_format: str

    def keys(self) -> dict[str, Any]:
        values = self.version, self.q, self.n, self.m, self.key_format
        return dict(zip(KEYS, values, strict=True))

    def tuning_keys(self) -> TuningKeys:
        return TUNING


def read_params(table: SpecTable) -> UovParams:
    version = table.version(list(VERSIONS))
    q = table.value("q", "256")
    if not isinstance(q, int) or q not in BINARY_ORDERS:
        raise table.error("q", "UOV is over GF(16) or GF(256). Give 16 or 256, without quotes.")
    step = 2 if q == 16 else 1
    m = table.integer("m", step, MOST_COLUMNS // step * step, "the equations and oil variables")
    n = table.integer("n", m + step, MOST_VARIABLES, "all variables, of which n - m are vinegar")
    for key, value in (("m", m), ("n", n)):
        if value % step:
            raise table.error(
                key,
                f"must be even for q = 16, to fill whole bytes. Give {value - 1} or {value + 1}.",
            )
    key_format = table.word("keys", KEY_FORMATS) if "keys" in table else KEY_FORMATS[0]
    return UovParams(version, q, n, m, key_format)
