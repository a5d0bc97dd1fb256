"""Reads, checks and resolves a spec into frozen dataclasses. Bad input raises `InputError`."""

from .model import Output, Params, Record, Setting, Spec, Tuning
from .writer import attachments, parameters, to_toml

__all__ = [
    "Output",
    "Params",
    "Record",
    "Setting",
    "Spec",
    "Tuning",
    "attachments",
    "parameters",
    "to_toml",
]
