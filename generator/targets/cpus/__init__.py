"""The numbers of each CPU. They decide what is fast, and never what is correct."""

from .generic import GENERIC
from .model import Cache, Cpu, Timing
from .two_pipe_arm import TWO_PIPE_ARM
from .zen3 import ZEN3
from .zen5 import ZEN5

__all__ = ["GENERIC", "TWO_PIPE_ARM", "ZEN3", "ZEN5", "Cache", "Cpu", "Timing"]
