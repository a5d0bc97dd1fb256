"""Reads an assembly kernel back into IR, by assembling it and running its machine code on symbols.

`source` checks that the text means the same to every build, and `assembler` makes its object.
`elf` accounts for the object's parts, and `decoding` cuts its code into instructions. `control`
finds the loops, branches and calls, and hands other instructions to `carries`, `frame` or
`instructions`. All of them build into one `Lifter`.
"""

from .assembler import NoAssemblerError, Source
from .control import read_assembly

__all__ = ["NoAssemblerError", "Source", "read_assembly"]
