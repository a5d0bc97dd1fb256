"""Makes an output folder a Cargo package, with a safe wrapper derived from the typed signatures."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ...family import Family
from ...ir import W64
from ..link import Unit
from ..render import render
from .spelling import camel_case, declaration, doc_lines, identifier
from .wrappers import is_newtype, object_key, wrappers_of

_PUBLIC_OBJECTS = ("public_key", "ciphertext", "signature")  # any other is taken for a secret
_OPERATORS = ("add", "sub", "mul", "neg", "equal")  # field.rs.j2 gives these their traits


def cargo_package(
    family: Family[Any],
    units: Sequence[Unit],
    header: str,
    sources: Sequence[str],
    context: Mapping[str, object],
) -> dict[str, str]:
    """Returns the package's files by path. The constants and errors are those of the `header`."""
    kept, sizes = family.kept_functions(), family.object_sizes()
    constants, errors = _macros(header, family.spec.output.prefix.upper())
    is_field = family.interface == "field"
    used = {object_key(param) for function in kept.values() for param in function.params}
    newtypes = [key for key in sizes if key in used and is_newtype(key)]
    plain = (one for one in kept.values() if not (is_field and one.name in _OPERATORS))
    own = {
        "kept": kept,
        "sources": sources,
        "sizes": sizes,
        "stores_words": _stores_words([unit for unit in units if unit.kernel.name == "mul"]),
        "constants": {f"{key.upper()}_BYTES": sizes[key] for key in newtypes} | constants,
        "errors": errors,
        "newtypes": {key: key not in _PUBLIC_OBJECTS for key in newtypes},
        "wrappers": [wrapper for one in plain for wrapper in wrappers_of(one)],
        "camel_case": camel_case,
        "declaration": declaration,
        "doc_lines": doc_lines,
        "identifier": identifier,
    }
    paths = "Cargo.toml", "build.rs", "src/lib.rs", "src/ffi.rs", "src/support.rs", "src/tests.rs"
    return {
        path: render(f"rust/{path.removeprefix('src/')}.j2", **{**context, **own}) for path in paths
    }


def _stores_words(products: Sequence[Unit]) -> bool:
    """Tells whether the product of the last target with assembly is stored in words."""
    last = [unit for unit in products if unit.target.assembly][-1:] or products[:1]
    return {node.type for unit in last for node in unit.kernel.nodes if node.op == "store"} == {W64}


def _macros(header: str, prefix: str) -> tuple[dict[str, int], dict[int, tuple[str, str]]]:
    """Returns the header's numbers by name, and its errors' names and meanings by code."""
    constants, errors = {}, {}
    pattern = rf"(?m)^#define {prefix}_(\w+) \(?(-?\d+)\)?(?: +/\* (.*) \*/)?$"
    for name, number, meaning in re.findall(pattern, header):
        if name.startswith("ERROR_"):
            errors[int(number)] = camel_case(name.removeprefix("ERROR_")), meaning or name.lower()
        elif 0 <= int(number) < 2**32:  # it fits a usize on any machine
            constants[name] = int(number)
    return constants, errors
