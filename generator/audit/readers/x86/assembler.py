"""Runs the assembler that a build would run: nasm for .asm files, and the C compiler for .S."""

import io
import os
import re
import shlex
import subprocess
import tempfile
from bisect import bisect_right
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from elftools.elf.elffile import ELFFile

from ..lifting import UnreadableError

_SECONDS = 120
_MOST_BYTES = 1 << 26
_ELF_64, _X86_64 = b"\x7fELF\x02\x01", b"\x3e\x00"
# An assembler that knows these is recent enough for every target.
_PROBE = "endbr64\nvpclmulqdq ymm0, ymm0, ymm0, 0\nvgf2p8affineqb zmm0, zmm0, zmm0, 0\n"
_Command = tuple[str, ...]


class NoAssemblerError(UnreadableError):
    """This machine cannot assemble files of that syntax for x86-64 ELF."""


def _run(command: _Command, suffix: str, text: str) -> bytes:
    """Returns the object. The source stands alone in its folder, with nothing to include."""
    environment = {name: value for name, value in os.environ.items() if name != "NASMENV"}
    with tempfile.TemporaryDirectory(prefix="fieldsmith-") as folder:
        source, product = Path(folder, f"kernel.{suffix}"), Path(folder, "kernel.o")
        source.write_bytes(text.encode("latin-1"))
        try:
            done = subprocess.run(
                [*command, "-o", product.name, source.name],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise UnreadableError("the assembler does not finish") from None
        messages = done.stderr.decode(errors="replace")
        # A warning counts too, since it is how an assembler says that it cut a constant.
        if complaint := re.search(rf"{source.name}:(\d+):(?:\d+:)? *(.*)", messages):
            raise UnreadableError(f"line {complaint[1]}: the assembler says {complaint[2][:200]}")
        if done.returncode or not product.is_file() or product.stat().st_size > _MOST_BYTES:
            raise UnreadableError("the assembler makes no usable object of it")
        return product.read_bytes()


@cache
def _command(suffix: str, given: str, _search_path: str) -> _Command | None:
    """Returns the first command that makes x86-64 ELF objects of this syntax, if any does."""
    try:
        words = tuple(shlex.split(given))
    except ValueError:
        return None
    if suffix == "asm":
        probe, commands = _PROBE, [(*words, "-f", "elf64")]
    else:
        probe = f".intel_syntax noprefix\n{_PROBE}"
        commands = [(*words, "-c"), (*words, "--target=x86_64-linux-gnu", "-c")]
    for command in commands:
        try:
            data = _run(command, suffix, probe)
        except (OSError, UnreadableError):
            continue
        if data.startswith(_ELF_64) and data[18:20] == _X86_64:
            return command
    return None


@dataclass(frozen=True)
class Source:
    """A source is the text of one assembly file, whose suffix is "asm" or "S"."""

    text: str
    suffix: str

    def assemble(self, *flags: str) -> bytes:
        variable, default = ("NASM", "nasm") if self.suffix == "asm" else ("CC", "cc")
        given = os.environ.get(variable) or default
        command = _command(self.suffix, given, os.environ.get("PATH", ""))
        if command is None:
            raise NoAssemblerError(f"{given} is missing, too old, or not for x86-64 ELF")
        return _run((*command, *flags), self.suffix, self.text)

    @cached_property
    def _line_table(self) -> list[tuple[int, int]]:
        """Pairs offsets in the code with lines. It takes a second run, so it is made on demand."""
        flags = ("-g", "-F", "dwarf") if self.suffix == "asm" else ("-gdwarf-4",)
        debugging = ELFFile(io.BytesIO(self.assemble(*flags))).get_dwarf_info()
        programs = filter(None, map(debugging.line_program_for_CU, debugging.iter_CUs()))
        states = (entry.state for program in programs for entry in program.get_entries())
        return sorted((s.address, s.line) for s in states if s and not s.end_sequence)

    def line_at(self, offset: int) -> int:
        """Returns the number of the line that made the code at an offset, or 0 if unknown."""
        after = bisect_right(self._line_table, offset, key=lambda row: row[0])
        return self._line_table[after - 1][1] if after else 0

    def text_at(self, offset: int) -> str:
        return self.text.split("\n")[self.line_at(offset) - 1]
