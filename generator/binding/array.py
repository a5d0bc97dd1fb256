"""Arrays of elements. Each operator is one call into the library, however long the array is."""

from __future__ import annotations

import array
import operator
from collections.abc import Iterable
from ctypes import c_size_t
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

if TYPE_CHECKING:
    from .field import Element, Field

_CACHE_LINE = 64
_WORD_BYTES = 8

Bytes = NDArray[np.uint8]


class _Numbers:
    """An encoding as NumPy's integers: one for each coefficient, or one in all for GF(2^n)."""

    def __init__(self, field: Field) -> None:
        is_binary = field.characteristic == 2
        count = 1 if is_binary else field.degree
        self._name, self._size = field.name, field.sizes["encoded"] // count
        if self._size > _WORD_BYTES:
            raise TypeError(
                f"the numbers of {field.name} are too long for NumPy's integers; "
                "use the bytes of the encodings"
            )
        self._bound = field.order if is_binary else field.characteristic
        self._shape = (count,) if count > 1 else ()
        self._type = np.min_scalar_type(self._bound - 1).newbyteorder("<")

    def encodings(self, numbers: NDArray[Any]) -> Bytes:
        if numbers.dtype.kind not in "iu":
            raise TypeError(f"an array of {self._name} is made of integers, not {numbers.dtype}")
        if numbers.ndim == 0 or numbers.shape[1:] != self._shape:
            wanted = f"(count, {self._shape[0]})" if self._shape else "(count,)"
            raise ValueError(f"{self._name} takes the shape {wanted}, not {numbers.shape}")
        if numbers.size and not 0 <= int(numbers.min()) <= int(numbers.max()) < self._bound:
            raise ValueError(f"an array of {self._name} has numbers from 0 to {self._bound - 1}")
        words = np.ascontiguousarray(numbers, self._type).reshape(-1, 1)
        return np.ascontiguousarray(words.view(np.uint8)[:, : self._size])

    def of(self, encodings: Bytes) -> NDArray[Any]:
        words = encodings.reshape(-1, self._size)
        if padding := self._type.itemsize - self._size:
            words = np.pad(words, ((0, 0), (0, padding)))
        return words.view(self._type).reshape(-1, *self._shape)


def encodings_of(field: Field, data: Any) -> Bytes:
    """Returns the encodings that a buffer stands for. One of plain bytes holds them already."""
    if isinstance(data, np.ndarray | array.array) or memoryview(data).format not in ("B", "c"):
        return _Numbers(field).encodings(np.asarray(data))
    view, size = memoryview(data), field.sizes["encoded"]
    if view.nbytes % size:
        raise ValueError(f"{view.nbytes} bytes are no whole number of encodings of {size} bytes")
    return np.frombuffer(view if view.c_contiguous else view.tobytes(), np.uint8)


def _is_buffer(data: Any) -> bool:
    try:
        memoryview(data)
    except (TypeError, ValueError):
        return isinstance(data, np.ndarray)
    return True


