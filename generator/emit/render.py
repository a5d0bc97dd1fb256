"""The Jinja2 environment for headers, drivers and file skeletons."""

import re
import textwrap
from functools import cache

import jinja2

_ITEMS = [f"{byte}," for byte in range(256)]


def _comment(text: str, indent: int = 0) -> str:
    """A C comment, wrapped. A blank line parts paragraphs."""
    lines: list[str] = []
    for paragraph in text.replace("*/", "* /").replace("/*", "/ *").split("\n\n"):
        lines += [*textwrap.wrap(paragraph, 94 - indent), ""]
    joined = f"\n{' ' * indent} * ".join(lines[:-1]).replace("* \n", "*\n")
    return f"/* {joined} */"


def _c_bytes(data: bytes, indent: int = 4) -> str:
    """The inside of an array's initialiser."""
    items = [_ITEMS[byte] for byte in data]
    rows = ("".join(items[at : at + 32]) for at in range(0, len(data), 32))
    return "\n".join(" " * indent + row for row in rows)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__.rsplit(".", 2)[0]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(comment=_comment, c_bytes=_c_bytes)
    environment.tests["match"] = lambda text, pattern: re.match(pattern, text) is not None
    return environment


def render(template: str, /, **context: object) -> str:
    return _environment().get_template(template).render(context)
