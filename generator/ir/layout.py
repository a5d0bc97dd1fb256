"""Work spaces with named parts, so that a kernel takes one pointer and nobody writes an offset.

    WORK = Layout(one=Array(32), phase=Overlay(rows=Array(32, 9, 9), sums=Array(64, 9)))
    work = k.workspace("work", WORK)
    entry = work["phase.rows", i, j]

A work space is one buffer to the passes, so they see by the addresses which parts overlap.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

from .values import Index, Pointer

ALIGNMENT = 32  # of every member, if the work space itself is aligned so


class Array:
    """An array has elements of `element_size` bytes and no gaps. With no `shape`, it has one."""

    def __init__(self, element_size: int, *shape: int) -> None:
        if element_size < 1 or any(count < 0 for count in shape):
            raise ValueError(f"no array has elements of {element_size} bytes and the shape {shape}")
        self.element_size, self.shape = element_size, shape
        self.size = element_size * prod(shape)

    def stride(self, axis: int = 0) -> int:
        """Returns the bytes between neighbours along an axis. The last axis moves fastest."""
        return self.element_size * prod(self.shape[axis + 1 :])


class Layout:
    """A layout puts named members one after another. `size` is what a driver must provide."""

    def __init__(self, **members: Array | Layout) -> None:
        self.members = members
        self.size = 0
        self._offsets: dict[str, int] = {}
        for name, member in members.items():
            start = self._offsets[name] = self._next_start()
            self.size = max(self.size, start + member.size + (-member.size % ALIGNMENT))

    def _next_start(self) -> int:
        return self.size

    def member(self, path: str) -> Array | Layout:
        """Returns the member at a path, which joins the names of nested members by dots."""
        return self._find(path)[0]

    def offset(self, path: str) -> int:
        """Returns where the member at a path starts, in bytes."""
        return self._find(path)[1]

    def _find(self, path: str) -> tuple[Array | Layout, int]:
        found: Array | Layout = self
        offset = 0
        for name in path.split("."):
            if isinstance(found, Array) or name not in found.members:
                raise KeyError(f"the work space has no member {path}")
            offset += found._offsets[name]
            found = found.members[name]
        return found, offset


class Overlay(Layout):
    """An overlay's members share their storage, as in a C union. Writing one spoils the rest."""

    def _next_start(self) -> int:
        return 0


@dataclass(frozen=True)
class Workspace:
    """A work space is a layout at a place in a buffer. A kernel that takes it gets `start`."""

    start: Pointer
    layout: Layout

    def __getitem__(self, key: str | tuple[str, *tuple[Index | int, ...]]) -> Pointer:
        """Returns a pointer to a member, or with subscripts to a row or element of an array."""
        path, subscripts = (key, ()) if isinstance(key, str) else (key[0], key[1:])
        member, pointer = self.layout.member(path), self.start + self.layout.offset(path)
        for axis, subscript in enumerate(subscripts):
            if not isinstance(member, Array) or axis >= len(member.shape):
                raise IndexError(f"{path} does not take {len(subscripts)} subscripts")
            if isinstance(subscript, int) and not 0 <= subscript < member.shape[axis]:
                raise IndexError(f"{path} has no subscript {subscript} on axis {axis}")
            pointer += subscript * member.stride(axis)
        return pointer

    def part(self, path: str) -> Workspace:
        """Returns a nested layout as a work space of its own."""
        member = self.layout.member(path)
        if not isinstance(member, Layout):
            raise KeyError(f"{path} is an array, and has no parts")
        return Workspace(self[path], member)
