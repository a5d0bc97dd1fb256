"""Fetches a Rust crate for the C and assembly inside it. Cargo builds nothing."""

from pathlib import Path

from ..shell import run

CARGO_PROJECT = """\
[package]
name = "fetch"
version = "0.0.0"
edition = "2021"

[lib]
path = "empty.rs"

[dependencies]
{crate} = "={version}"

[workspace]
"""


def unpack(crate: str, version: str, into: Path) -> Path:
    """Returns the folder that holds the crate's files."""
    (into / "Cargo.toml").write_text(CARGO_PROJECT.format(crate=crate, version=version))
    (into / "empty.rs").touch()
    run("cargo", "vendor", "--respect-source-config", "vendor", cwd=into)
    return into / "vendor" / crate