class Array:
    """Starts as `count` zeros. Row i of `_held` is the P_elem of element i."""

    __array_ufunc__ = None  # or NumPy would take the operands for integers

    def __init__(self, field: Field, count: int) -> None:
        size = field.sizes["element"]
        room = np.zeros(count * size + _CACHE_LINE, np.uint8)
        start = -room.ctypes.data % _CACHE_LINE
        self.field, self._held = field, room[start : start + count * size].reshape(count, size)

    @classmethod
    def _of(cls, field: Field, data: Iterable[Any] | Array) -> Array:
        if isinstance(data, Array):
            field._require_own([data], Array)
            return data[:]
        if _is_buffer(data):
            encodings = encodings_of(field, data)
            made = cls(field, encodings.size // field.sizes["encoded"])
            count = c_size_t(len(made))
            field._library.call("from_bytes_many", made._held.ctypes, encodings.ctypes, count)
            return made
        elements = [field(each) if hasattr(each, "__index__") else each for each in data]
        made = cls(field, len(elements))
        made._held.flat[:] = np.frombuffer(field._array(elements, len(elements)), np.uint8)
        return made

    def _call(self, name: str, *operands: Array | bytes) -> None:
        """Calls a function that takes these arrays or single P_elem, and then this one's length."""
        passed = (each._held.ctypes if isinstance(each, Array) else each for each in operands)
        self.field._library.function(name)(*passed, c_size_t(len(self)))

    def _alike(self, other: Array) -> Array:
        self.field._require_own([other], Array)
        if len(other) != len(self):
            raise ValueError(f"the arrays have {len(self)} and {len(other)} elements")
        return other

    def _result(self, name: str, *operands: Array | bytes) -> Array:
        result = Array(self.field, len(self))
        self._call(name, result, *operands)
        return result

    def __add__(self, other: Array) -> Array:
        return self._result("add_many", self, self._alike(other))

    def __sub__(self, other: Array) -> Array:
        return self._result("sub_many", self, self._alike(other))

    def __neg__(self) -> Array:
        return Array(self.field, len(self)) - self

    def __mul__(self, other: Array | Element) -> Array:
        if isinstance(other, Array):
            return self._result("mul_many", self, self._alike(other))
        return self._result("scale_add", self.field._array([other], 1), self)

    __rmul__ = __mul__

    def __matmul__(self, other: Array) -> Element:
        total = Array(self.field, 1)
        self._call("dot", total, self, self._alike(other))
        return total[0]

    def scale_add(self, factor: Element, other: Array) -> None:
        """Adds factor * other to this array, in place."""
        self._call("scale_add", self, self.field._array([factor], 1), self._alike(other))

    def inverses(self) -> Array:
        """Returns the inverse of each element, and 0 for each 0."""
        return self._result("inv_many", self)

    def _transformed(self, name: str) -> Array:
        self.field._library.function(name)
        most = self.field._library.macros["NTT_LOG_SIZE"]
        if len(self).bit_count() != 1 or len(self) > 1 << most:
            raise ValueError(
                f"{name} takes 2^0 to 2^{most} elements, a power of two, not {len(self)}"
            )
        result = self[:]
        self.field._library.call(name, result._held.ctypes, len(self).bit_length() - 1)
        return result

    def ntt(self) -> Array:
        """Returns a polynomial's values at the roots of unity, bit-reversed. Needs [ntt]."""
        return self._transformed("ntt")

    def inverse_ntt(self) -> Array:
        """Returns the coefficients of the polynomial that has these values. Needs [ntt]."""
        return self._transformed("inverse_ntt")

    def __len__(self) -> int:
        return len(self._held)

    @overload
    def __getitem__(self, place: int) -> Element: ...

    @overload
    def __getitem__(self, place: slice) -> Array: ...

    def __getitem__(self, place: int | slice) -> Element | Array:
        """Returns one element, or a copy of a slice."""
        if not isinstance(place, slice):
            return self.field._element(self._held[operator.index(place)].tobytes())
        rows = self._held[place]
        part = Array(self.field, len(rows))
        part._held[:] = rows
        return part

    def __copy__(self) -> Array:
        return self[:]

    def _encoded(self) -> Bytes:
        out = np.empty(len(self) * self.field.sizes["encoded"], np.uint8)
        self.field._library.function("to_bytes_many")(
            out.ctypes, self._held.ctypes, c_size_t(len(self))
        )
        return out

    def __bytes__(self) -> bytes:
        return self._encoded().tobytes()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("the numbers of an array are always a copy")
        return np.asarray(_Numbers(self.field).of(self._encoded()), dtype)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Array) and other.field is self.field and bytes(self) == bytes(other)
        )

    def __repr__(self) -> str:
        return f"<array of {len(self)} elements of {self.field.name}>"
