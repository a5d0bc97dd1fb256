"""fieldsmith generates finite-field code.

Its public Python surface is what this module names, and the objects that `load` returns.
Every other module is internal and may change.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from .errors import CallError, CheckError, InputError

if TYPE_CHECKING:
    from .binding import Field, Kem, LinearMap, Signature

__version__ = "0.2.0"
__all__ = ["CallError", "CheckError", "InputError", "__version__", "load"]


def load(spec: str | os.PathLike[str]) -> Field | Kem | LinearMap | Signature:
    """Builds a shipped set or a spec file, or finds it in the cache, and binds its functions."""
    from .binding import bind

    return bind(os.fspath(spec))
