"""Natural numbers as 64-bit words, lowest first.

Each function gives its words as the carry chain makes them, so that a caller can store one before
the next takes a register. Until the last has been taken, the caller may only load and store.
"""

from collections.abc import Iterable, Iterator, Sequence

from ...algebra.integers import ceil_div
from ...ir import W64, Builder, Index, Pointer, Table, Value
from ...ir.carries import LEFT, RIGHT, add_carry, full_product, no_carry, sub_borrow
from ...targets import Target

Words = Sequence[Value]
Sparse = Sequence[Value | None]  # None is a word that is known to be 0

_DIAGONAL_WORDS = 6  # the longest numbers whose mixed products all stay in registers
_CHUNK = 6  # the words of a product that wait in registers when only one chain is at hand


def length(bound: int) -> int:
    return ceil_div(bound.bit_length(), 64)


def _settled(at: Pointer) -> Pointer:
    """Returns the pointer with its index computed, which later would overwrite the flags."""
    k, terms = at.offset.builder, at.offset.terms
    if not terms:
        return at
    return Pointer(at.buffer, Index.of(Index(k, terms).value()) + at.offset.constant)


class StoredWords(Sequence[Value]):
    """Words that are loaded only when they are asked for."""

    def __init__(self, at: Pointer, count: int) -> None:
        self.at, self._count = _settled(at), count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, i):  # type: ignore[no-untyped-def]
        places = range(self._count)[i]
        if isinstance(places, range):
            return StoredWords(self.at + 8 * places.start, len(places))
        return (self.at + 8 * places).load(W64)

    def write(self, words: Iterable[Value]) -> None:
        for i, word in enumerate(words):
            (self.at + 8 * i).store(word)


def constant(k: Builder, name: str, value: int, count: int, doc: str) -> StoredWords:
    """Returns a number in a table, since no instruction of a chain takes a constant of 64 bits."""
    return StoredWords(k.table(Table(name, value.to_bytes(8 * count, "little"), doc)), count)


def operand(k: Builder, word: int) -> Value:
    """Returns a constant that an instruction reads from memory, so that it takes no register."""
    return constant(k, f"word_{word:x}", word, 1, f"The word {word:#x}.").at.load(W64)


def _word(k: Builder, words: Sparse, i: int) -> Value:
    word = words[i] if i < len(words) else None
    return k.const(W64, 0) if word is None else word


def add(k: Builder, a: Sparse, b: Sparse, count: int) -> Iterator[Value]:
    """Yields the lowest `count` words of a + b."""
    carry = None
    for i in range(count):
        word, carry = add_carry(_word(k, a, i), _word(k, b, i), carry)
        yield word


def subtract(k: Builder, a: Sparse, b: Sparse, count: int) -> Iterator[Value]:
    """Yields the lowest `count` words of a - b. A word past both is all ones if a < b."""
    borrow = None
    for i in range(count):
        word, borrow = sub_borrow(_word(k, a, i), _word(k, b, i), borrow)
        yield word


def _products(b: Value, a: Sparse, start: int, stop: int) -> Iterator[tuple[Value, Value]]:
    zero = b.builder.const(W64, 0)
    for i in range(start, min(stop, len(a))):
        word = a[i]
        yield (zero, zero) if word is None else full_product(b, word)


def _row(products: Iterable[tuple[Value, Value]], high: Value | None) -> Iterator[Value]:
    """Each low word joins the high word before it."""
    carry = None
    for low, following in products:
        if high is not None:
            low, carry = add_carry(low, high, carry)
        high = following
        yield low
    assert high is not None
    yield high if carry is None else add_carry(high, high.builder.const(W64, 0), carry)[0]


def has_two_chains(target: Target) -> bool:
    return target.has("addc", W64, RIGHT)


def _in_two_chains(
    total: Words, a: Sparse, b: Value, overflow: bool, cancels: bool
) -> Iterator[Value]:
    """One chain adds the low words of the products, and the other the high words."""
    k = b.builder
    left = right = no_carry(b)
    word, zero = total[0], k.const(W64, 0)
    for i, (low, high) in enumerate(_products(b, a, 0, len(a))):
        word, left = add_carry(word, low, left, LEFT)
        if cancels and not i:
            zero = word  # it spares the register of a constant
        yield word
        word, right = add_carry(_word(k, total, i + 1), high, right, RIGHT)
    if overflow:
        word, left = add_carry(word, zero, left, LEFT)
        yield word
        word = add_carry(zero, zero, right, RIGHT)[0]
    yield add_carry(word, k.const(W64, 0), left)[0]


