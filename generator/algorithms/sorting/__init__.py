"""This package sorts in constant time, by Batcher's networks."""

from .network import SortingNetwork

__all__ = ["SortingNetwork"]
