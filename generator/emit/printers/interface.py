"""What the rest of the generator knows of a printer."""

from typing import NamedTuple, Protocol

from ..link import Unit


class Printed(NamedTuple):
    """This is a kernel's source file, with bounds on the stack that the kernel itself takes."""

    suffix: str
    text: str
    frame_bytes: int
    unoptimised_frame_bytes: int


class Printer(Protocol):
    def print(self, unit: Unit) -> Printed:
        """Raises ValueError for a type or a register that it has no way to write."""
