"""HQC 5.1 on Python's integers. It has no decoder: tests know what each ciphertext holds."""

import hashlib
import io
from typing import NamedTuple


def number(data):
    return int.from_bytes(data, "little")


def xof(seed):
    return io.BytesIO(hashlib.shake_256(seed).digest(1 << 16))


def times(a, b):
    """In the AES field."""
    product = 0
    for bit in reversed(range(8)):
        product = (product << 1) ^ (0x11B * (product >> 7)) ^ (a * ((b >> bit) & 1))
    return product


def exact(stream, n, weight):
    kept = []
    while len(kept) < weight:
        draw = number(stream.read(3))
        if draw < 2**24 // n * n and draw % n not in kept:
            kept.append(draw % n)
    return kept


def quick(stream, n, weight):
    positions = [i + ((number(stream.read(4)) * (n - i)) >> 32) for i in range(weight)]
    for i in reversed(range(weight)):
        if positions[i] in positions[i + 1 :]:
            positions[i] = i
    return positions


def rotations(a, positions, n):
    """The product of a and the vector with ones at the positions."""
    total = 0
    for position in positions:
        total ^= a << position
    return (total ^ (total >> n)) % (1 << n)


def reed_muller(symbol):
    return sum((((symbol >> 7) + (symbol & (i ^ 7)).bit_count()) % 2) << i for i in range(128))


class Model(NamedTuple):
    n: int
    n1: int
    n2: int
    k: int
    w: int
    wr: int

    @property
    def spec(self):
        return 'family = "hqc"\n' + "".join(f"{k} = {v}\n" for k, v in self._asdict().items())

    @property
    def size(self):
        return (self.n + 7) // 8

    def dense(self, seed):
        return number(xof(seed).read(self.size)) % (1 << self.n)

    def reed_solomon(self, msg):
        generator, root, checks = [1], 1, self.n1 - self.k
        for _ in range(checks):
            root = times(root, 3)
            pairs = zip([0, *generator], [*generator, 0], strict=True)
            generator = [a ^ times(b, root) for a, b in pairs]
        rest = [0] * checks + list(msg)
        for i in reversed(range(self.k)):
            top = rest[i + checks]
            for j, coefficient in enumerate(generator):
                rest[i + j] ^= times(top, coefficient)
        return bytes(rest[:checks]) + msg

    def inner_words(self, symbols):
        return b"".join(reed_muller(s).to_bytes(16, "little") * (self.n2 // 128) for s in symbols)

    def keys(self, sk):
        """Gives pk and sigma."""
        start = xof(sk + bytes([self.k]))
        seeds = hashlib.sha3_512(start.read(32) + b"\2").digest()
        stream = xof(seeds[:32])
        y, x = (exact(stream, self.n, self.w) for _ in "yx")
        s = rotations(1, x, self.n) ^ rotations(self.dense(seeds[32:]), y, self.n)
        return seeds[32:] + s.to_bytes(self.size, "little"), start.read(self.k)

    def enc(self, pk, msg, salt):
        secrets = hashlib.sha3_512(key_hash(pk) + msg + salt + b"\0").digest()
        stream, n, code = xof(secrets[32:]), self.n, self.inner_words(self.reed_solomon(msg))
        r2, e, r1 = (quick(stream, n, self.wr) for _ in range(3))
        u = rotations(1, r1, n) ^ rotations(self.dense(pk[:32]), r2, n)
        v = number(code) ^ rotations(1, e, n) ^ rotations(number(pk[32:]) % (1 << n), r2, n)
        u, v = (vector.to_bytes(self.size, "little") for vector in (u, v))
        return u + v[: len(code)] + salt, secrets[:32]

    def rejection(self, ct, sk):
        pk, sigma = self.keys(sk)
        return hashlib.sha3_256(key_hash(pk) + sigma + ct + b"\3").digest()


def key_hash(pk):
    return hashlib.sha3_256(pk + b"\1").digest()


def flipped(data, bits):
    return (number(data) ^ bits).to_bytes(len(data), "little")


SETS = {
    "hqc1": Model(17669, 46, 384, 16, 67, 76),
    "hqc3": Model(35851, 56, 640, 24, 101, 114),
    "hqc5": Model(57637, 90, 640, 32, 132, 150),
}
