"""Compiled multi-HFE against docs/multi-hfe.md in plain Python, pinned bytes, and hostile ones."""

import ctypes
import hashlib
import random
from itertools import combinations_with_replacement, islice, product

import pytest
from fieldsmith import catalogue
from fieldsmith.errors import InputError

from support.building import compile_as, generate_into
from support.small_fields import SmallField

RNG = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)
SEED = bytes(range(32))
ERROR_ENCODING, ERROR_RANDOM = -1, -3

# For (q, degree, h): the start of SHA-256 of both keys, and of 4 ciphertexts and their secrets.
PINNED = {
    (3, 2, 3): "e4c323a6de8aa80569bdd8c7a237bc4c",
    (31, 5, 2): "48a1d822a4e42865a07312e132af1aa5",
    (3, 2, 4): "62825f8a25bbce9c528d8267845f810a",
    (251, 3, 3): "91d6cbc31617602d0af234e9133201a4",
    (32749, 2, 2): "a82e354deda06a398c178d6f51f527a9",
    (31, 15, 3): "f107c01e438ed4c5f4625bce3a5ef826",
    (31, 18, 3): "902e6021717872270b3bea226827385f",
    (31, 10, 4): "e924e4c6d6f4c61a7808bd1de709e348",
}
SHIPPED = {(31, 15, 3), (31, 18, 3), (31, 10, 4)}


def text(q, degree, h):
    return f'family = "multi-hfe"\nq = {q}\ndegree = {degree}\nh = {h}\n'


def supplying(seed, status=0):
    return RNG(lambda ctx, out, size: ctypes.memmove(out, seed, 32) and (status or size != 32))


class Kem:
    """A compiled set with one key pair, and the documented scheme on its public key."""

    def __init__(self, built, parameters, modulus):
        self.built, self.parameters, self.modulus = built, parameters, modulus
        q, self.degree, self.h = parameters
        self.f, self.n = SmallField(q), self.degree * self.h
        self.label = b"multi-hfe %d %d %d\0" % parameters
        self.rekey(SEED)

    def _buffers(self, *names):
        sizes = (self.built.sizes[name] for name in names)
        return [ctypes.create_string_buffer(b"\xff" * size, size) for size in sizes]

    def rekey(self, seed):
        pk, sk = self._buffers("public_key", "secret_key")
        assert self.built.keypair(pk, sk, supplying(seed), None) == 0
        self.pk, self.sk = pk.raw, sk.raw
        self.polynomials = self.f.unpack_key(self.pk, self.n - 1, self.n)

    def enc(self, seed, pk=None, status=0):
        ct, ss = self._buffers("ciphertext", "shared_secret")
        return self.built.enc(ct, ss, pk or self.pk, supplying(seed, status), None), ct.raw, ss.raw

    def dec(self, ct, sk=None):
        (ss,) = self._buffers("shared_secret")
        return self.built.dec(ss, ct, sk or self.sk), ss.raw

    def plain_enc(self, w, z=None):
        packed = self.f.pack(z or self.f.evaluate(self.polynomials, w))
        hashed = hashlib.shake_256(b"\2" + self.label + self.f.pack(w) + packed).digest(64)
        return packed + hashed[:32], hashed[32:]

    def rejection(self, ct):
        status = ERROR_ENCODING if self.f.unpack(ct[:-32], self.n) is None else 0
        return status, hashlib.shake_256(b"\3" + self.label + self.sk[:32] + ct).digest(32)

    def times(self, *elements):
        total = [1] + [0] * (self.degree - 1)
        for element in elements:
            shifted, total = total, [0] * self.degree
            for c in element:
                total = [(t + c * s) % self.f.q for t, s in zip(total, shifted, strict=True)]
                pairs = zip([0, *shifted], self.modulus, strict=True)
                shifted = [(s - shifted[-1] * m) % self.f.q for s, m in pairs][:-1]
        return total


def slow(*case):
    return pytest.param(case, marks=pytest.mark.slow)


CASES = [
    ((3, 2, 3), "portable", False),
    ((31, 5, 2), "avx2", True),
    slow((31, 5, 2), "portable", False),
    slow((3, 2, 4), "ssse3", True),
    slow((251, 3, 3), "sse2", False),
    slow((32749, 2, 2), "avx2", False),
    *(slow(parameters, "avx2", True) for parameters in sorted(SHIPPED)),
]


@pytest.fixture(scope="module", params=CASES, ids=str)
def kem(request, tmp_path_factory):
    (parameters, target, asm), folder = request.param, tmp_path_factory.mktemp("set")
    name = "multihfe{}_{}_{}".format(*parameters)
    shipped = parameters in SHIPPED
    generate_into(folder, name if shipped else text(*parameters), targets=[target])
    modulus = catalogue.load(name if shipped else str(folder / "sample.toml")).params.field.modulus
    return Kem(compile_as(folder, target, asm), parameters, modulus)


def test_encapsulation_is_the_public_polynomials(kem):
    for i in range(8):
        seed = bytes([i]) * 32
        ct, ss = kem.plain_enc(kem.f.stream(b"\1" + kem.label + seed, kem.n - 1))
        assert kem.enc(seed) == (0, ct, ss)


def test_the_bytes_never_change(kem):
    parts = [part for i in range(4) for part in kem.enc(bytes([i]) * 32)[1:]]
    digest = hashlib.sha256(b"".join([kem.pk, kem.sk, *parts])).hexdigest()[:32]
    assert digest == PINNED[kem.parameters]


