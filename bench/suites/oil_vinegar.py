"""UOV and MAYO against liboqs, with AVX2 alone and with AVX-512."""

from collections.abc import Callable

from ..case import Case
from ..peers import liboqs
from ..peers.cache import Peer

UOV_GOALS: dict[str, dict[str, float]] = {
    "avx2": {"keypair": 1.4, "sign": 1.4, "verify": 1.25},
    "avx512": {"keypair": 4, "sign": 2.5, "verify": 3.5},
}
MAYO_GOALS: dict[str, dict[str, float]] = {
    "avx2": {"keypair": 1.1, "sign": 1.5, "verify": 1.15},
    "avx512": {"keypair": 2.7, "sign": 3.5, "verify": 3},
}


def _cases(
    name: str, goals: dict[str, dict[str, float]], prefix: str, peer: Callable[[], Peer]
) -> list[Case]:
    return [
        Case(
            name,
            own,
            "oil_vinegar.c",
            {"WIDTH": f'"/{limit}"', "PEER": prefix},
            lambda: [peer()],
            limit=limit,
        )
        for limit, own in goals.items()
    ]


UOV = [
    *_cases("uov_ip_pkc", UOV_GOALS, "pqov_uov_Ip_pkc_avx2", lambda: liboqs.uov("Ip")),
    *_cases("uov_v_pkc", UOV_GOALS, "pqov_uov_V_pkc_avx2", lambda: liboqs.uov("V")),
]
MAYO = [
    *_cases("mayo1", MAYO_GOALS, "pqmayo_MAYO_1_avx2_crypto_sign", lambda: liboqs.mayo("1")),
    *_cases("mayo5", MAYO_GOALS, "pqmayo_MAYO_5_avx2_crypto_sign", lambda: liboqs.mayo("5")),
]
