"""NTL, compiled for this CPU. Debian's binary does without PCLMULQDQ, so it would flatter us."""

from pathlib import Path

from ..shell import run, say
from . import debian
from .cache import Peer, cached

OPTIONS = ("NATIVE=on", "TUNE=x86", "NTL_THREADS=off")


def build(folder: Path) -> str:
    source = debian.unpack_source("ntl", folder)
    say("Compiling NTL, which takes a few minutes")
    # NTL's makefile does not quote paths, so the prefix is relative.
    run("./configure", *OPTIONS, "PREFIX=../../install", cwd=source / "src")
    run("nice", "make", cwd=source / "src")
    run("make", "install", cwd=source / "src")
    return source.name.removeprefix("ntl-")


def peer() -> Peer:
    folder, version = cached("ntl", build)
    flags = (f"-I{folder}/install/include", f"{folder}/install/lib/libntl.a", "-lgmp")
    return Peer("NTL", version, flags)
