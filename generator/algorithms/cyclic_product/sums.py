"""Sums of byte strings that are shifted by whole bytes. A shift is only an unaligned load."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from ...ir import Index, Pointer, Type, Value

_FEWEST_TRIPS = 3


class ShiftedBytes(NamedTuple):
    """The `size` bytes at `offset` in the source are added to the result from byte `shift` on."""

    offset: int
    size: int
    shift: int


class _Window(NamedTuple):
    """A term's share of a word of the result is the bytes in `kept`, from `distance` further on."""

    distance: int
    kept: range


def _windows(
    terms: Sequence[ShiftedBytes], start: int, size: int, is_padded: bool
) -> list[_Window]:
    windows = []
    for term in terms:
        kept = range(max(term.shift - start, 0), min(term.shift + term.size - start, size))
        if kept:
            windows.append(_Window(term.offset - term.shift, range(size) if is_padded else kept))
    return windows


def _word_of_sum(source: Pointer, at: Index, windows: Sequence[_Window], word: Type) -> Value:
    """Terms that need the same mask are added before it is applied."""
    k, by_mask = at.builder, defaultdict(list)
    for distance, kept in windows:
        place = source + at + distance
        if kept.start and place.offset.constant < 0:  # it would start before the buffer
            value = (place + kept.start).load(word)
            value = value.shuffle([max(i - kept.start, -1) for i in range(word.size)], 8)
        else:
            value = place.load(word)
        by_mask[(1 << (8 * kept.stop)) - (1 << (8 * kept.start))].append(value)
    return k.xor_all((k.xor_all(values) & mask for mask, values in by_mask.items()), word)


def store_sum(
    to: Pointer,
    size: int,
    source: Pointer,
    terms: Sequence[ShiftedBytes],
    word: Type,
    is_padded: bool,
) -> None:
    """Writes `size` bytes of the sum, a multiple of the word. It reads up to a word past a term.

    If `is_padded`, a word of zeros lies on each side of every term, and nothing needs a mask.
    """
    k, starts = to.offset.builder, range(0, size, word.size)
    for windows, run in groupby(starts, lambda at: _windows(terms, at, word.size, is_padded)):
        first, *others = run
        length = (1 + len(others)) * word.size
        is_long = length >= _FEWEST_TRIPS * word.size
        for at in k.loop(length, stride=word.size) if is_long else range(0, length, word.size):
            start = k.index(at) + first
            (to + start).store(_word_of_sum(source, start, windows, word))
