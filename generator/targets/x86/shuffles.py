"""Finds the AVX2 instruction for a byte pattern, by trying each instruction on labelled bytes."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from ...ir import Node, Type
from ..model import Instruction, Selector

Bytes = tuple[int, ...]
_Filter = Callable[[Instruction], Instruction | None]
_ZERO = -1


class _Candidate(NamedTuple):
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


def _one_source(a: Bytes) -> Iterator[tuple[Bytes, _Candidate]]:
    """Yields each instruction with what it makes of `a`. The cheapest come first."""
    for imm in range(256):
        yield (
            _join(_pick_four(_lanes(a, 4), imm)),
            _Candidate("vpshufd", "shuffle_epi32", imm, "shuffle"),
        )
    for imm in range(256):
        words = _lanes(a, 2)
        picked = _pick_four(words, imm)
        for side, name in enumerate(("lo", "hi")):
            result = _join(
                [(picked if (i >> 2) & 1 == side else words)[i] for i in range(len(words))]
            )
            yield result, _Candidate(f"vpshuf{name[0]}w", f"shuffle{name}_epi16", imm, "shuffle")
    for size, letter, suffix in (
        (16, "dq", "si"),
        (8, "q", "epi64"),
        (4, "d", "epi32"),
        (2, "w", "epi16"),
    ):
        for n in range(1, size):
            fill, imm = (_ZERO,) * n, n if size == 16 else 8 * n
            name = f"si{8 * len(a)}" if size == 16 else suffix
            left = _join([fill + lane[:-n] for lane in _lanes(a, size)])
            right = _join([lane[n:] + fill for lane in _lanes(a, size)])
            yield left, _Candidate(f"vpsll{letter}", f"slli_{name}", imm, "vector_shift")
            yield right, _Candidate(f"vpsrl{letter}", f"srli_{name}", imm, "vector_shift")


def _two_sources(a: Bytes, b: Bytes) -> Iterator[tuple[Bytes, _Candidate]]:
    halves = list(zip(_lanes(a, 16), _lanes(b, 16), strict=True))
    for size, mnemonic, name in ((4, "vpblendd", "blend_epi32"), (2, "vpblendw", "blend_epi16")):
        pairs = list(zip(_lanes(a, size), _lanes(b, size), strict=True))
        for imm in range(1 << min(8, len(pairs))):
            blend = _join([pair[(imm >> (i % 8)) & 1] for i, pair in enumerate(pairs)])
            yield blend, _Candidate(mnemonic, name, imm, "vector_logic")
    for size, letters in ((8, "qdq"), (4, "dq"), (2, "wd"), (1, "bw")):
        for start, side, name in ((0, "l", "lo"), (8, "h", "hi")):
            parts = [
                x[i : i + size] for xs in halves for i in range(start, start + 8, size) for x in xs
            ]
            yield (
                _join(parts),
                _Candidate(
                    f"vpunpck{side}{letters}", f"unpack{name}_epi{8 * size}", None, "shuffle"
                ),
            )
    for n in range(1, 16):
        yield (
            _join([(y + x)[n : n + 16] for x, y in halves]),
            _Candidate("vpalignr", "alignr_epi8", n, "shuffle"),
        )
    quads = [(_lanes(x, 4), _lanes(y, 4)) for x, y in halves]
    for imm in range(256):
        parts = [xy[i // 2][(imm >> (2 * i)) & 3] for xy in quads for i in range(4)]
        yield _join(parts), _Candidate("vshufps", "shuffle_ps", imm, "shuffle")
    if len(a) == 32:
        choices = dict(enumerate(_lanes(a + b, 16))) | {8: (_ZERO,) * 16}
        for low in choices:
            for high in choices:
                result = choices[low] + choices[high]
                yield (
                    result,
                    _Candidate(
                        "vperm2i128", "permute2x128_si256", low | (high << 4), "permute_halves"
                    ),
                )


def _written(size: int, operands: tuple[int, ...], candidate: _Candidate) -> Instruction:
    mnemonic, name, imm, timing = candidate
    args = ", ".join([f"{{{i}}}" for i in operands] + ([] if imm is None else [hex(imm)]))
    prefix = "_mm256" if size == 32 else "_mm"
    needs_registers = timing == "vector_shift" or len(set(operands)) < len(operands)
    fold = None if needs_registers else operands[-1]
    c = f"{prefix}_{name}({args})"
    if name.endswith("_ps"):
        c = f"(__m{8 * size}i)" + c.replace("{", f"(__m{8 * size}){{")
    return Instruction(c, f"{mnemonic} {{d}}, {args}", timing, fold)


@cache
def _patterns(size: int, allowed: _Filter) -> dict[Bytes, Instruction]:
    sources = tuple(range(size)), tuple(range(size, 2 * size))
    candidates = [(result, (0,), how) for result, how in _one_source(sources[0])]
    two = [
        (result, order, how)
        for order in ((0, 0), (0, 1), (1, 0))
        for result, how in _two_sources(sources[order[0]], sources[order[1]])
    ]
    across = [
        (
            _join(_pick_four(_lanes(sources[0], 8), imm)),
            (0,),
            _Candidate("vpermq", "permute4x64_epi64", imm, "permute_words"),
        )
        for imm in range(256 if size == 32 else 0)
    ]
    found: dict[Bytes, Instruction] = {}
    two.sort(key=lambda option: option[2].mnemonic == "vshufps")  # it is of the other domain
    for result, operands, how in (*candidates, *two, *across):
        if result not in found and (instruction := allowed(_written(size, operands, how))):
            found[result] = instruction
    return found


def _as_it_is(instruction: Instruction) -> Instruction:
    return instruction


def shuffles(kinds: tuple[Type, ...], allowed: _Filter = _as_it_is) -> Selector:
    """`allowed` turns an AVX2 instruction into the instruction set's own, or refuses it."""

    def find(node: Node) -> Instruction | None:
        return _patterns(node.type.size, allowed).get(node.imm) if node.type in kinds else None

    def nodes() -> Iterator[Node]:
        for kind in kinds:
            yield from (Node(0, "shuffle", kind, imm=p) for p in _patterns(kind.size, allowed))

    return Selector(find, nodes)
