"""This is GF(2^m) across the bit lanes of words.

A *block* is m words, of which word i holds coefficient i of each element.
"""

from .arithmetic import Bitsliced, Block

__all__ = ["Bitsliced", "Block"]
