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
        if target.has("permute2", kind, 8):
            return _by_permuting(args, picks, target)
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
    if (control := lookup_control(picks)) is not None:
        return a.lookup(a.builder.const(kind, control))
    if target.has("permute2", kind, 8):
        return _by_permuting(args, picks, target)
    sources = [{p // 16 for p in picks[at : at + 16] if p >= 0} for at in range(0, size, 16)]
    firsts = [min(source, default=0) for source in sources]
    if max(map(len, sources)) == 1:
        if not is_instruction([16 * first + i for first in firsts for i in range(16)]):
            return _by_halves(a, picks)
        within = [(i & ~15) | (p & 15) if p >= 0 else -1 for i, p in enumerate(picks)]
        return a.shuffle(firsts, 128).shuffle(within, 8)
    if -1 in picks and (masked := _by_whole_lanes(a, picks, 8)) is not None:
        return masked
    near = [p if p // 16 == i // 16 else -1 for i, p in enumerate(picks)]
    if max(near) < 0:  # all bytes cross, so each 128 bits start with those of their first source
        near = [p if p // 16 == firsts[i // 16] else -1 for i, p in enumerate(picks)]
    far = [p if n < 0 else -1 for p, n in zip(picks, near, strict=True)]
    return a.shuffle(near, 8) ^ a.shuffle(far, 8)


def _by_permuting(args: Sequence[Value], picks: Sequence[int], target: Target) -> Value:
    """Takes bytes from anywhere by one instruction, or by logic if each stays in its place."""
    k, kind = args[0].builder, args[0].type
    size = kind.size

    def bytes_of(side: int) -> Value:
        return k.const(kind, sum(0xFF << (8 * i) for i, p in enumerate(picks) if p // size == side))

    sides = sorted({p // size for p in picks if p >= 0})
    if len(args) == 2 and len(sides) == 1:
        return args[sides[0]].shuffle([p % size if p >= 0 else -1 for p in picks], 8)
    if min(picks) < 0:
        filled = [size + i if p < 0 else p for i, p in enumerate(picks)]
        if len(args) == 1:
            return _by_permuting([args[0], k.const(kind, 0)], filled, target)
        return args[0].shuffle(filled, 8, args[1]).without(bytes_of(-1))
    if all(p % size == i for i, p in enumerate(picks)):
        return bytes_of(1).select(args[-1], args[0])
    op = "permute" if len(args) == 1 else "permute2"
    in_words = all(p == (picks[i & ~3] & ~3) + i % 4 for i, p in enumerate(picks))
    step = 4 if in_words and target.has(op, kind, 32) else 1
    control = sum(p // step << (8 * i) for i, p in enumerate(picks) if i % step == 0)
    return k.emit(op, kind, (args[0], k.const(kind, control), *args[1:]), (8 * step,))


def lookup_control(picks: Sequence[int]) -> int | None:
    """Returns the constant with which `lookup` shuffles so, unless a byte leaves its 128 bits."""
    if any(p >= 0 and p // 16 != i // 16 for i, p in enumerate(picks)):
        return None
    return int.from_bytes(bytes(p % 16 if p >= 0 else 0x80 for p in picks), "little")


def _by_whole_lanes(a: Value, picks: tuple[int, ...], size: int) -> Value | None:
    """Moves lanes of `size` bytes and masks the result, if that gives the pattern."""
    lanes = [max(*picks[at : at + size], 0) // size for at in range(0, len(picks), size)]
    if any(p not in (-1, size * lanes[i // size] + i % size) for i, p in enumerate(picks)):
        return None
    return a.shuffle(lanes, 8 * size) & sum(0xFF << (8 * i) for i, p in enumerate(picks) if p >= 0)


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
    if (masked := _by_whole_lanes(a, picks, 4)) is not None:
        return masked
    size, terms = a.type.size, []
    for distance, mask in _masks(picks).items():
        sources = (i - distance // 8 for i in range(size))
        terms.append(a.shuffle([s if 0 <= s < size else -1 for s in sources], 8) & mask)
    return a.builder.xor_all(terms)


def _by_shifts(a: Value, picks: tuple[int, ...]) -> Value:
    """Moves the bytes by one shift and one mask for each distance."""
    terms = []
    for distance, mask in _masks(picks).items():
        moved = a << distance if distance >= 0 else a >> -distance
        ones = a.type.ones
        kept = (ones << distance) & ones if distance >= 0 else ones >> -distance
        terms.append(moved if mask == kept else moved & mask)
    return a.builder.xor_all(terms, a.type)
