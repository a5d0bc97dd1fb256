"""This kernel keeps the shared secret of the one candidate that matches a ciphertext."""

from functools import reduce
from operator import or_

from ....ir import W64, Builder, Kernel

HASH_BYTES = 32  # of a tag, and of a shared secret


def keep_match(digit_bytes: int) -> Kernel:
    """Builds (secret, hashed, tag, last, solves). `hashed` is a candidate's tag and secret."""
    k = Builder(
        "keep_match",
        "secret = the candidate's, if its tag is `tag`, its last digit is 0 and `solves` is 1",
    )
    secret, hashed = k.inout("secret", HASH_BYTES), k.input("hashed", 2 * HASH_BYTES)
    tag, last = k.input("tag", HASH_BYTES), k.input("last", digit_bytes)
    words = range(0, HASH_BYTES, W64.size)
    differences = [(hashed + at).load(W64) ^ (tag + at).load(W64) for at in words]
    match = reduce(or_, [*differences, last.load(W64, digit_bytes), k.word("solves") ^ 1]).eq(0)
    for at in words:
        own, old = (hashed + HASH_BYTES + at).load(W64), (secret + at).load(W64)
        (secret + at).store(match.select(own, old))
    return k.finish()
