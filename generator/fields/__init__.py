"""The field protocol, and the operations that are written once against it."""

from .operations import Operations
from .protocol import Arithmetic, Choose, Element, Field, Form, Prepared, Wide

__all__ = ["Arithmetic", "Choose", "Element", "Field", "Form", "Operations", "Prepared", "Wide"]
