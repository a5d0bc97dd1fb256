"""Takes apart a byte shuffle that is no single instruction."""

from collections.abc import Iterator, Sequence

from ...ir import V128, Node, Value
from ...targets import Target


def lower_shuffle(args: Sequence[Value], picks: tuple[int, ...], target: Target) -> Value:
    a, kind = args[0], args[0].type
    size = kind.size

    def is_instruction(pattern: Sequence[int]) -> bool:
        return target.instruction(Node(0, "shuffle", kind, imm=tuple(pattern)), kind) is not None

    if len(args) == 2:
        swapped = [-1 if p < 0 else p ^ size for p in picks]
        if is_instruction(swapped):
            return args[1].shuffle(swapped, 8, a)
        sides = [[p % size if p // size == side else -1 for p in picks] for side in (0, 1)]
        blend = [i + size if p >= size else i for i, p in enumerate(picks)]
        moved = []
        for arg, side in zip(args, sides, strict=True):
            # Where a blend follows, the bytes that it drops are free to be anything.
            options = _completions(side) if min(picks) >= 0 and is_instruction(blend) else ()
            full = next((o for o in options if o == list(range(size)) or is_instruction(o)), side)
            moved.append(arg.shuffle(full, 8))
        if min(picks) >= 0 and is_instruction(blend):
            return moved[0].shuffle(blend, 8, moved[1])
        return moved[0] ^ moved[1]
    if not kind.is_vector or all(p in (i, -1) for i, p in enumerate(picks)):
        return _by_shifts(a, picks)
    if not target.has("lookup", kind):
        return _by_byte_shifts(a, picks) if kind is V128 else _by_halves(a, picks)
    near = [p if p // 16 == i // 16 else -1 for i, p in enumerate(picks)]
    if tuple(near) == picks:
        control = bytes(p % 16 if p >= 0 else 0x80 for p in picks)
        return a.lookup(a.builder.const(kind, int.from_bytes(control, "little")))
    sources = [{p // 16 for p in picks[at : at + 16] if p >= 0} for at in range(0, size, 16)]
    firsts = [min(source, default=0) for source in sources]
    if max(map(len, sources)) == 1:
        if not is_instruction([16 * first + i for first in firsts for i in range(16)]):
            return _by_halves(a, picks)
        within = [(i & ~15) | (p & 15) if p >= 0 else -1 for i, p in enumerate(picks)]
        return a.shuffle(firsts, 128).shuffle(within, 8)
    words = [max(*picks[at : at + 8], 0) // 8 for at in range(0, size, 8)]
    if -1 in picks and all(p in (-1, 8 * words[i // 8] + i % 8) for i, p in enumerate(picks)):
        return a.shuffle(words, 64) & sum(0xFF << (8 * i) for i, p in enumerate(picks) if p >= 0)
    if max(near) < 0:  # all bytes cross, so each 128 bits start with those of their first source
        near = [p if p // 16 == firsts[i // 16] else -1 for i, p in enumerate(picks)]
    far = [p if n < 0 else -1 for p, n in zip(picks, near, strict=True)]
    return a.shuffle(near, 8) ^ a.shuffle(far, 8)


def _by_halves(a: Value, picks: tuple[int, ...]) -> Value:
    """Makes each half of the result by a shuffle of the operand's two halves."""
    half = a.type.half
    low, high = a.resize(half), a.high()
    return low.shuffle(picks[: half.size], 8, high).join(low.shuffle(picks[half.size :], 8, high))


def _completions(picks: list[int]) -> Iterator[list[int]]:
    """Yields the pattern with its zero bytes kept in place, or copied from a neighbouring lane."""
    yield [i if p < 0 else p for i, p in enumerate(picks)]
    for distance in (4, 8, 2):
        yield [picks[i ^ distance] if p < 0 else p for i, p in enumerate(picks)]


def _masks(picks: tuple[int, ...]) -> dict[int, int]:
    """Maps each distance in bits that some byte moves up to the bytes that arrive so."""
    masks: dict[int, int] = {}
    for i, pick in enumerate(picks):
        if pick >= 0:
            masks[8 * (i - pick)] = masks.get(8 * (i - pick), 0) | (0xFF << (8 * i))
    return masks


def _by_byte_shifts(a: Value, picks: tuple[int, ...]) -> Value:
    """Moves a vector's whole doublewords by one shuffle, and anything else distance by distance."""
    size = a.type.size
    kept = sum(0xFF << (8 * i) for i, pick in enumerate(picks) if pick >= 0)
    doublewords = [max(*picks[at : at + 4], 0) // 4 for at in range(0, size, 4)]
    if all(p in (-1, 4 * doublewords[i // 4] + i % 4) for i, p in enumerate(picks)):
        return a.shuffle(doublewords, 32) & kept
    terms = []
    for distance, mask in _masks(picks).items():
        sources = (i - distance // 8 for i in range(size))
        terms.append(a.shuffle([s if 0 <= s < size else -1 for s in sources], 8) & mask)
    return a.builder.xor_all(terms)


def _by_shifts(a: Value, picks: tuple[int, ...]) -> Value:
    """Moves the bytes by one shift and one mask for each distance."""
    terms = []
    for distance, mask in _masks(picks).items():
        moved = a << distance if distance >= 0 else a >> -distance
        kept = (
            (a.type.ones << distance) & a.type.ones if distance >= 0 else a.type.ones >> -distance
        )
        terms.append(moved if mask == kept else moved & mask)
    return a.builder.xor_all(terms, a.type)
