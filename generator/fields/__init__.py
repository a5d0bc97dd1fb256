"""The field protocol, and the operations that are written once against it."""

from .operations import Operations
from .protocol import Arithmetic, BasicArithmetic, Field, Form, Prepared, Reduced, Wide

__all__ = [
    "Arithmetic",
    "BasicArithmetic",
    "Field",
    "Form",
    "Operations",
    "Prepared",
    "Reduced",
    "Wide",
]
