"""Plonky3's packed fields, compiled for this CPU behind the entry points of plonky3.rs."""

import hashlib
import shutil
from pathlib import Path

from ..shell import run
from .cache import Peer, cached

VERSION = "0.9.0-rc.2"
CRATES = ("p3-field", "p3-binary-field")
SOURCE = Path(__file__).with_suffix(".rs")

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
""" + "".join(f'{crate} = "={VERSION}"\n' for crate in CRATES)


def build(folder: Path) -> str:
    (folder / "Cargo.toml").write_text(CARGO_PROJECT)
    shutil.copy(SOURCE, folder)
    # The width of Plonky3's vectors follows the CPU that it is compiled for.
    native = "RUSTFLAGS=-C target-cpu=native"
    run("env", native, "cargo", "build", "--release", "--target-dir", "target", cwd=folder)
    return VERSION


def peer() -> Peer:
    digest = hashlib.sha256((CARGO_PROJECT + SOURCE.read_text()).encode()).hexdigest()
    folder, version = cached(f"plonky3-{digest[:8]}", build)
    archive = folder / "target" / "release" / "libplonky3.a"
    return Peer("Plonky3", version, (str(archive), "-lpthread", "-ldl", "-lm"))
