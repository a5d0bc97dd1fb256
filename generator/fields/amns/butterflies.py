"""Short transforms in straight-line code, where a root of unity is a shuffle of the registers."""

from collections.abc import Iterator, Sequence

from ...ir import Builder, Kernel, Value
from .vectors import DigitVectors, negated

Point = list[Value]

_VECTORS = 64  # of one transform


def longest_block(v: DigitVectors, lane: int, points: int) -> int:
    """Returns how many points to transform at once. Only whole vectors of digits can be rotated."""
    block, count = 2, v.size(lane) // v.kind.size
    while v.width == v.dimension and 2 * block * count <= _VECTORS:
        block *= 2
    return min(block, points)


def _across(low: Value, high: Value, shift: int, lane: int) -> Value:
    """Returns the lanes from `shift` on, of `low` followed by `high`."""
    lanes = low.type.bits // lane
    if low.type.bits != 256:  # at that width, older targets take two steps
        return low.shuffle(range(shift, shift + lanes), lane, high)
    half, middle = lanes // 2, low.shuffle([1, 2], 128, high)
    if shift == half:
        return middle
    first, second = (low, middle) if shift < half else (middle, high)
    moved = range(shift % half, shift % half + half)
    picks = [start + (i if i < half else i - half + lanes) for start in (0, half) for i in moved]
    return first.shuffle(picks, lane, second)


def rotated(w: Point, places: int, lane: int) -> Iterator[tuple[Value, bool]]:
    """Yields the vectors of w / X^places, and for each whether it has still to be negated."""
    whole, shift = divmod(places, w[0].type.bits // lane)
    for t in range(len(w)):
        wraps, at = divmod(t + whole, len(w))
        y = w[at]
        if shift:
            y = _across(y, w[at + 1] if at + 1 < len(w) else negated(w[0], lane), shift, lane)
        yield y, bool(wraps)


def _butterfly(u: Point, w: Point, places: int, lane: int) -> tuple[Point, Point]:
    """Returns u + w / X^places and u - w / X^places."""
    sums, differences = [], []
    for x, (y, wraps) in zip(u, rotated(w, places, lane), strict=True):
        plus, minus = x.add(y, lane), x.sub(y, lane)
        sums.append(minus if wraps else plus)
        differences.append(plus if wraps else minus)
    return sums, differences


def _transform(inputs: Sequence[Point], points: int, dimension: int, lane: int) -> list[Point]:
    """Returns the FFT of the inputs, followed by zeros up to `points`."""
    if len(inputs) == 1:
        return [inputs[0]] * points
    even, odd = (_transform(inputs[i::2], points // 2, dimension, lane) for i in (0, 1))
    step = 2 * dimension // points
    pairs = [_butterfly(even[i], odd[i], i * step, lane) for i in range(points // 2)]
    return [pair[side] for side in (0, 1) for pair in pairs]


def block_transform(v: DigitVectors, lane: int, points: int, count: int, stride: int) -> Kernel:
    """Returns the kernel that transforms `count` coefficients that lie `stride` apart."""
    size, step = v.size(lane), 2 * v.dimension // points
    k = Builder(
        f"block_{lane}_{points}_{count}_{stride}",
        f"r[i] = the sum of a[{stride} j] / X^({step} i j) over j < {count}, for i < {points}.",
        layout=f"{v.dimension} digits of {lane} bits, modulo X^{v.dimension} + 1.",
        method="Cooley and Tukey's FFT. A power of X rotates the digits.",
    )
    r = k.output("r", points * size)
    a = k.input("a", ((count - 1) * stride + 1) * size, r if stride == 1 else None)
    inputs = [v.load(a + j * stride * size, lane) for j in range(count)]
    outputs = _transform(inputs, points, v.dimension, lane)
    for i in range(points // 2):
        for at in (i, i + points // 2):
            (r + at * size).store_words(outputs[at])
    return k.finish()
