"""All roots of a polynomial, in a time that depends on its degree alone. See docs/roots.md.

The kernels here are loops of calls to the field's public functions. That lets `verify` follow them
on whole elements, however those are represented.
"""

from .finder import ConstantTimeRoots

__all__ = ["ConstantTimeRoots"]
