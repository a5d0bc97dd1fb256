"""Any finite field: its arithmetic, and the optional features that a spec adds to it."""

from .family import FieldFamily

__all__ = ["FieldFamily"]
