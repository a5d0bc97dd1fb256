"""How Rust writes the names, types, lengths and comments of the C interface."""

import ast
import re
import textwrap

from ...interface import CType, Function, Param

_KEYWORDS = """
    Self abstract as async await become box break const continue crate do dyn else enum extern false
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self
    static struct super trait true try type typeof unsafe unsized use virtual where while yield
"""
_TYPES = {
    CType.VOID: "core::ffi::c_void",
    CType.INT: "i32",
    CType.UNSIGNED: "u32",
    CType.HALF_WORD: "u32",
    CType.SIZE: "usize",
    CType.ELEMENT: "Element",
    CType.WIDE: "Wide",
    CType.RNG: "Rng",
}
_SATURATING = {
    ast.Add: "usize::saturating_add",
    ast.Mult: "usize::saturating_mul",
    ast.LShift: "support::saturating_shl",
}


def identifier(name: str) -> str:
    if name == "in":
        return "input"
    return f"{name}_" if name in _KEYWORDS.split() else name


def camel_case(name: str) -> str:
    return name.title().replace("_", "")


def type_name(kind: CType) -> str:
    exact = re.fullmatch(r"uint(\d+)_t", kind.value)
    return f"u{exact[1]}" if exact else _TYPES[kind]


def declaration(function: Function) -> str:
    """Returns a function's line in an `extern` block."""

    def declared(param: Param) -> str:
        pointer = {"value": "", "read": "*const ", "write": "*mut "}[param.access]
        outer = "*const " if param.each else ""
        return f"{identifier(param.name)}: {outer}{pointer}{type_name(param.type)}"

    result = "" if function.returns is CType.VOID else f" -> {type_name(function.returns)}"
    return f"fn {identifier(function.name)}({', '.join(map(declared, function.params))}){result}"


def length_expression(length: str, function: Function) -> str:
    """Returns a length as Rust. One that overflows saturates, and then matches no slice."""
    values = {param.name: param.type for param in function.params if param.access == "value"}

    def spelled(node: ast.expr) -> str:
        if not any(isinstance(one, ast.Name) and one.id in values for one in ast.walk(node)):
            return without_prefix(ast.unparse(node))
        if isinstance(node, ast.Name):
            return identifier(node.id) + ("" if values[node.id] is CType.SIZE else " as usize")
        if isinstance(node, ast.BinOp) and type(node.op) in _SATURATING:
            return f"{_SATURATING[type(node.op)]}({spelled(node.left)}, {spelled(node.right)})"
        raise ValueError(f"{function.name}: the length {length} has more than +, * and <<")

    return spelled(ast.parse(length, mode="eval").body)


def without_prefix(text: str) -> str:
    return re.sub(r"\bP_", "", text)


def doc_lines(text: str) -> list[str]:
    """Wraps a comment of the header as Markdown, in which no formula may read as markup."""
    text = re.sub(r"\bP_ERROR_(\w+)", lambda m: f"`Error::{camel_case(m[1])}`", text)
    text = re.sub(r"`[^`]*`|(\[|<(?=\w))", lambda m: f"\\{m[1]}" if m[1] else m[0], text)
    # A line that starts with an operator would start a list.
    text = re.sub(r" (?=[-+*>#] |\d+[.)] )", "\0", without_prefix(text))
    lines = []
    for paragraph in text.split("\n\n"):
        lines += [*textwrap.wrap(paragraph, 90, break_long_words=False, break_on_hyphens=False), ""]
    return [line.replace("\0", " ") for line in lines[:-1]]
