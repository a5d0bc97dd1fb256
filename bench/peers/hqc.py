"""The fastest packaged HQC, the crate lib-q-hqc, compiled for this CPU behind hqc.rs.

It has the bytes of 2025 and not those of version 5.1, for nearly the same work.
"""

import hashlib
import shutil
from pathlib import Path

from ..shell import run
from .cache import Peer, cached

VERSION = "0.0.11"
SOURCE = Path(__file__).with_suffix(".rs")

CARGO_PROJECT = f"""\
[package]
name = "peer"
version = "0.0.0"
edition = "2021"

[lib]
path = "hqc.rs"
crate-type = ["staticlib"]

[profile.release]
lto = true
codegen-units = 1

[workspace]

[dependencies]
lib-q-hqc = {{ version = "={VERSION}", features = ["hqc", "simd-avx2"] }}
"""


def build(folder: Path) -> str:
    (folder / "Cargo.toml").write_text(CARGO_PROJECT)
    shutil.copy(SOURCE, folder)
    # The crate asks for a later Rust than it needs.
    cargo = "cargo", "build", "--release", "--ignore-rust-version", "--target-dir", "target"
    run("env", "RUSTFLAGS=-C target-cpu=native", *cargo, cwd=folder)
    return VERSION


def peer() -> Peer:
    digest = hashlib.sha256((CARGO_PROJECT + SOURCE.read_text()).encode()).hexdigest()
    folder, version = cached(f"lib-q-hqc-{digest[:8]}", build)
    archive = folder / "target" / "release" / "libpeer.a"
    return Peer("lib-q-hqc", version, (str(archive), "-lpthread", "-ldl", "-lm"))
