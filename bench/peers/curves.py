"""The hand-written field arithmetic of libraries for elliptic curves and pairings."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from ..shell import run
from . import crates, debian
from .cache import Peer, cached

S2N_CRATE = "aws-lc-sys", "0.48.0"
S2N_TREE = "aws-lc/third_party/s2n-bignum/s2n-bignum-imported"
S2N_FILES = (
    *(f"curve25519/bignum_{name}_p25519" for name in ("mul", "sqr", "inv", "sqrt")),
    "curve25519/curve25519_x25519",
    *(f"p256/bignum_{name}_p256" for name in ("montmul", "montsqr", "montinv", "tomont", "demont")),
    *(f"secp256k1/bignum_{name}_p256k1" for name in ("mul", "sqr")),
)
BLST_CRATE = "blst", "0.3.17"
SECP256K1_CRATE = "secp256k1-sys", "0.14.1"
SECP256K1_EXPORTS = Path(__file__).with_name("secp256k1.c")
NISTZ256_OBJECT = "libcrypto-lib-ecp_nistz256-x86_64.o"


def _compile(folder: Path, flags: Sequence[str], sources: Sequence[Path]) -> None:
    """Leaves libpeer.a in the folder, and removes the crates."""
    run("cc", "-O2", "-fPIC", *flags, "-c", *sources, cwd=folder)
    run("ar", "rcs", "libpeer.a", *sorted(folder.glob("*.o")), cwd=folder)
    shutil.rmtree(folder / "vendor")


def _build_s2n_bignum(folder: Path) -> str:
    tree = crates.unpack(*S2N_CRATE, folder) / S2N_TREE
    (folder / "openssl").mkdir()
    (folder / "openssl" / "boringssl_prefix_symbols_asm.h").touch()  # the symbols get no prefix
    sources = [tree / "x86_att" / f"{name}.S" for name in S2N_FILES]
    _compile(folder, ("-I.", f"-I{tree}/include"), sources)
    return f"from {' '.join(S2N_CRATE)}"


def s2n_bignum() -> Peer:
    """It has no header here. Its functions take words: `curve25519_x25519(r, scalar, point)`."""
    folder, version = cached("s2n-bignum", _build_s2n_bignum)
    return Peer("s2n-bignum", version, (f"{folder}/libpeer.a",))


def _build_blst(folder: Path) -> str:
    tree = crates.unpack(*BLST_CRATE, folder) / "blst"
    shutil.copytree(tree / "bindings", folder / "include")
    flags = "-fno-builtin", "-mno-avx", "-D__ADX__"  # as its own build script has them
    _compile(folder, flags, [tree / "src" / "server.c", tree / "build" / "assembly.S"])
    return BLST_CRATE[1]


def blst() -> Peer:
    """The whole library, with <blst.h>."""
    folder, version = cached("blst", _build_blst)
    return Peer("blst", version, (f"-I{folder}/include", f"{folder}/libpeer.a"))


def _build_libsecp256k1(folder: Path) -> str:
    tree = crates.unpack(*SECP256K1_CRATE, folder) / "depend" / "secp256k1"
    _compile(folder, ("-march=native", f"-I{tree}/src"), [SECP256K1_EXPORTS])
    return f"from {' '.join(SECP256K1_CRATE)}"


def libsecp256k1() -> Peer:
    folder, version = cached("libsecp256k1", _build_libsecp256k1)
    return Peer("libsecp256k1", version, (f"{folder}/libpeer.a",))


def _build_nistz256(folder: Path) -> str:
    version = debian.unpack_binary("libssl-dev", ["sid", "trixie"], folder)
    run("ar", "x", "usr/lib/x86_64-linux-gnu/libcrypto.a", NISTZ256_OBJECT, cwd=folder)
    shutil.rmtree(folder / "usr")
    return version


def nistz256() -> Peer:
    """OpenSSL's assembly for P-256, which its shared library does not export."""
    folder, version = cached("nistz256", _build_nistz256)
    return Peer("nistz256", f"from OpenSSL {version}", (f"{folder}/{NISTZ256_OBJECT}",))
