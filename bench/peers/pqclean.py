"""PQClean's AVX2 Classic McEliece, compiled for this CPU from the C sources in a Rust crate."""

from pathlib import Path

from ..shell import run
from .cache import Peer, cached

CRATE = "pqcrypto-classicmceliece"
VERSION = "0.2.1"
CFLAGS = ("-O3", "-march=native", "-fwrapv")

CARGO_PROJECT = f"""\
[package]
name = "fetch"
version = "0.0.0"
edition = "2021"

[lib]
path = "empty.rs"

[dependencies]
{CRATE} = "={VERSION}"

[workspace]
"""


def fetch(folder: Path) -> str:
    (folder / "Cargo.toml").write_text(CARGO_PROJECT)
    (folder / "empty.rs").touch()
    run("cargo", "vendor", "--respect-source-config", "vendor", cwd=folder)
    return f"from {CRATE} {VERSION}"


def peer(name: str) -> Peer:
    crates, version = cached("pqclean", fetch)
    tree = crates / "vendor" / CRATE / "pqclean"
    scheme, common = tree / "crypto_kem" / name / "avx2", tree / "common"

    def build(folder: Path) -> str:
        sources = [*sorted(scheme.glob("*.[cS]")), common / "fips202.c"]
        run("cc", *CFLAGS, f"-I{common}", "-c", *sources, cwd=folder)
        run("ar", "rcs", "libpqclean.a", *sorted(folder.glob("*.o")), cwd=folder)
        return version

    folder, _ = cached(f"pqclean-{name}", build)
    return Peer("PQClean", version, (f"-I{scheme}", f"{folder}/libpqclean.a"))
