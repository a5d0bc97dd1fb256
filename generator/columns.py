"""Aligns the cells of a table of text in columns."""

from collections.abc import Sequence


def aligned(rows: Sequence[Sequence[str]], right: slice = slice(0)) -> list[str]:
    """Returns a line for each row. The columns in `right` are set right, and the others left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    set_right = range(len(widths))[right]
    return [
        "  ".join(
            cell.rjust(widths[i]) if i in set_right else cell.ljust(widths[i])
            for i, cell in enumerate(row)
        ).rstrip()
        for row in rows
    ]
