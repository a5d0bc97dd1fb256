"""Checks a kernel's .eh_frame, by which debuggers walk the stack, against its code."""

import io
from typing import Any

from elftools.common.exceptions import DWARFError, ELFError
from elftools.dwarf.callframe import CIE, FDE, CallFrameInfo, RegisterRule
from elftools.dwarf.structs import DWARFStructs

from ..lifting import Preserved, UnreadableError
from .elf import CODE, KernelObject, Relocation
from .frame import StackFrame

_NUMBERS = {"rbx": 3, "rbp": 6, "rsp": 7, "r12": 12, "r13": 13, "r14": 14, "r15": 15}  # of DWARF
_RETURN_ADDRESS = 16
_RELATIVE = 0x1B  # the encoding of an address as its signed distance, in 32 bits
_START_FIELD = 8  # where an entry has the address of its function


def _rows(kernel: KernelObject) -> list[dict[Any, Any]]:
    """Returns the rules for each stretch of code. The table may name no routine to run."""
    data = kernel.unwinding
    structs = DWARFStructs(little_endian=True, dwarf_format=32, address_size=8)
    try:
        table = CallFrameInfo(io.BytesIO(data), len(data), 0, structs, for_eh_frame=True)
        common, own = table.get_entries()
        if (
            isinstance(common, CIE)
            and isinstance(own, FDE)
            and (common["augmentation"], common.augmentation_bytes) == (b"zR", bytes([_RELATIVE]))
            and common["return_address_register"] == _RETURN_ADDRESS
            and own["address_range"] == len(kernel.code)
            and kernel.unwinding_relocations == {own.offset + _START_FIELD: Relocation(CODE, 0)}
        ):
            start = own["initial_location"]
            return [{**row, "pc": row["pc"] - start} for row in own.get_decoded().table]
    except (DWARFError, ELFError, ValueError, LookupError, AssertionError):
        pass
    raise UnreadableError("its .eh_frame is not a plain table for this one function")


class Unwinding:
    """An object without a table, as version 0.1.0 wrote them, has nothing to check."""

    def __init__(self, kernel: KernelObject, frame: StackFrame) -> None:
        self.frame = frame
        self.rows = _rows(kernel) if kernel.unwinding else []
        self._row: dict[Any, Any] = {}
        self._unsaved = list(frame.saved)  # the registers that the row takes to be untouched
        self._checked: object = None

    def check(self, offset: int) -> None:
        """Checks the rules for the instruction at an offset, given the stack as it is before it."""
        if not (self.rows or self._row):
            return
        while self.rows and self.rows[0]["pc"] <= offset:
            self._row = self.rows.pop(0)
            self._unsaved = [name for name in self.frame.saved if not self._rule(_NUMBERS[name])]
        frame, state = self.frame, self.frame.lifter.state
        stack = self._row.get("pc"), len(frame.pushed), frame.base, frame.size is None
        for name in self._unsaved:
            if state.get(name) != Preserved(name):
                raise frame.lifter.unsafe(f"{name} is not preserved, nor saved as .eh_frame tells")
        if stack != self._checked and not self._describes_stack():
            raise frame.lifter.unsafe("the stack pointer is not where its .eh_frame says")
        self._checked = stack

    def _rule(self, register: int) -> tuple[str, int] | None:
        rule = self._row.get(register)
        return (
            None if rule is None or rule.type == RegisterRule.SAME_VALUE else (rule.type, rule.arg)
        )

    def _describes_stack(self) -> bool:
        """A register that was popped is still in its place, since signals spare the red zone."""
        frame, caller = self.frame, self._row.get("cfa")
        anchors = [] if frame.base is None else [(_NUMBERS["rbp"], 8 + 8 * frame.base)]
        if frame.size is None:
            anchors.append((_NUMBERS["rsp"], 8 + 8 * len(frame.pushed)))
        places = {_NUMBERS[name]: -8 - 8 * count for name, count in frame.ever_pushed.items()}
        places[_RETURN_ADDRESS] = -8
        rules = {n: rule for n in self._row if isinstance(n, int) and (rule := self._rule(n))}
        return (
            caller is not None
            and caller.expr is None
            and (caller.reg, caller.offset) in anchors
            and _RETURN_ADDRESS in rules
            and all(rule == (RegisterRule.OFFSET, places.get(n)) for n, rule in rules.items())
        )
