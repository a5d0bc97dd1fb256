"""HQC against lib-q-hqc, with AVX2 alone and with AVX-512.

The peer's secret key is an expanded one, so its decapsulation meets `dec_expanded`.
"""

from ..case import Case
from ..peers import hqc

GOALS: dict[str, dict[str, float]] = {
    "avx2": {"keypair": 1.7, "enc": 2, "dec_expanded": 2.2},
    "avx512": {"keypair": 2.7, "enc": 3.5, "dec_expanded": 4},
}

CASES = [
    Case(name, goals, "hqc.c", {"WIDTH": f'"/{limit}"'}, lambda: [hqc.peer()], limit=limit)
    for name in ("hqc1", "hqc3", "hqc5")
    for limit, goals in GOALS.items()
]
