"""A Benes network applies a secret permutation to a string of bits, in constant time."""

from .control_bits import control_bits_kernel, control_work_bytes
from .network import BenesNetwork

__all__ = ["BenesNetwork", "control_bits_kernel", "control_work_bytes"]
