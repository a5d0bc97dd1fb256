"""The Jinja2 environment for headers, drivers and file skeletons."""

import re
import textwrap
from functools import cache

import jinja2

from .. import resources

_ITEMS = [f"{byte}," for byte in range(256)]


def _comment(text: str, indent: int = 0) -> str:
    """Wraps text as a C comment. A blank line parts paragraphs."""
    lines: list[str] = []
    for paragraph in text.replace("*/", "* /").replace("/*", "/ *").split("\n\n"):
        lines += [*textwrap.wrap(paragraph, 94 - indent), ""]
    joined = f"\n{' ' * indent} * ".join(lines[:-1]).replace("* \n", "*\n")
    return f"/* {joined} */"


def _c_bytes(data: bytes, indent: int = 4) -> str:
    """Returns the inside of an array's initialiser."""
    items = [_ITEMS[byte] for byte in data]
    rows = ("".join(items[at : at + 32]) for at in range(0, len(data), 32))
    return "\n".join(" " * indent + row for row in rows)


def _loader() -> jinja2.BaseLoader:
    """Finds "cfs/sign.c.j2" in families/cfs/templates, and the shared ones in templates."""
    folders = resources.PACKAGE.glob("families/*/templates")
    families = {folder.parent.name: jinja2.FileSystemLoader(folder) for folder in folders}
    shared = jinja2.FileSystemLoader(resources.PACKAGE / "templates")
    return jinja2.ChoiceLoader([shared, jinja2.PrefixLoader(families)])


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=_loader(),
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
