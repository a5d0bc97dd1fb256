"""These kernels convert between any 64-bit words and digits in base q: 13 a word for q = 31.

A division by q is a product with its reciprocal, rounded up, and a correction by one halving, which
is exact for every 64-bit dividend (Granlund and Montgomery's method).
"""

from itertools import count

from ...ir import W64, Builder, Carried, Kernel, Value
from ...ir.carries import add_carry, full_product, if_carry


def word_digits(q: int) -> int:
    """Returns the fewest digits that hold every word."""
    return next(n for n in count(1) if q**n >> 64)


def _quotient(word: Value, q: int) -> Value:
    bits = (q - 1).bit_length()
    reciprocal = word.builder.const(W64, (((1 << bits) - q) << 64) // q + 1)
    _, high = full_product(word, reciprocal)
    return (high + ((word - high) >> 1)) >> (bits - 1)


def _layout(q: int, size: int) -> str:
    return f"A word has {word_digits(q)} digits in base {q}, lowest first, of {size} bytes each."


def to_digits_kernel(q: int, size: int) -> Kernel:
    k = Builder("to_digits", "the digits of `count` words.", layout=_layout(q, size))
    digits, words, length = k.output("digits", None), k.input("words", None), word_digits(q) * size
    for i in k.loop(k.count("count")):
        rest = Carried([(words + 8 * i).load(W64)])
        for at in k.loop(length, rest, size):
            quotient = _quotient(rest.values[0], q)
            (digits + i * length + at).store(rest.values[0] - quotient * q, size)
            rest.values = [quotient]
    return k.finish()


def from_digits_kernel(q: int, size: int) -> Kernel:
    k = Builder(
        "from_digits",
        "`count` words from their digits. It gives -1 if a digit or a word is too large, else 0.",
        layout=_layout(q, size),
    )
    words, digits, length = k.output("words", None), k.input("digits", None), word_digits(q) * size
    zero, one = k.const(W64, 0), k.const(W64, 1)
    faults = Carried([zero])
    for i in k.loop(k.count("count"), faults):
        state = Carried([zero, *faults.values])
        for at in k.loop(length, state, size):
            word, fault = state.values
            digit = (digits + i * length + (length - size - at)).load(W64, size)
            low, high = full_product(word, k.const(W64, q))
            word, carry = add_carry(low, digit, None)
            state.values = [word, if_carry(carry, one, zero) | high | fault | digit.gt(q - 1)]
        (words + 8 * i).store(state.values[0])
        faults.values = state.values[1:]
    return k.finish(~faults.values[0].eq(0))
