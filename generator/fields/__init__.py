"""The field protocol, and the operations that are written once against it."""

from ..choice import Chooser as Choose
from .operations import Operations
from .protocol import Arithmetic, BasicArithmetic, Field, Form, Prepared, Reduced, Wide

Element = Reduced

__all__ = [
    "Arithmetic",
    "BasicArithmetic",
    "Choose",
    "Element",
    "Field",
    "Form",
    "Operations",
    "Prepared",
    "Reduced",
    "Wide",
]
