"""libmceliece, as Debian builds it. It picks its AVX2 code at run time."""

from pathlib import Path

from . import debian
from .cache import Peer, cached


def build(folder: Path) -> str:
    return debian.unpack_binary("libmceliece-dev", ["sid", "trixie"], folder)


def peer() -> Peer:
    folder, version = cached("libmceliece", build)
    flags = (f"-I{folder}/usr/include", f"{folder}/usr/lib/x86_64-linux-gnu/libmceliece.a")
    return Peer("libmceliece", version, flags)
