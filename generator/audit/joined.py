"""Takes the one C file of `--single-file` apart again, into its kernels and everything else."""

import re
from collections.abc import Callable

_MARKER = re.compile(r"(?m)^/\* ---- (src/\S+) ---- \*/\n")
_END = re.compile(r"(?m)^\}\n(?:(?:#.*)?\n)*")  # a kernel's function, and the lines that close it
_HEADER = re.compile(r"(?s)#ifndef \w+_KERNELS_(\w+)_H\n.*?(?=#ifndef \w+_KERNELS_|/\* ---- |\Z)")


def split_joined(text: str, is_kernel: Callable[[str], bool]) -> tuple[str, dict[str, str]]:
    """Returns the text without its kernels, and each part by the path that it would have had."""
    rest, *marked = _MARKER.split(text)
    parts = {f"src/{found[1].lower()}/kernels.h": found[0] for found in _HEADER.finditer(text)}
    for number, (path, part) in enumerate(zip(marked[::2], marked[1::2], strict=True)):
        end = _END.search(part) if is_kernel(path) and path not in parts else None
        cut = end.end() if end else 0
        parts.setdefault(path, re.sub(rf"\b(c\d+)_{number}\b", r"\1", part[: cut or None]))
        rest += f"/* ---- {path} ---- */\n{part[cut:]}"
    return rest, parts
