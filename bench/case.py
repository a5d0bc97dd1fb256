"""What a suite offers: for one set, the goals, the peers and the harness that times them."""

from collections.abc import Callable
from dataclasses import dataclass

from .peers.cache import Peer

NO_GOAL = 0


@dataclass(frozen=True)
class Case:
    name: str
    """The shipped set."""
    goals: dict[str, float]
    """For each operation, how many times faster than the fastest peer it should be, or NO_GOAL."""
    source: str
    """A C or C++ file in bench/harness/."""
    defines: dict[str, str]
    peers: Callable[[], list[Peer]]
    """Fetches and builds the peers, so it is called only for a case that runs."""
    target: str = ""
    """If given, this target is timed against the best older one of the same library."""
    limit: str = ""
    """If given, ours uses no later target than this, to meet a peer at its own vector width."""
