"""The formulas of a spec, as Python functions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from ctypes import c_size_t
from typing import TYPE_CHECKING, Any

import numpy as np

from .array import Array

if TYPE_CHECKING:
    from .field import Element, Field


class Formula:
    """Takes an element for each input and gives a tuple of the outputs, or does so for arrays."""

    def __init__(self, field: Field, name: str, table: Mapping[str, Sequence[str]]) -> None:
        self._field, self._name = field, name
        self.inputs, self.outputs = tuple(table["inputs"]), tuple(table["outputs"])

    def __call__(self, *given: Any, **named: Any) -> tuple[Any, ...]:
        if len(given) > len(self.inputs) or named.keys() != set(self.inputs[len(given) :]):
            raise TypeError(f"{self._name} takes {', '.join(self.inputs)}, each once")
        values = [*given, *(named[name] for name in self.inputs[len(given) :])]
        return tuple(self._many(values) if isinstance(values[0], Array) else self._one(values))

    def _one(self, values: Sequence[Element]) -> list[Element]:
        field, size = self._field, self._field.sizes["element"]
        out = field._library.room("element", len(self.outputs))
        field._library.function(self._name)(out, field._array(values, len(values)))
        held = out.raw
        return [field._element(held[at : at + size]) for at in range(0, len(held), size)]

    def _many(self, rows: Sequence[Array]) -> list[Array]:
        field, count = self._field, len(rows[0])
        source, out = Array(field, count * len(rows)), Array(field, count * len(self.outputs))
        np.concatenate([rows[0]._alike(row)._held for row in rows], out=source._held)
        many = field._library.function(f"{self._name}_many")
        many(out._held.ctypes, source._held.ctypes, c_size_t(count))
        return [out[j * count : (j + 1) * count] for j in range(len(self.outputs))]

    def __repr__(self) -> str:
        return f"<formula {self._name}({', '.join(self.inputs)}) of {self._field.name}>"
