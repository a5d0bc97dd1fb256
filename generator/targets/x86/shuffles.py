"""Finds the x86 instruction for a byte pattern, by trying each instruction on labelled bytes."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from ...ir import Node, Type, word_type
from ..model import Instruction, Selector
from .intrinsics import prefix

Bytes = tuple[int, ...]
_Filter = Callable[[Instruction], Instruction | None]
_ZERO = -1
VEX_ONLY = "vpblendd", "vpblendw", "vperm2i128"
_EVEX_ONLY = "valignd", "vshufi64x2"


class _Candidate(NamedTuple):
    result: Bytes  # what the instruction makes of its operands
    mnemonic: str
    intrinsic: str
    imm: int | None
    timing: str


def _lanes(value: Bytes, size: int) -> list[Bytes]:
    return [value[i : i + size] for i in range(0, len(value), size)]


def _join(parts: list[Bytes]) -> Bytes:
    return tuple(byte for part in parts for byte in part)


def _pick_four(parts: list[Bytes], imm: int) -> list[Bytes]:
    return [parts[(i & ~3) | ((imm >> (2 * (i & 3))) & 3)] for i in range(len(parts))]


def _one_source(a: Bytes) -> Iterator[_Candidate]:
    """Yields each instruction that works within 128 bits of `a`. The cheapest come first."""
    for imm in range(256):
        result = _join(_pick_four(_lanes(a, 4), imm))
        yield _Candidate(result, "vpshufd", "shuffle_epi32", imm, "shuffle")
    words = _lanes(a, 2)
    for imm in range(256):
        picked = _pick_four(words, imm)
        for side, name in enumerate(("lo", "hi")):
            result = _join([picked[i] if i // 4 % 2 == side else w for i, w in enumerate(words)])
            yield _Candidate(result, f"vpshuf{name[0]}w", f"shuffle{name}_epi16", imm, "shuffle")
    for size, letter in ((16, "dq"), (8, "q"), (4, "d"), (2, "w")):
        whole = "b{}_epi128" if len(a) == 64 else f"{{}}_si{8 * len(a)}"
        name = whole if size == 16 else f"{{}}_epi{8 * size}"
        for n in range(1, size):
            fill, imm = (_ZERO,) * n, n if size == 16 else 8 * n
            left = _join([fill + lane[:-n] for lane in _lanes(a, size)])
            right = _join([lane[n:] + fill for lane in _lanes(a, size)])
            yield _Candidate(left, f"vpsll{letter}", name.format("slli"), imm, "vector_shift")
            yield _Candidate(right, f"vpsrl{letter}", name.format("srli"), imm, "vector_shift")


def _two_sources(a: Bytes, b: Bytes) -> Iterator[_Candidate]:
    halves = list(zip(_lanes(a, 16), _lanes(b, 16), strict=True))
    for size, mnemonic, name in ((4, "vpblendd", "blend_epi32"), (2, "vpblendw", "blend_epi16")):
        pairs = list(zip(_lanes(a, size), _lanes(b, size), strict=True))
        for imm in range(1 << min(8, len(pairs))):
            result = _join([pair[(imm >> (i % 8)) & 1] for i, pair in enumerate(pairs)])
            yield _Candidate(result, mnemonic, name, imm, "vector_logic")
    for size, letters in ((8, "qdq"), (4, "dq"), (2, "wd"), (1, "bw")):
        for start, side in ((0, "lo"), (8, "hi")):
            starts = range(start, start + 8, size)
            result = _join([x[i : i + size] for xs in halves for i in starts for x in xs])
            name = f"unpack{side}_epi{8 * size}"
            yield _Candidate(result, f"vpunpck{side[0]}{letters}", name, None, "shuffle")
    for n in range(1, 16):
        result = _join([(y + x)[n : n + 16] for x, y in halves])
        yield _Candidate(result, "vpalignr", "alignr_epi8", n, "shuffle")
    quads = [(_lanes(x, 4), _lanes(y, 4)) for x, y in halves]
    for imm in range(256):
        result = _join([xy[i // 2][(imm >> (2 * i)) & 3] for xy in quads for i in range(4)])
        yield _Candidate(result, "vshufps", "shuffle_ps", imm, "shuffle")
    if len(a) == 32:
        choices = dict(enumerate(_lanes(a + b, 16))) | {8: (_ZERO,) * 16}
        for low, high in product(choices, repeat=2):
            result, imm = choices[low] + choices[high], low | (high << 4)
            yield _Candidate(result, "vperm2i128", "permute2x128_si256", imm, "permute_halves")


def _across_halves(a: Bytes) -> Iterator[_Candidate]:
    name = "permute4x64_epi64" if len(a) == 32 else "permutex_epi64"
    for imm in range(256 if len(a) > 16 else 0):
        result = _join(_pick_four(_lanes(a, 8), imm))
        yield _Candidate(result, "vpermq", name, imm, "permute_words")


def _two_across_halves(a: Bytes, b: Bytes) -> Iterator[_Candidate]:
    """Yields the instructions that came with AVX-512."""
    count = len(a) // 16
    if count == 1:
        return
    bits, quarters = count // 2, (_lanes(a, 16), _lanes(b, 16))
    for imm in range(1 << (bits * count)):
        result = _join(
            [quarters[2 * i // count][(imm >> (bits * i)) % count] for i in range(count)]
        )
        yield _Candidate(result, "vshufi64x2", "shuffle_i64x2", imm, "permute_halves")
    for n in range(1, len(a) // 4):
        result = (b + a)[4 * n : 4 * n + len(a)]
        yield _Candidate(result, "valignd", "alignr_epi32", n, "permute_words")


def _written(size: int, operands: tuple[int, ...], candidate: _Candidate) -> Instruction:
    _, mnemonic, name, imm, timing = candidate
    args = ", ".join([f"{{{i}}}" for i in operands] + ([] if imm is None else [hex(imm)]))
    needs_registers = timing == "vector_shift" or len(set(operands)) < len(operands)
    fold = None if needs_registers else operands[-1]
    c = f"{prefix(word_type(8 * size))}_{name}({args})"
    if name.endswith("_ps"):
        c = f"(__m{8 * size}i)" + c.replace("{", f"(__m{8 * size}){{")
    return Instruction(c, f"{mnemonic} {{d}}, {args}", timing, fold)


@cache
def _patterns(size: int, allowed: _Filter) -> dict[Bytes, Instruction]:
    sources = tuple(range(size)), tuple(range(size, 2 * size))
    one = [((0,), candidate) for candidate in _one_source(sources[0])]
    two, far = (
        [
            ((i, j), candidate)
            for i, j in ((0, 0), (0, 1), (1, 0))
            for candidate in candidates(sources[i], sources[j])
        ]
        for candidates in (_two_sources, _two_across_halves)
    )
    two.sort(key=lambda option: option[1].mnemonic == "vshufps")  # it is of the other domain
    across = [((0,), candidate) for candidate in _across_halves(sources[0])]
    found: dict[Bytes, Instruction] = {}
    for operands, how in (*one, *two, *across, *far):
        if how.result not in found and (instruction := allowed(_written(size, operands, how))):
            found[how.result] = instruction
    return found


def _unless_evex_only(instruction: Instruction) -> Instruction | None:
    return None if instruction.asm.startswith(_EVEX_ONLY) else instruction


def shuffles(kinds: tuple[Type, ...], allowed: _Filter = _unless_evex_only) -> Selector:
    """`allowed` turns an instruction into the instruction set's own, or refuses it."""

    def find(node: Node) -> Instruction | None:
        return _patterns(node.type.size, allowed).get(node.imm) if node.type in kinds else None

    def nodes() -> Iterator[Node]:
        for kind in kinds:
            yield from (Node(0, "shuffle", kind, imm=p) for p in _patterns(kind.size, allowed))

    return Selector(find, nodes)
