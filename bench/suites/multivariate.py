"""Is GF(31) faster than GF(16) and GF(256)? And linear algebra over it, against FLINT.

In the first suite the peers are our own sets over the binary fields, and each target is timed. A
ratio above 1 means that GF(31) wins.
"""

from collections.abc import Iterable, Mapping

from .. import own_programs
from ..case import NO_GOAL, Case
from ..library import NATIVE, UNCHANGED, Changes, generate
from ..older_targets import dispatch
from ..peers import flint
from ..peers.cache import Peer

LIMITS = "sse2", "ssse3", "avx2", "gfni", ""


def _rival(label: str, name: str, changes: Changes, limit: str) -> Peer:
    rival = generate(name, changes)
    limited = [dispatch(rival, limit, rival.archive.with_name(f"{limit}.o"))] if limit else []
    return Peer(label, "by fieldsmith", tuple(map(str, [*limited, rival.archive])))


def against(
    name: str,
    operations: Iterable[str],
    rivals: Mapping[str, tuple[str, Changes]],
    limit: str = "",
    changes: Changes = UNCHANGED,
) -> Case:
    """`rivals` has the set and the build behind each label. A limit holds for all sides."""
    prefixes = {label: build.prefix or rival for label, (rival, build) in rivals.items()}
    listed = " ".join(f'RIVAL("{label}", {prefix})' for label, prefix in prefixes.items())
    return Case(
        name=name,
        goals=dict.fromkeys(operations, NO_GOAL),
        source="multivariate.c",
        defines={"RIVALS": listed, "WAY": f'"/{limit}"' if limit else '""'},
        peers=lambda: [_rival(label, *build, limit) for label, build in rivals.items()],
        limit=limit,
        changes=changes,
    )


def on_each_target(name: str, binary: Mapping[str, str]) -> list[Case]:
    rivals = {label: (rival, UNCHANGED) for label, rival in binary.items()}
    return [against(name, ("keypair", "sign", "verify"), rivals, limit) for limit in LIMITS]


SCHEMES = [
    case
    for scheme in ("rainbow", "tts")
    for layers in ("24_20_20", "16_16_8_16")
    for case in on_each_target(
        f"{scheme}31_{layers}",
        {"GF(16)": f"{scheme}16_24_20_20", "GF(256)": f"{scheme}256_18_12_12"},
    )
]
SCHEMES += on_each_target("ic3p31_18", {"GF(16)": "ic3p16_32", "pFLASH": "pflash16_74_22"})

MULTI_HFE = [
    own_programs.case(
        f"multihfe31_{shape}", ("keypair", "enc", "dec"), Changes(NATIVE), {"sse2": Changes("sse2")}
    )
    for shape in ("15_3", "18_3", "10_4")
]

MATRICES = [
    Case(
        name="gf31_20_by_20",
        goals={"solve": 5, "matrix_vector": NO_GOAL},
        source="matrices.c",
        defines={"PRIME": "31", "ORDER": "20"},
        peers=lambda: [flint.peer()],
    )
]
