"""Is GF(31) faster than GF(16) and GF(256)? And linear algebra over it, against FLINT.

In the first suite the peers are our own sets over the binary fields, and each target is timed. A
ratio above 1 means that GF(31) wins.
"""

from functools import cache

from .. import library
from ..case import NO_GOAL, Case
from ..peers import flint
from ..peers.cache import Peer

_SIGNATURE = ("keypair", "sign", "verify")
_build = cache(library.generate)


def against(name: str, rivals: dict[str, str]) -> Case:
    """`rivals` has the label and the name of each binary set."""
    listed = " ".join(f'RIVAL("{label}", {rival})' for label, rival in rivals.items())
    return Case(
        name=name,
        goals=dict.fromkeys(_SIGNATURE, NO_GOAL),
        source="multivariate.c",
        defines={"RIVALS": listed},
        peers=lambda: [
            Peer(label, "by fieldsmith", (str(_build(rival).archive),))
            for label, rival in rivals.items()
        ],
    )


SCHEMES = [
    against(
        f"{scheme}31_{layers}",
        {"GF(16)": f"{scheme}16_24_20_20", "GF(256)": f"{scheme}256_18_12_12"},
    )
    for scheme in ("rainbow", "tts")
    for layers in ("24_20_20", "16_16_8_16")
]
SCHEMES.append(against("ic3p31_18", {"GF(16)": "ic3p16_32", "pFLASH": "pflash16_74_22"}))

MATRICES = [
    Case(
        name="gf31_20_by_20",
        goals={"solve": 5, "matrix_vector": NO_GOAL},
        source="matrices.c",
        defines={"PRIME": "31", "ORDER": "20"},
        peers=lambda: [flint.peer()],
    )
]
