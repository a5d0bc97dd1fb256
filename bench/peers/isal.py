"""Intel's ISA-L, as Debian builds it. The harness calls its code for one vector width by name."""

from pathlib import Path

from . import debian
from .cache import Peer, cached


def build(folder: Path) -> str:
    return debian.unpack_binary("libisal2", ["sid", "trixie"], folder)


def peer() -> Peer:
    folder, version = cached("isal", build)
    libraries = folder / "usr" / "lib" / "x86_64-linux-gnu"
    return Peer("ISA-L", version, (str(libraries / "libisal.so.2"), f"-Wl,-rpath,{libraries}"))
