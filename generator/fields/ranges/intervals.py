"""The least and greatest value that a lane can hold, as integers that never wrap."""

from __future__ import annotations

from dataclasses import dataclass


class LaneOverflow(ArithmeticError):
    """A fault of the generator, not of the spec. It stops generation."""


@dataclass(frozen=True, slots=True)
class Interval:
    low: int
    high: int

    @staticmethod
    def of_lane(bits: int, signed: bool = False) -> Interval:
        low = -(1 << (bits - 1)) if signed else 0
        return Interval(low, low + (1 << bits) - 1)

    def __add__(self, other: Interval) -> Interval:
        return Interval(self.low + other.low, self.high + other.high)

    def __sub__(self, other: Interval) -> Interval:
        return Interval(self.low - other.high, self.high - other.low)

    def __mul__(self, other: Interval) -> Interval:
        corners = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        return Interval(min(corners), max(corners))

    def __or__(self, other: Interval) -> Interval:
        """Returns the least interval that holds both."""
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def __le__(self, other: Interval) -> bool:
        return other.low <= self.low and self.high <= other.high

    def within(self, allowed: Interval, what: str) -> Interval:
        """Returns this interval, once it is proved to lie in `allowed`."""
        if not self <= allowed:
            raise LaneOverflow(f"{what} ranges over {self}, past {allowed}")
        return self

    def __str__(self) -> str:
        return f"[{self.low}, {self.high}]"