def test_the_secret_key_follows_the_documented_format(kem):
    f, n, h, rng = kem.f, kem.n, kem.h, random.Random(1)
    digits = iter(f.load(kem.sk[32:]))

    def rows(count, length):
        return [list(islice(digits, length)) for _ in range(count)]

    def combine(elements):
        """With the key's next elements as coefficients."""
        terms = list(map(kem.times, rows(len(elements), kem.degree), elements))
        return [sum(column) % f.q for column in zip(*terms, strict=True)]

    def monomials(x, most):
        degrees = range(most + 1)
        return [kem.times(*m) for d in degrees for m in combinations_with_replacement(x, d)]

    (*a, s), (*b, constant) = rows(n + 1, n), rows(n + 1, n)
    w = [rng.randrange(f.q) for _ in range(n - 1)]
    ct, _ = kem.plain_enc(w)
    solution = solve(f.q, a, [*w, 0])
    flat = list(map(f.add, solution, s))
    x = [flat[at : at + kem.degree] for at in range(0, n, kem.degree)]
    y = [combine(monomials(x, 2)[1:]) for _ in range(h)]
    (mixed,) = f.product([f.unpack(ct[:-32], n)], b)
    assert [digit for element in y for digit in element] == list(map(f.add, mixed, constant))
    free = [kem.times(*(x[i] for i in range(h) if t >> i & 1)) for t in range(2**h)]
    basis = [
        kem.times(free[t], m)
        for t in range(2**h)
        for m in monomials(y, (h + 1 - t.bit_count()) // 2)
    ]
    for i, t in product(range(h), range(2**h)):
        if t >> i & 1:
            assert combine(basis) == kem.times(x[i], free[t])
    assert next(digits, None) is None


def solve(q, matrix, w):
    """The x with x matrix = w."""
    rows = [list(column) for column in zip(*matrix, w, strict=True)]
    for c in range(len(w)):
        rows[c:] = sorted(rows[c:], key=lambda row: row[c] == 0)
        pivot = [value * pow(rows[c][c], -1, q) % q for value in rows[c]]
        rows = [[(u - row[c] * v) % q for u, v in zip(row, pivot, strict=True)] for row in rows]
        rows[c] = pivot
    return [row[-1] for row in rows]


def test_every_honest_ciphertext_decapsulates(kem):
    """In GF(9), many keys are discarded and many solutions share a root or are multiple."""
    rng, is_toy = random.Random(2), kem.f.q == 3
    try:
        for _ in range(8 if is_toy else 2):
            kem.rekey(rng.randbytes(32))
            plaintexts = product(range(kem.f.q), repeat=kem.n - 1)
            for w in islice(plaintexts, 243 if is_toy else 2):
                ct, ss = kem.plain_enc(list(w))
                assert kem.dec(ct) == (0, ss)
            for _ in range(100):
                _, ct, ss = kem.enc(rng.randbytes(32))
                assert kem.dec(ct) == (0, ss)
    finally:
        kem.rekey(SEED)


def test_hostile_ciphertexts_are_rejected(kem):
    f, rng, (_, ct, _) = kem.f, random.Random(3), kem.enc(SEED)
    size, number = len(ct), int.from_bytes(ct, "little")
    hostile = [bytes(size), b"\xff" * size, *(rng.randbytes(size) for _ in range(20))]
    hostile += [(number ^ 1 << bit).to_bytes(size, "little") for bit in range(8 * size)]
    last = int.from_bytes(ct[-34:-32], "little") + f.q ** (kem.n % f.group or f.group)
    hostile.append(ct[:-34] + last.to_bytes(2, "little") + ct[-32:])
    assert kem.rejection(hostile[-1])[0] == ERROR_ENCODING
    for _ in range(3000 if f.q == 3 else 20):  # the right tag, of what is no preimage
        w = [rng.randrange(f.q) for _ in range(kem.n - 1)]
        z = [rng.randrange(f.q) for _ in range(kem.n)]
        if z != f.evaluate(kem.polynomials, w):
            hostile.append(kem.plain_enc(w, z)[0])
    for bad in hostile:
        assert kem.dec(bad) == kem.rejection(bad)


def test_failures_leave_zeros_and_damaged_keys_are_safe(kem):
    _, ct, ss = kem.enc(SEED)
    nothing = bytes(len(ct)), bytes(32)
    assert kem.enc(SEED, status=1) == (ERROR_RANDOM, *nothing)
    assert kem.enc(SEED, pk=kem.pk[:-1] + b"\xff") == (ERROR_ENCODING, *nothing)
    assert kem.dec(ct, sk=kem.sk[:-1] + b"\xff") == (ERROR_ENCODING, bytes(32))
    status, other = kem.dec(ct, sk=bytes(len(kem.sk)))
    assert status == 0
    assert other != ss


@pytest.mark.parametrize(
    ("parameters", "complaint"),
    [
        ((16, 8, 3), "q: 16 is not a prime. Give an odd prime below 32768"),
        ((2, 8, 3), "q: 2 is out of range"),
        ((31, 8, 5), "h: .* from 2 to 4"),
        ((31, 1, 3), "degree: .* from 2 to 85"),
        ((31, 65, 4), "degree: .* from 2 to 64"),
    ],
)
def test_bad_parameters_name_the_key_and_the_bound(parameters, complaint, tmp_path):
    (tmp_path / "bad.toml").write_text(text(*parameters))
    with pytest.raises(InputError, match=complaint):
        catalogue.load(str(tmp_path / "bad.toml"))
