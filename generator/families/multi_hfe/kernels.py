"""What multi-HFE needs besides the field's operations and the root finder."""

from functools import reduce
from operator import or_

from ...fields import Field
from ...ir import W64, Builder, Carried, Kernel

HASH_BYTES = 32  # of a tag, and of a shared secret


def add_multiple(field: Field) -> Kernel:
    """(r, a, factor, count). r overlaps neither a nor the factor."""
    k = Builder("add_multiple", "r[i] += a[i] * factor for i < count", layout=field.layout)
    f, r, a = field.single, k.inout("r", None), k.input("a", None)
    factor, count = k.input("factor", field.size), k.count("count")
    for at in k.loop(count * field.size, stride=field.size):
        f.store(r + at, f.add(f.load(r + at), f.reduce(f.multiply_at(a + at, factor))))
    return k.finish()


def keep_match(vector_bytes: int, digit_bytes: int) -> Kernel:
    """(secret, hashed, tag, image, y, last). `hashed` is a candidate's tag, then its secret."""
    k = Builder(
        "keep_match",
        "secret = the candidate's, if its tag is `tag`, its image is y and its last digit is 0",
    )
    secret, hashed = k.inout("secret", HASH_BYTES), k.input("hashed", 2 * HASH_BYTES)
    tag = k.input("tag", HASH_BYTES)
    image, y = k.input("image", vector_bytes), k.input("y", vector_bytes)
    last, words = k.input("last", digit_bytes), range(0, HASH_BYTES, W64.size)
    with k.step("all differences"):
        tags = ((hashed + at).load(W64) ^ (tag + at).load(W64) for at in words)
        seen = Carried([reduce(or_, tags, last.load(W64, digit_bytes))])
        for at in k.loop(vector_bytes, seen, W64.size):
            seen.values = [seen.values[0] | ((image + at).load(W64) ^ (y + at).load(W64))]
    with k.step("the choice"):
        match = seen.values[0].eq(0)
        for word in words:
            own, old = (hashed + HASH_BYTES + word).load(W64), (secret + word).load(W64)
            (secret + word).store(match.select(own, old))
    return k.finish()
