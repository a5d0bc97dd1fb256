"""What a suite offers: for one set, the goals, the peers and the harness that times them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from .library import NATIVE, UNCHANGED, Changes
from .peers.cache import Peer

NO_GOAL: float = 0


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
    changes: Changes = UNCHANGED
    rivals: Mapping[str, Changes] = field(default_factory=dict)
    """Other builds of the set, by their labels. With any, own_programs.py does the timing."""

    @property
    def pinned_target(self) -> str:
        """The target that the CPU must run, if any."""
        built = "" if self.changes.target == NATIVE else self.changes.target
        return self.target or self.limit or built

    @property
    def takes_any_build(self) -> bool:
        """Whether another build of the set, such as a user's folder, can stand in for its own."""
        return not self.rivals and self.changes.target in ("", NATIVE)
