"""The vectors of gnark-crypto, behind the entry points of gnark.go."""

import hashlib
import shutil
from functools import partial
from pathlib import Path

from ..shell import run
from .cache import Peer, cached

MODULE, VERSION = "github.com/consensys/gnark-crypto", "v0.22.0"
SOURCE = Path(__file__).with_suffix(".go")
TAGS = {"avx512": "", "vpclmul": "noavx"}  # which hold it to the instructions of our target


def build(tags: str, folder: Path) -> str:
    shutil.copy(SOURCE, folder)
    run("go", "mod", "init", "peer", cwd=folder)
    run("go", "get", f"{MODULE}/ecc/bls12-381/fr@{VERSION}", cwd=folder)
    flags = f"-tags={tags}", "-buildmode=c-archive", "-o", "libgnark.a"
    run("env", "GOAMD64=v3", "go", "build", *flags, cwd=folder)
    return VERSION


def peer(target: str) -> Peer:
    digest = hashlib.sha256(f"{VERSION} {TAGS[target]} {SOURCE.read_text()}".encode()).hexdigest()
    folder, version = cached(f"gnark-{digest[:8]}", partial(build, TAGS[target]))
    return Peer("gnark-crypto", version, (f"{folder}/libgnark.a", "-lpthread"))
