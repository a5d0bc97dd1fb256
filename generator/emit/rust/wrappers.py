"""Derives a safe Rust function from a C signature.

An object that is read becomes a reference, and one that is written becomes a result. An array
becomes a slice, whose length is checked. A count that a slice's length gives is no parameter.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...interface import CType, Function, Param
from .spelling import (
    camel_case,
    doc_lines,
    identifier,
    length_expression,
    type_name,
    without_prefix,
)

_VALUES = CType.ELEMENT, CType.WIDE
_RNG = "rng: impl FnMut(&mut [u8]) -> Result<(), E>"


class SafeFunction(NamedTuple):
    owner: str  # the type whose method it is, or empty for a free function
    doc: list[str]
    signature: str
    must_use: bool
    body: list[str]


def is_newtype(size: str) -> bool:
    """Tells whether the objects with this key of `Family.object_sizes` are bytes with a type."""
    return size not in ("element", "wide", "encoded")


def wrappers_of(function: Function) -> Iterator[SafeFunction]:
    """Yields none if an array's length is not stated, and a second one that takes an `rng`."""
    pointers = [p for p in function.params if p.access != "value"]
    draws = any(p.type is CType.RNG for p in function.params)
    if all(p.size or p.length or (draws and p.type is CType.VOID) for p in pointers):
        yield _Derivation(function, own_rng=False).wrapper()
        if draws:
            yield _Derivation(function, own_rng=True).wrapper()


def object_key(param: Param) -> str | None:
    """Returns the key of the object that a parameter points to, or holds `count` of."""
    batch = re.fullmatch(r"count \* P_(\w+)_BYTES", param.length or "")
    return batch[1].lower() if batch else param.size


def _batch_of(param: Param) -> str | None:
    """Returns that key if the parameter is an array of objects that have a type."""
    key = object_key(param)
    return key if key and param.length and is_newtype(key) else None


