"""Classic McEliece against PQClean's AVX2 code, libmceliece and pq-mceliece.

An `f` set differs from its plain set in key generation alone, so only that is timed for it.
"""

from ..case import Case
from ..peers import libmceliece, pq_mceliece, pqclean

ENC_GOALS = {"348864": 1.15, "460896": 1, "6688128": 1, "6960119": 1, "8192128": 1}

# A plain key takes about 3.5 attempts, so its mean needs many seeds. An `f` key takes one.
PLAIN_KEYS = {"KEY_SEEDS": "12", "KEY_ROUNDS": "3"}
F_KEYS = {"KEY_SEEDS": "2", "KEY_ROUNDS": "7"}


def kem(variant: str, keys: dict[str, str], **goals: float) -> Case:
    name = f"mceliece{variant}"
    return Case(
        name=name,
        goals=goals,
        source="mceliece.c",
        defines={
            "PQCLEAN": f"PQCLEAN_{name.upper()}_AVX2",
            "LIBMCELIECE": f"mceliece_kem_{variant}",
            **keys,
        },
        peers=lambda: [pqclean.peer(name), libmceliece.peer(), pq_mceliece.peer(name)],
    )


CASES = [
    case
    for size, enc in ENC_GOALS.items()
    for case in (
        kem(size, PLAIN_KEYS, keypair=2, enc=enc, dec=1.5, dec_many=4),
        kem(f"{size}f", F_KEYS, keypair=2.5),
    )
]
