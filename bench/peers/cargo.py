"""Builds Rust crates into a static library, behind the C entry points of one file."""

import hashlib
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..shell import run
from .cache import cache_root, cached

NATIVE = "-C target-cpu=native"
_PLATFORM = "x86_64-unknown-linux-gnu"
_PROJECT = """\
[package]
name = "{name}"
version = "0.0.0"
edition = "2021"

[lib]
path = "{name}.rs"
crate-type = ["staticlib"]

[profile.release]
panic = "abort"
codegen-units = 1

[workspace]

[dependencies]
"""


def link_flags(
    source: Path, dependencies: Iterable[str], flags: str = NATIVE, options: Sequence[str] = ()
) -> tuple[str, ...]:
    """Builds `source` once, with these lines of Cargo.toml and Cargo's `options`, for linking."""
    name, archive = source.stem, f"lib{source.stem}.a"
    project = _PROJECT.format(name=name) + "".join(f"{line}\n" for line in dependencies)

    def build(folder: Path) -> str:
        (folder / "Cargo.toml").write_text(project)
        shutil.copy(source, folder)
        # A file's builds share their objects. Naming the platform keeps the flags from macros.
        shared = cache_root() / f"{name}-objects"
        cargo = "cargo", "build", "--release", "--target", _PLATFORM, "--target-dir", shared
        run("env", f"RUSTFLAGS={flags}", *cargo, *options, cwd=folder)
        shutil.copy(shared / _PLATFORM / "release" / archive, folder)
        return ""

    digest = hashlib.sha256(
        "".join([flags, *options, project, source.read_text()]).encode()
    ).hexdigest()
    folder, _ = cached(f"{name}-{digest[:8]}", build)
    return str(folder / archive), "-lpthread", "-ldl", "-lm"