class _Derivation:
    """Each parameter of the C function adds its part to the Rust function."""

    def __init__(self, function: Function, own_rng: bool) -> None:
        self.function, self.own_rng = function, own_rng
        self.params: list[str] = []
        self.counts: list[str] = []  # statements that find a count from a slice
        self.checks: list[str] = []  # conditions on the lengths of slices
        self.lengths: list[str] = []  # the same, for the reader
        self.locals: list[str] = []
        self.arguments: list[str] = []
        self.results: dict[str, str] = {}  # each one's type, by its expression
        self.owner = ""
        self._fitting: set[str] = set()  # the slices that give a count exactly
        found = {p.name for p in function.params if p.type is CType.SIZE and self._find_count(p)}
        for param in function.params:
            if param.name in found:
                self.arguments.append(identifier(param.name))
            elif param.access == "value" or param.type is CType.VOID:
                self._value(param)
            elif param.size:
                self._object(param, param.size)
            elif key := _batch_of(param):
                self._batch(param, key)
            else:
                self._slice(param)

    def _find_count(self, count: Param) -> bool:
        """Looks for an array whose length is the count times constants."""
        options = []
        for array in self.function.params:
            name, factors = identifier(array.name), (array.length or "").split(" * ")
            if array.each == count.name:
                options.append((f"{name}.first().map_or(0, |block| block.len())", ""))
            if count.name not in factors or (_batch_of(array) and array.access == "write"):
                continue
            factors.remove(count.name)
            if not factors or _batch_of(array):
                options.insert(0, (f"{name}.len()", array.name))
            elif all(f.isdigit() or (f.startswith("P_") and f.isidentifier()) for f in factors):
                options.append((without_prefix(" / ".join([f"{name}.len()", *factors])), ""))
        if options:
            expression, fitting = options[0]
            self.counts.append(f"let {identifier(count.name)} = {expression};")
            self._fitting.add(fitting)
        return bool(options)

    def _value(self, param: Param) -> None:
        name = identifier(param.name)
        if param.type is CType.RNG and self.own_rng:
            self.params.append(_RNG)
            self.locals.append("let mut rng = support::Source::new(rng);")
            self.arguments.append("rng.function()")
        elif param.type is CType.RNG:
            self.arguments.append("None")
        elif param.type is CType.VOID:
            self.arguments.append("rng.context()" if self.own_rng else "core::ptr::null_mut()")
        elif param.name == "bit":
            self.params.append("bit: bool")
            self.arguments.append("bit.into()")
        else:
            self.params.append(f"{name}: {type_name(param.type)}")
            self.arguments.append(name)

    def _object(self, param: Param, size: str) -> None:
        name, writes = identifier(param.name), param.access == "write"
        pointer = "as_mut_ptr()" if writes else "as_ptr()"
        if param.type in _VALUES:
            kind = type_name(param.type)
            empty, argument = f"{kind}::ZERO", f"&mut {name}" if writes else name
        elif is_newtype(size):
            kind = camel_case(size)
            empty = f"{kind}(support::Bytes::zeroed({size.upper()}_BYTES))"
            argument = f"{name}.0.{pointer}"
        else:
            kind, empty = f"[u8; {size.upper()}_BYTES]", f"[0; {size.upper()}_BYTES]"
            argument = f"{name}.{pointer}"
        reference = "&mut " if writes else "&"
        if writes and not param.in_place:
            self.locals.append(f"let mut {name} = {empty};")
            self.results[f"{name}.taken()" if kind == "Element" else name] = kind
        elif param.type in _VALUES and not self.params:
            self.owner, argument = kind, "self"
            self.params.append(f"{reference}self")
        else:
            argument = name if param.type in _VALUES else argument
            self.params.append(f"{name}: {reference}{kind}")
        self.arguments.append(argument)

    def _batch(self, param: Param, key: str) -> None:
        name, kind, size = identifier(param.name), camel_case(key), f"{key.upper()}_BYTES"
        if param.access == "write":
            zeroed = f"support::Bytes::<true>::zeroed(count.saturating_mul({size}))"
            self.locals.append(f"let mut {name} = {zeroed};")
            self.arguments.append(f"{name}.as_mut_ptr()")
            parts = f"{name}.chunks({size}).map(|one| {kind}(one.into())).collect()"
            self.results[parts] = f"Vec<{kind}>"
            return
        self.params.append(f"{name}: &[{kind}]")
        self._check(param, "count")
        self.locals.append(f"let {name} = support::joined({name}, {size});")
        self.arguments.append(f"{name}.as_ptr()")

    def _slice(self, param: Param) -> None:
        name, writes = identifier(param.name), param.access == "write"
        reference, pointer = ("&mut ", "as_mut_ptr()") if writes else ("&", "as_ptr()")
        kind = f"{reference}[{type_name(param.type)}]"
        self._check(param, str(param.length))
        if param.each:
            each = length_expression(param.each, self.function)
            self.checks.append(f"{name}.iter().all(|block| block.len() == {each})")
            self.lengths.append(f"each block of `{name}` has length `{without_prefix(param.each)}`")
            blocks = f"{name}.{'iter_mut' if writes else 'iter'}()"
            self.locals.append(f"let {name}: Vec<_> = {blocks}.map(|b| b.{pointer}).collect();")
            kind, pointer = f"{reference}[{kind}]", "as_ptr()"
        self.params.append(f"{name}: {kind}")
        self.arguments.append(f"{name}.{pointer}")

    def _check(self, param: Param, length: str) -> None:
        name = identifier(param.name)
        self.lengths.append(f"`{name}` has length `{without_prefix(length)}`")
        if param.name not in self._fitting:
            self.checks.append(f"{name}.len() == {length_expression(length, self.function)}")

    def _call(self) -> tuple[list[str], bool]:
        """Returns the statements that call the C, and whether they may return an error."""
        function = self.function
        call = f"unsafe {{ ffi::{identifier(function.name)}({', '.join(self.arguments)}) }}"
        if function.returns is CType.VOID:
            return [f"{call};"], False
        if all(p.access == "read" and p.type is CType.ELEMENT for p in function.params):
            self.results["answer != 0"] = "bool"
            return [f"let answer = {call};"], False
        check = "support::check(status)?;"
        if function.counts:
            check = f"let number = {check}"
            self.results["number"] = "usize"
        finish = ["rng.finish();"] if self.own_rng else []
        return [f"let status = {call};", *finish, check], True

    def wrapper(self) -> SafeFunction:
        call, has_status = self._call()
        checks = [f"support::require({check})?;" for check in self.checks]
        body = [*self.counts, *checks, *self.locals, *call]
        result, kind = (_tuple(list(parts)) for parts in (self.results, self.results.values()))
        can_fail = has_status or bool(checks)
        if self.function.name.startswith("from_") and kind == "Element":
            self.owner = self.owner or kind
        if can_fail:
            result, kind = f"Ok({result})", f"Result<{kind}, Error>"
        name = identifier(self.function.name)
        if self.own_rng:
            name = f"{self.function.name}_with_rng<E>"
        signature = f"{name}({', '.join(self.params)})"
        if kind != "()":
            signature, body = f"{signature} -> {kind}", [*body, result]
        return SafeFunction(self.owner, self._doc(), signature, kind != "()" and not can_fail, body)

    def _doc(self) -> list[str]:
        if self.own_rng:
            return doc_lines(
                f"Does what `{self.function.name}` does, with the randomness of `rng`, which fills "
                "the bytes that it is given. An error of `rng` becomes `Error::Random`."
            )
        paragraphs = [self.function.doc]
        written = (p for p in self.function.params if p.access == "write" and not p.in_place)
        names = [f"`{param.name}`" for param in written if param.size]
        said = [f"Returns {' and '.join(names)}."] if names else []
        if "self" in self.arguments:
            said.append(f"`self` is `{self.function.params[self.arguments.index('self')].name}`.")
        if self.checks:
            said.append(f"Gives `Error::Length` unless {', and '.join(self.lengths)}.")
        return doc_lines("\n\n".join([*paragraphs, " ".join(said)]).strip())


def _tuple(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"({', '.join(items)})"