def multiply_add(
    target: Target, total: Words, a: Sparse, b: Value, overflow: bool = False, cancels: bool = False
) -> Iterator[Value]:
    """Yields the len(a) + 1 words of total + a b, and with `overflow` the next one.

    That one is 0 if `total` is no longer than a. It may be one word longer. `cancels` promises
    that the lowest word of the result is 0.
    """
    k = b.builder
    if not total:
        yield from _row(_products(b, a, 0, len(a)), None)
    elif a[0] is None and len(total) > 1 and len(a) > 1:
        yield total[0]
        yield from multiply_add(target, total[1:], a[1:], b, overflow)
    elif has_two_chains(target):
        yield from _in_two_chains(total, a, b, overflow, cancels)
    else:
        top = None
        for start in range(0, len(a), _CHUNK):
            row = list(_row(_products(b, a, start, start + _CHUNK), top))
            if start + _CHUNK >= len(a):
                yield from add(k, total[start:], row, len(row) + overflow)
            else:
                sums = add(k, total[start : start + _CHUNK], row, len(row))
                yield from (next(sums) for _ in range(_CHUNK))
                top = next(sums)


def multiply(target: Target, a: Words, b: Words) -> list[Value]:
    total: list[Value] = []
    for i in range(len(b)):
        total[i:] = multiply_add(target, total[i:], a, b[i])
    return total


def _mixed_products(target: Target, a: Words) -> list[Value]:
    """Returns the sum of the products of different words, from word 1 on."""
    k, n = a[0].builder, len(a)
    mixed: list[Value] = []
    if n > _DIAGONAL_WORDS and has_two_chains(target):
        for i in range(n - 1):
            mixed[2 * i :] = multiply_add(target, mixed[2 * i :], a[i + 1 :], a[i])
        return mixed
    # The products of words that are equally far apart lie side by side, so one chain adds them.
    shared = 0
    for distance in reversed(range(1, n)):
        inner, carry = iter(mixed), None
        mixed = []
        for i in range(n - distance):
            # A run of products with one word in common loads that word once.
            shared, other = (i + distance, i) if shared == i + distance else (i, i + distance)
            low, high = full_product(a[shared], a[other])
            if i:
                low, carry = add_carry(low, next(inner), carry)
            if distance < n - 1:
                high, carry = add_carry(high, next(inner, k.const(W64, 0)), carry)
            mixed += [low, high]
    return mixed


def square(target: Target, a: Words, carries_apart: bool = False) -> list[Value]:
    """Returns a^2, from the products of different words, doubled, and then the squares.

    With `carries_apart`, which needs two chains, the top word does not wait for its carries. Their
    sum follows it as one more entry.
    """
    k, n = a[0].builder, len(a)
    if n == 1:
        return list(full_product(a[0], a[0]))
    mixed = _mixed_products(target, a)
    squares = (word for x in a for word in full_product(x, x))
    if not has_two_chains(target):
        doubled = list(add(k, mixed, mixed, 2 * n - 1))
        total, carry = [next(squares)], None
        for twice in doubled:
            word, carry = add_carry(twice, next(squares), carry)
            total.append(word)
        return total
    left = right = no_carry(mixed[0])
    total = [next(squares)]
    for word in mixed:
        twice, left = add_carry(word, word, left, LEFT)
        word, right = add_carry(twice, next(squares), right, RIGHT)
        total.append(word)
    top = next(squares)
    if carries_apart:
        total.append(top)
        top = k.const(W64, 0)
    top = add_carry(top, operand(k, 0), left, LEFT)[0]  # this carry is known first
    return [*total, add_carry(top, operand(k, 0), right, RIGHT)[0]]


def shifted(target: Target, a: Value, count: int) -> list[Value]:
    """Returns the two words of a 2^count. A shift by a register spares a copy of a."""
    if not target.has("shlv", W64, 64):
        return [a << count, a >> (64 - count)]
    return [a << a.builder.const(W64, count), a >> a.builder.const(W64, 64 - count)]
