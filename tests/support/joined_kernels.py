"""Compiles an output's C kernels from a few long files, for the tests that make many builds.

Most kernels take less time to compile than the compiler takes to start. No kernel shares a file
with one that it calls, so each gets the machine code that it would get alone, which
embedding/test_joined_kernels.py checks on x86-64. That does not hold in a build for size, where a
helper is inlined according to the number of its uses, nor for clang at -O0. Those are left as they
are.
"""

import hashlib
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from fieldsmith.emit.single_file import made_private

_DEFINITION = "\nKERNEL "
_FUNCTION = re.compile(r"(?m)^INTERNAL \w+ (\w+)\(")


def joining_arguments(folder, cc, cflags, asm):
    """Writes the joined files under build/, and gives the arguments with which make uses them."""
    if re.search(r"-O[sz]", cflags) or ("clang" in cc and "-O0" in cflags):
        return []
    arguments = ["-f", Path(__file__).with_suffix(".mk")]
    for target in (header.parent for header in sorted(folder.glob("src/*/kernels.h"))):
        texts = {path: path.read_text() for path in sorted(target.glob("*.c"))}
        kernels = {
            path: text
            for path, text in texts.items()
            if _DEFINITION in text and not (asm and _has_assembly(path))
        }
        sources = [path.relative_to(folder) for path in texts if path not in kernels]
        for layer in _layers(kernels.values()):
            joined = "".join(made_private(text, number) for number, text in enumerate(layer))
            digest = hashlib.sha256(f"{cc} {cflags}\n{joined}".encode()).hexdigest()[:16]
            path = Path(f"build/joined/{target.name}_{digest}.c")
            if not (folder / path).exists():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_text(joined)
            sources.append(f"src/../{path}")  # the Makefile takes sources from src/ alone
        arguments.append(f"{target.name.upper()}_C={' '.join(map(str, sources))}")
    return arguments


def _has_assembly(path):
    return path.with_suffix(".asm").exists() or path.with_suffix(".S").exists()


def _layers(texts):
    """Groups the kernels by the depth of their calls. Each declares itself, then its callees."""
    declared = {text: _FUNCTION.findall(text) for text in texts}
    callees = {own: others for own, *others in declared.values()}

    @cache
    def depth(symbol):
        return max((1 + depth(one) for one in callees[symbol] if one in callees), default=0)

    layers = defaultdict(list)
    for text, (own, *_) in declared.items():
        layers[depth(own)].append(text)
    return layers.values()
