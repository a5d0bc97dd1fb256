"""Classic McEliece in plain Python, from its definition. It shares no code with the generator."""


def field_ordering(data):
    """The permutation that sorts 32-bit numbers, or None if two are equal."""
    numbers = [int.from_bytes(data[at : at + 4], "little") for at in range(0, len(data), 4)]
    if len(set(numbers)) < len(numbers):
        return None
    return sorted(range(len(numbers)), key=numbers.__getitem__)


def _layers(p):
    size = len(p)
    if size == 2:
        return [[p[0]]]
    inverse = sorted(range(size), key=p.__getitem__)
    least = [None] * size
    for start in range(size):
        x = start
        while least[x] is None:
            least[x], x = start, p[inverse[x ^ 1] ^ 1]
    first = [number & 1 for number in least[::2]]
    switched = [y ^ first[y >> 1] for y in p]
    last = [y & 1 for y in switched[::2]]
    rest = [switched[x ^ last[x >> 1]] >> 1 for x in range(size)]
    halves = zip(_layers(rest[::2]), _layers(rest[1::2]), strict=True)
    middle = [[bit for pair in zip(*both, strict=True) for bit in pair] for both in halves]
    return [first, *middle, last]


def control_bits(pi):
    bits = "".join(str(bit) for layer in _layers(pi) for bit in layer)
    return int(bits[::-1], 2).to_bytes(len(bits) // 8, "little")
