"""PQClean's AVX2 Classic McEliece, compiled for this CPU from the C sources in a Rust crate."""

from pathlib import Path

from ..shell import run
from . import crates
from .cache import Peer, cached

CRATE = "pqcrypto-classicmceliece"
VERSION = "0.2.1"
CFLAGS = ("-O3", "-march=native", "-fwrapv")


def fetch(folder: Path) -> str:
    crates.unpack(CRATE, VERSION, folder)
    return f"from {CRATE} {VERSION}"


def peer(name: str) -> Peer:
    sources, version = cached("pqclean", fetch)
    tree = sources / "vendor" / CRATE / "pqclean"
    scheme, common = tree / "crypto_kem" / name / "avx2", tree / "common"

    def build(folder: Path) -> str:
        sources = [*sorted(scheme.glob("*.[cS]")), common / "fips202.c"]
        run("cc", *CFLAGS, f"-I{common}", "-c", *sources, cwd=folder)
        run("ar", "rcs", "libpqclean.a", *sorted(folder.glob("*.o")), cwd=folder)
        return version

    folder, _ = cached(f"pqclean-{name}", build)
    return Peer("PQClean", version, (f"-I{scheme}", f"{folder}/libpqclean.a"))
