"""Sorting in constant time, by Batcher's networks."""

from .network import Network

__all__ = ["Network"]
