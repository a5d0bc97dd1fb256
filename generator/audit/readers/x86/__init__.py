"""Reads a NASM kernel back into IR, by running it on symbols.

`listing` cuts the text into lines and operands. `control` finds the loops, branches and calls, and
hands other lines to `carries`, `frame` or `instructions`. All of them build into one `Lifter`.
"""

from .control import read_assembly

__all__ = ["read_assembly"]
