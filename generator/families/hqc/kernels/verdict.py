"""The last step of decapsulation chooses between the shared secret and that of a rejection."""

from ....ir import W64, Builder, Kernel, Type
from ..params import HASH_BYTES


def verdict_kernel(word: Type, size: int) -> Kernel:
    k = Builder("accept_if_equal", f"ss = good if the {size} bytes of a and b are equal.")
    ss, good = k.inout("ss", HASH_BYTES), k.input("good", HASH_BYTES)
    a, b = k.input("a", size), k.input("b", size)
    found, whole = k.variables(k.const(word, 0)), size - size % word.size
    for at in k.loop(whole, found, word.size):
        found[0] = found.values[0] | ((a + at).load(word) ^ (b + at).load(word))
    difference = found.values[0]
    if size > whole:
        difference |= (a + whole).load(word, size - whole) ^ (b + whole).load(word, size - whole)
    while difference.type.is_vector:
        difference = difference.resize(difference.type.half) | difference.high()
    is_equal = difference.eq(0)
    words = (secret.load_words(W64, HASH_BYTES // W64.size) for secret in (good, ss))
    ss.store_words(list(map(is_equal.select, *words)))
    return k.finish()
