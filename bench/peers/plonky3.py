"""Plonky3's packed fields, compiled for this CPU behind the entry points of plonky3.rs."""

from pathlib import Path

from . import cargo
from .cache import Peer

VERSION = "0.9.0-rc.2"
CRATES = ("field", "binary-field", "baby-bear", "goldilocks", "monty-31", "dft", "matrix")
SOURCE = Path(__file__).with_suffix(".rs")

# Plonky3 takes the widest vectors that it is compiled for. These flags hold it to the instructions
# of one of our targets. `vpclmul` is AVX2 without GFNI.
LIMITS = {"": "", "avx512": "", "vpclmul": " -C target-feature=-avx512f,-gfni"}


def peer(target: str = "") -> Peer:
    """Gives the build that matches one of our targets, or else the best for this CPU."""
    crates = (f'p3-{crate} = "={VERSION}"' for crate in CRATES)
    return Peer("Plonky3", VERSION, cargo.link_flags(SOURCE, crates, cargo.NATIVE + LIMITS[target]))
