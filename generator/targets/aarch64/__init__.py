"""The targets for little-endian 64-bit Arm."""

from ..cpus import TWO_PIPE_ARM
from ..model import Target
from . import neon

NEON = Target("neon", neon.NEON, TWO_PIPE_ARM)
