"""Reads, checks and resolves a spec into frozen dataclasses. Bad input raises `InputError`."""

from .catalogue import load, shipped
from .families.field import FieldParams
from .families.gemss import GemssParams
from .families.linear_map import LinearMapParams
from .families.mceliece import McElieceParams
from .model import TARGETS, Output, Params, Record, Setting, Spec, Tuning
from .writer import attachments, parameters, to_toml

__all__ = [
    "TARGETS",
    "FieldParams",
    "GemssParams",
    "LinearMapParams",
    "McElieceParams",
    "Output",
    "Params",
    "Record",
    "Setting",
    "Spec",
    "Tuning",
    "attachments",
    "load",
    "parameters",
    "shipped",
    "to_toml",
]
