"""AES-128 in counter mode, which expands a seed into a long stream.

Block c of the stream is the encryption of iv XOR c, with c as a big-endian number of 16 bytes. A
target with no instructions for the rounds runs eight blocks at once, bitsliced. Both ways take the
same round keys, and neither has a table.
"""

from collections.abc import Sequence
from functools import cache

from ..algebra import bitmatrix
from ..algebra.binary_field import BinaryField
from ..fields.bitsliced import Bitsliced
from ..fields.bitsliced.lanes import exchange_all
from ..ir import V128, Builder, Carried, Kernel, Pointer, Table, Type, Value
from ..ir.operations import AES_CONSTANT, AES_SHIFT_ROWS, GF256_MODULUS, aes_linear
from ..targets import Target
from .minimise_xor import apply_matrix

BLOCK_BYTES, ROUNDS = 16, 10
ROUND_KEYS_BYTES = BLOCK_BYTES * (ROUNDS + 1)
_WAYS = 8  # words of blocks in flight: two pipes with a latency of four, or one word for each bit
_GF256, _GF16 = BinaryField(GF256_MODULUS), BinaryField(0b10011)


def _has_rounds(target: Target) -> bool:
    return target.has("aes_round", V128)


def _word(target: Target) -> Type:
    if _has_rounds(target):
        return [kind for kind in target.types if target.has("aes_round", kind)][-1]
    return V128


def batch_bytes(target: Target) -> int:
    """Returns the number of bytes that `stream_kernel` makes at a time."""
    return _WAYS * _word(target).size


@cache
def _tower() -> tuple[list[int], int]:
    """Returns a basis of GF(256) as GF(16)[y] / (y^2 + y + n), and n as an element of GF(16)."""
    x = next(a for a in range(256) if _GF256.pow(a, 4) ^ a == 1)
    y = next(a for a in range(256) if _GF256.pow(a, 16) ^ a == 1)
    low = [_GF256.pow(x, i) for i in range(4)]
    basis = low + [_GF256.mul(a, y) for a in low]
    to_tower = bitmatrix.inverse(bitmatrix.transpose(basis, 8))
    return basis, bitmatrix.apply(to_tower, _GF256.sqr(y) ^ y)


def _substitute(planes: Sequence[Value]) -> list[Value]:
    """Applies the S-box, but for its constant. The inverse is the conjugate over the norm."""
    basis, n = _tower()
    small = Bitsliced(_GF16, planes[0].type)
    both = apply_matrix(bitmatrix.inverse(bitmatrix.transpose(basis, 8)), planes)
    low, high = both[:4], both[4:]
    total = small.add(low, high)
    scaled_squares = [_GF16.mul(n, _GF16.sqr(1 << i)) for i in range(4)]
    norm = small.add(
        small.mul(low, total), apply_matrix(bitmatrix.transpose(scaled_squares, 4), high)
    )
    scale = small.inverse(norm)
    inverse = small.mul(total, scale) + small.mul(high, scale)
    return apply_matrix(bitmatrix.transpose([aes_linear(a) for a in basis], 8), inverse)


def _transposed(words: Sequence[Value]) -> list[Value]:
    """In each byte, moves bit i of word j to bit j of word i."""
    words = list(words)
    for digit in range(3):
        exchange_all(words, digit, digit)
    return words


def _mix_columns(planes: Sequence[Value]) -> list[Value]:
    """Byte i of a column becomes 2 a[i] + 3 a[i + 1] + a[i + 2] + a[i + 3]."""
    following = [plane.rotl(24, 32) for plane in planes]
    sums = [a ^ b for a, b in zip(planes, following, strict=True)]
    doubled = apply_matrix(bitmatrix.transpose([_GF256.mul(2, 1 << i) for i in range(8)], 8), sums)
    return [d ^ f ^ s.rotl(16, 32) for d, f, s in zip(doubled, following, sums, strict=True)]


