"""GF(2^m) across the bit lanes of words. A *block* is m words; word i holds coefficient i."""

from .arithmetic import Bitsliced, Block

__all__ = ["Bitsliced", "Block"]
