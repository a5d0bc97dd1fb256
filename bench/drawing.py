"""The few SVG shapes that the plots are made of."""

from collections.abc import Iterable
from html import escape

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#555555")


def text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(text)}</text>'


def line(x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<path d="M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}" stroke="#cccccc"/>'


def mark(x: float, y: float, side: int) -> str:
    """Ours is filled, so that the plot can be read without colour."""
    fill = "none" if side else COLOURS[0]
    paint = f'fill="{fill}" stroke="{COLOURS[side % len(COLOURS)]}" stroke-width="2"'
    if side % 2:
        return f'<rect x="{x - 4:.0f}" y="{y - 4:.0f}" width="8" height="8" {paint}/>'
    return f'<circle cx="{x:.0f}" cy="{y:.0f}" r="5" {paint}/>'


def curve(points: Iterable[tuple[float, float]], side: int) -> str:
    path = "L".join(f"{x:.0f} {y:.0f}" for x, y in points)
    return f'<path d="M{path}" fill="none" stroke="{COLOURS[side % len(COLOURS)]}"/>'


def moved(x: float, y: float, parts: Iterable[str]) -> str:
    return "\n".join([f'<g transform="translate({x:.0f} {y:.0f})">', *parts, "</g>"])


def document(width: int, height: int, parts: Iterable[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="13">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )
