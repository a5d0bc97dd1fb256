"""Plonky3's packed fields, compiled for this CPU behind the entry points of plonky3.rs."""

import hashlib
import shutil
from functools import partial
from pathlib import Path

from ..shell import run
from .cache import Peer, cache_root, cached

VERSION = "0.9.0-rc.2"
CRATES = ("field", "binary-field", "baby-bear", "goldilocks", "monty-31", "dft", "matrix")
SOURCE = Path(__file__).with_suffix(".rs")
ARCHIVE, PLATFORM = "libplonky3.a", "x86_64-unknown-linux-gnu"

# Plonky3 takes the widest vectors that it is compiled for. These flags hold it to the instructions
# of one of our targets. `vpclmul` is AVX2 without GFNI.
LIMITS = {"": "", "avx512": "", "vpclmul": " -C target-feature=-avx512f,-gfni"}

CARGO_PROJECT = """\
[package]
name = "plonky3"
version = "0.0.0"
edition = "2021"

[lib]
path = "plonky3.rs"
crate-type = ["staticlib"]

[profile.release]
panic = "abort"
codegen-units = 1

[workspace]

[dependencies]
""" + "".join(f'p3-{crate} = "={VERSION}"\n' for crate in CRATES)


def build(flags: str, folder: Path) -> str:
    (folder / "Cargo.toml").write_text(CARGO_PROJECT)
    shutil.copy(SOURCE, folder)
    # All builds share their dependencies. Naming the platform keeps the flags from Rust's macros.
    shared = cache_root() / "plonky3-objects"
    cargo = "cargo", "build", "--release", "--target", PLATFORM, "--target-dir", shared
    run("env", f"RUSTFLAGS={flags}", *cargo, cwd=folder)
    shutil.copy(shared / PLATFORM / "release" / ARCHIVE, folder)
    return VERSION


def peer(target: str = "") -> Peer:
    """Gives the build that matches one of our targets, or else the best for this CPU."""
    flags = f"-C target-cpu=native{LIMITS[target]}"
    digest = hashlib.sha256((flags + CARGO_PROJECT + SOURCE.read_text()).encode()).hexdigest()
    folder, version = cached(f"plonky3-{digest[:8]}", partial(build, flags))
    return Peer("Plonky3", version, (str(folder / ARCHIVE), "-lpthread", "-ldl", "-lm"))
