"""An assembly kernel before it is put in the skeleton of one assembler's files."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..head import head
from ..link import Unit
from ..render import render
from .frame import frame_alignment
from .printed import Printed


class Listing(NamedTuple):
    unit: Unit
    lines: Sequence[str]  # instructions, labels and comments, as NASM spells them
    scratch: Mapping[str, int]  # where each buffer starts in the frame
    pool: Mapping[str, Sequence[int]]  # the words of each constant, by its label
    stack_bytes: int

    def printed(self, suffix: str, **context: object) -> Printed:
        """Renders the skeleton of the files with this suffix. `context` has the lines for it."""
        unit = self.unit
        text = render(
            f"kernel.{suffix}.j2",
            head=head(unit, assembly=True),
            symbol=unit.symbol,
            externs=[*(callee.symbol for callee in unit.callees.values()), *unit.tables.values()],
            scratch=self.scratch,
            pool={k: ", ".join(f"{word:#018x}" for word in v) for k, v in self.pool.items()},
            code_alignment=unit.target.cpu.fetch_bytes,
            data_alignment=frame_alignment(unit.target),
            **context,
        )
        return Printed(suffix, text, self.stack_bytes, self.stack_bytes)
