"""A tower's top level as a polynomial over the subfield below it, which may be any `Field`."""

from .field import TopLevelField
from .formulas import TopLevel

__all__ = ["TopLevel", "TopLevelField"]
