"""This is the former home of algorithms/counting.py."""

from ..algorithms.counting import parity

__all__ = ["parity"]
