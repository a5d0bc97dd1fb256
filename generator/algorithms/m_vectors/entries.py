"""These kernels move whole entries of `size` bytes, and touch no byte outside them."""

from ...ir import W64, Builder, Index, Kernel, Pointer, Type, Value
from ...targets import Target


def _store_sum(target: Target, size: int, out: Pointer, *entries: Pointer) -> None:
    """`out` may be one of the entries. The last word is the narrowest that ends the entry."""
    k, pieces, done = out.offset.builder, list[tuple[int, Type]](), 0
    widest = min(target.widest_unaligned.bits, 8 * size)
    while done < size:
        kind = target.at_most(min(widest, 8 << (size - done - 1).bit_length()))
        pieces.append((max(0, min(done, size - kind.size)), kind))
        done += kind.size
    sums = [
        k.xor_all((entry + at).load(kind, min(size, kind.size)) for entry in entries)
        for at, kind in pieces
    ]
    for (at, kind), word in zip(pieces, sums, strict=True):
        (out + at).store(word, min(size, kind.size))


def transposition_kernel(
    name: str, target: Target, size: int, rows: int, pitch: int, add: bool = False
) -> Kernel:
    """Builds (r, a, columns). The rows of a are `pitch` bytes apart, and r has no gaps."""
    k = Builder(
        name,
        f"r {'+=' if add else '='} the transpose of a, which is {rows} by `columns`",
        layout=f"An entry has {size} bytes, and the rows of a are {pitch} apart.",
    )
    r, a = (k.inout if add else k.output)("r", None), k.input("a", None)
    for j in k.loop(k.count("columns")):
        for i in k.loop(rows):
            out, entry = r + (j * rows + i) * size, a + i * pitch + j * size
            _store_sum(target, size, out, *((entry, out) if add else (entry,)))
    return k.finish()


def triangle_kernel(name: str, target: Target, size: int, n: int) -> Kernel:
    """Builds (r, a), for the triangular matrix r with the same quadratic forms as the square a."""
    k = Builder(
        name,
        f"r[i][i] = a[i][i], and r[i][j] = a[i][j] + a[j][i] for i < j < {n}",
        layout=f"An entry has {size} bytes, and r is triangular.",
    )
    r, a = k.output("r", n * (n + 1) // 2 * size), k.input("a", n * n * size)
    start = k.variables(0)
    for i in k.loop(n, start):
        row, diagonal = r + start.index(), a + i * ((n + 1) * size)
        _store_sum(target, size, row, diagonal)
        for j in k.loop(n - 1 - i):
            right, below = diagonal + (j + 1) * size, diagonal + (j + 1) * (n * size)
            _store_sum(target, size, row + (j + 1) * size, right, below)
        start[0] = start.index() + (n - i) * size
    return k.finish()


def _nibbles(at: Pointer, kind: Type, size: int) -> Value:
    """Returns the nibbles of `size` bytes, each in a byte. A vector takes half its own size."""
    if kind.is_vector:
        picks = [i // 2 + (size if i >= size else 0) for i in range(kind.size)]
        doubled = at.load_splat(kind, size).shuffle(picks, 8)
        return (doubled & kind.repeat(0x000F, 16)) | ((doubled >> 4) & kind.repeat(0x0F00, 16))
    word = at.load(W64, size)
    for bits in (16, 8, 4):
        word = (word | (word << bits)) & W64.repeat((1 << bits) - 1, 2 * bits)
    return word


def unpack(target: Target, size: int, digits: Pointer, packed: Pointer) -> None:
    """Gives each element of GF(16) in `size` bytes a byte of its own."""
    k, kind = digits.offset.builder, target.at_most(16 * size)
    step = min(size, kind.size // 2)

    def unpack_word(at: Index | int) -> None:
        (digits + 2 * at).store(_nibbles(packed + at, kind, step), 2 * step)

    for at in k.loop(size - size % step, stride=step):
        unpack_word(at)
    if size % step:
        unpack_word(size - step)


def unpacking_kernel(target: Target, size: int) -> Kernel:
    k = Builder(f"unpack_{size}", f"a digit of GF(16) from each nibble of {size} bytes")
    unpack(target, size, k.output("digits", 2 * size), k.input("packed", size))
    return k.finish()