def _encrypt_bitsliced(k: Builder, blocks: Sequence[Value], keys: Pointer) -> list[Value]:
    """The constant of the S-box passes the mixing unchanged, so it joins the round key."""
    constant = V128.repeat(AES_CONSTANT, 8)

    def substituted(planes: Sequence[Value]) -> list[Value]:
        with k.step("SubBytes and ShiftRows"):
            return [plane.shuffle(AES_SHIFT_ROWS, 8) for plane in _substitute(planes)]

    state = Carried(_transposed(blocks))
    for i in k.loop(ROUNDS - 1, state):
        key = (keys + BLOCK_BYTES * (i + 1)).load(V128) ^ constant
        planes = substituted(state.values)
        with k.step("MixColumns and AddRoundKey"):
            masks = ((key << (7 - bit)).sar(7, 8) for bit in range(8))
            state.values = [a ^ b for a, b in zip(_mix_columns(planes), masks, strict=True)]
    last = (keys + BLOCK_BYTES * ROUNDS).load(V128) ^ constant
    return [block ^ last for block in _transposed(substituted(state.values))]


def _encrypt_by_rounds(k: Builder, words: Sequence[Value], keys: Pointer) -> list[Value]:
    for i in range(1, ROUNDS + 1):
        with k.step(f"round {i}"):
            key = (keys + BLOCK_BYTES * i).load_splat(words[0].type, BLOCK_BYTES)
            words = [word.aes_round(key, last=i == ROUNDS) for word in words]
    return list(words)


def round_keys_kernel(target: Target) -> Kernel:
    k = Builder("aes_round_keys", "keys = the round keys of AES-128, with iv added to the first.")
    keys = k.output("keys", ROUND_KEYS_BYTES)
    key = k.input("key", BLOCK_BYTES).load(V128)
    keys.store(key ^ k.input("iv", BLOCK_BYTES).load(V128))
    powers = b"".join(bytes([_GF256.pow(2, i), 0, 0, 0]) * 4 for i in range(ROUNDS))
    doc = "The round constants of AES-128, each in all four columns."
    constants = k.table(Table("aes_constants", powers, doc))
    latest = Carried([key])
    for i in k.loop(ROUNDS, latest):
        (key,), constant = latest.values, (constants + BLOCK_BYTES * i).load(V128)
        turned = key.shuffle([13, 14, 15, 12] * 4, 8)  # equal columns, which ShiftRows leaves alone
        if _has_rounds(target):
            term = turned.aes_round(constant, last=True)
        else:
            planes = _substitute([(turned >> bit) & V128.repeat(1, 8) for bit in range(8)])
            term = k.xor_all(plane << bit for bit, plane in enumerate(planes))
            term ^= constant ^ V128.repeat(AES_CONSTANT, 8)
        key ^= key.shuffle([-1, 0, 1, 2], 32)
        key ^= key.shuffle([-1, 0], 64) ^ term
        (keys + BLOCK_BYTES * (i + 1)).store(key)
        latest.values = [key]
    return k.finish()


def stream_kernel(target: Target) -> Kernel:
    word, batch = _word(target), batch_bytes(target)
    k = Builder(
        "aes_stream",
        "out = `size` bytes of the stream of AES-128 in counter mode, from block `first` on.",
        layout=f"The size is rounded up to a multiple of {batch} bytes.",
    )
    out, keys = k.output("out", None), k.input("keys", ROUND_KEYS_BYTES)
    first, size = k.count("first"), k.count("size")
    blocks = word.size // BLOCK_BYTES
    ramp = sum(i << (128 * i) for i in range(blocks))
    big_endian = [i ^ (BLOCK_BYTES - 1) for i in range(word.size)]
    counters = Carried([first.data().resize(V128).splat(word, 128) + k.const(word, ramp)])
    for at in k.loop(size, counters, stride=batch):
        words = []
        with k.step("the counters and the first round key"):
            for _ in range(_WAYS):
                (counter,) = counters.values
                words.append(counter.shuffle(big_endian, 8) ^ keys.load_splat(word, BLOCK_BYTES))
                counters.values = [counter + k.const(word, word.repeat(blocks, 128))]
        encrypt = _encrypt_by_rounds if _has_rounds(target) else _encrypt_bitsliced
        (out + at).store_words(encrypt(k, words, keys))
    return k.finish()
