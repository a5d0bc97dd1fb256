"""What the printers have in common."""

from typing import NamedTuple


class Printed(NamedTuple):
    """This is a kernel's source file, with bounds on the stack that the kernel itself takes."""

    suffix: str
    text: str
    frame_bytes: int
    unoptimised_frame_bytes: int


def plus(offset: int) -> str:
    """Returns the text that adds an offset to an address."""
    return f" {'-' if offset < 0 else '+'} {abs(offset)}" if offset else ""
