"""The crate pq-mceliece, which has AVX-512 kernels, behind the entry points of pq_mceliece.rs."""

from pathlib import Path

from . import cargo
from .cache import Peer

VERSION = "0.3.0"


def peer(name: str) -> Peer:
    """Gives a build that has only the set of this name."""
    features = f'features = ["{name}", "keygen", "encapsulate", "decapsulate"]'
    crate = f'pq-mceliece = {{ version = "={VERSION}", default-features = false, {features} }}'
    flags = cargo.link_flags(Path(__file__).with_suffix(".rs"), [crate, 'rand_core = "0.10"'])
    return Peer("pq-mceliece", VERSION, flags)
