"""The fastest packaged HQC, the crate lib-q-hqc, compiled for this CPU behind hqc.rs.

It has the bytes of 2025 and not those of version 5.1, for nearly the same work.
"""

from pathlib import Path

from . import cargo
from .cache import Peer

VERSION = "0.0.11"
# The crate asks for a later Rust than it needs.
OPTIONS = "--ignore-rust-version", "--config", "profile.release.lto=true"


def peer() -> Peer:
    crate = f'lib-q-hqc = {{ version = "={VERSION}", features = ["hqc", "simd-avx2"] }}'
    flags = cargo.link_flags(Path(__file__).with_suffix(".rs"), [crate], options=OPTIONS)
    return Peer("lib-q-hqc", VERSION, flags)
