"""Sets that nobody has published vectors for, against the plain model."""

import random
import struct
from functools import cache
from itertools import count

import pytest

from support import mceliece_model as model
from support.building import SSE_MODES
from support.kem import build_kem

ERROR_ENCODING, ERROR_RANDOM = -1, -3


def spec(m, n, t, f=False, pc=False, keys="", tuning=""):
    flags = f"semi_systematic = {f}\nplaintext_confirmation = {pc}".lower()
    return f'family = "mceliece"\nm = {m}\nn = {n}\nt = {t}\n{flags}\n{keys}\n[tuning]\n{tuning}\n'


RECHECK = 'recheck = "syndrome"\nbatch_syndrome = "fft"\n'
SEPARATE = 'recheck = "length"\n[tuning.avx2]\nberlekamp_massey = "separate"\n'
PAIRED = '[tuning.avx2]\nberlekamp_massey = "paired"\n'
SPECS = {
    "tiny": spec(8, 37, 2),  # a row of the key is shorter than any word
    "odd": spec(9, 403, 13, f=True, pc=True, tuning=RECHECK + PAIRED),
    "whole_field": spec(8, 256, 25, tuning=SEPARATE),  # portable batches take the FFT
    "odd_separate": spec(9, 403, 13, tuning=SEPARATE),
    "odd_paired": spec(9, 403, 13, tuning=PAIRED),
    "one_column": spec(9, 46, 5, pc=True),
    "least_f": spec(8, 64, 4, f=True),
    "dense": spec(8, 255, 27, f=True, tuning=RECHECK),
    "moduli": spec(10, 1001, 3, keys='modulus = "x^10 + x^7 + 1"\ngoppa_modulus = "y^3 + y^2 + 1"'),
    "t33": spec(11, 1283, 33, f=True),
    "t65": spec(11, 2047, 65, pc=True, tuning=RECHECK),
    "sparse": spec(14, 301, 5, f=True),  # 64 draws for each position
    "m14": spec(14, 9001, 19, pc=True),
    "t131": spec(13, 4099, 131, f=True),
    "t257": spec(14, 16384, 257, f=True, tuning=RECHECK),
}
MODES = [("portable", False), ("avx2", True), ("avx2", False)]
QUICK = [("tiny", "avx2", True), ("odd", "avx2", False), ("whole_field", "portable", False)]
BUILDS = [(name, *mode) for name in SPECS for mode in MODES]
BUILDS += [(name, *mode) for name in ("tiny", "t33") for mode in SSE_MODES]


class Subject:
    """The model of a set, with keys and ciphertexts. All its builds share one."""

    def __init__(self, parameters):
        self.scheme = scheme = model.McEliece(**dict(parameters))
        # The element 0 is the awkward one, both inside the support and outside it.
        self.keys = [self._key(inside) for inside in (True, False)[: 1 + (scheme.n < scheme.q)]]
        self.ciphertexts = [self._ciphertexts(key) for key in self.keys]

    def _key(self, zero_inside):
        scheme = self.scheme
        for delta in (seed.to_bytes(32, "little") for seed in count()):
            numbers = struct.unpack(f"<{scheme.q}I", scheme.expand(delta)[1])
            place_of_zero = sum(number < numbers[0] for number in numbers)
            if (place_of_zero < scheme.n) == zero_inside and (key := scheme.attempt(delta)):
                return key

    def _error_patterns(self, key, rng):
        n, t, zero = self.scheme.n, self.scheme.t, key.alphas.index(0)

        def others(many):
            return rng.sample([j for j in range(n) if j != zero], many)

        yield from {"first": range(t), "last": range(n - t, n), "none": []}.items()
        yield "one", others(1)
        for weight in (t - 1, t, t + 1):
            for i in range(3 if t < 64 else 1):
                yield f"weight {weight}, number {i}", others(weight)
                yield f"weight {weight} with 0, number {i}", [zero, *others(weight - 1)]
        for outside in sorted({n, self.scheme.q - 1} if n < self.scheme.q else ()):
            yield f"place {outside}, outside the support", [outside, *others(t - 1)]

    def _ciphertexts(self, key):
        """Each as (what, ct, status, secret)."""
        scheme, rng, found = self.scheme, random.Random(key.sk), []
        for what, positions in self._error_patterns(key, rng):
            ct, secret = scheme.encrypt(key, positions)
            found.append((what, ct, *scheme.dec(key, ct)))
            decodes = len(positions) == scheme.t and max(positions) < scheme.n
            assert (found[-1][3] == secret) == decodes, what
        valid, r = int.from_bytes(found[0][1], "little"), scheme.r
        bits = 8 * len(found[0][1])
        flips = sorted({0, r - 1, r, (r - 1) | 7, (r + 7) & ~7, bits - 1} - {bits})
        changes = {f"bit {bit} flipped": 1 << bit for bit in flips}
        # Where t is tiny, many random syndromes decode, or nearly do.
        changes |= {f"random {i}": rng.getrandbits(r) for i in range(400 // scheme.t**2 + 1)}
        for what, change in changes.items():
            ct = model.to_bytes(valid ^ change, bits)
            found.append((what, ct, *scheme.dec(key, ct)))
        return found


subject_for = cache(Subject)


@pytest.fixture(
    params=[
        pytest.param(
            build,
            marks=() if build in QUICK else pytest.mark.slow,
            id=f"{build[0]}-{build[1]}-{'asm' if build[2] else 'c'}",
        )
        for build in BUILDS
    ],
    scope="module",
)
def kem(request, tmp_path_factory):
    name, target, asm = request.param
    return build_kem(tmp_path_factory, SPECS[name], target, asm)


@pytest.fixture
def subject(kem):
    return subject_for(tuple(kem.built.manifest["parameters"].items()))


class Source:
    """Gives prepared draws and then seeded ones, and records the lengths asked for."""

    def __init__(self, seed, *prepared):
        self.rng, self.prepared, self.lengths = random.Random(seed), list(prepared), []

    def __call__(self, length):
        self.lengths.append(length)
        return self.prepared.pop(0) if self.prepared else self.rng.randbytes(length)


def test_keys_are_the_models(kem, subject):
    for key in subject.keys:
        assert kem.keypair(Source(0, key.sk[:32])) == (0, key.pk, key.sk)
    for seed in range(max(1, 60 // subject.scheme.t**2, 4 * (subject.scheme.t < 20))):
        key, source = subject.scheme.keypair(Source(seed)), Source(seed)
        assert kem.keypair(source) == (0, key.pk, key.sk)
        assert source.lengths == [32]


def assert_same_encapsulation(kem, subject, *script):
    ours, theirs, key = Source(*script), Source(*script), subject.keys[0]
    assert kem.enc(key.pk, ours) == (0, *subject.scheme.enc(key, theirs))
    assert ours.lengths == theirs.lengths
    return ours.lengths


def test_encapsulation_is_the_models(kem, subject):
    for seed in range(30):
        assert_same_encapsulation(kem, subject, seed)


def test_a_try_fails_exactly_when_it_should(kem, subject):
    n, t, q, rng = subject.scheme.n, subject.scheme.t, subject.scheme.q, random.Random(1)
    tau = assert_same_encapsulation(kem, subject, 0)[0] // 2

    def is_accepted(numbers):
        noisy = [number | rng.getrandbits(16) & -q for number in numbers]
        drawn = struct.pack(f"<{tau}H", *noisy)
        return len(assert_same_encapsulation(kem, subject, 0, drawn)) == 1

    good = [0, n - 1, *rng.sample(range(1, n - 1), t - 2)]
    assert is_accepted((good * tau)[:tau])  # repeats after the first t do not count
    rising = sorted(good)
    for i in range(t - 1):  # a repeat at each rank
        repeated = rising[: i + 1] + rising[i:-1]
        assert not is_accepted((rng.sample(repeated, t) + good * tau)[:tau])
    if n < q:
        assert is_accepted([n] * (tau - t) + good)
        assert not is_accepted([n] * (tau - t + 1) + good[1:])
        assert not is_accepted([q - 1] * tau)


def test_a_failing_source_gives_an_error_and_zeros(kem, subject):
    zeros = bytes(kem.sizes["ciphertext"]), bytes(32)
    length = assert_same_encapsulation(kem, subject, 0)[0]
    for script in ([None], [bytes(length), None]):
        assert kem.enc(subject.keys[0].pk, Source(0, *script)) == (ERROR_RANDOM, *zeros)


def test_the_systems_source_gives_new_secrets_that_decapsulate(kem, subject):
    key = subject.keys[0]
    results = {kem.enc(key.pk, None) for _ in range(8)}
    assert len(results) > 1
    for status, ct, secret in results:
        assert (status, secret) == kem.dec(ct, key.sk) and status == 0


def test_only_padding_bits_make_a_public_key_invalid(kem, subject):
    r, columns = subject.scheme.r, subject.scheme.n - subject.scheme.r
    row_bits = -(-columns // 8) * 8
    for row in sorted({0, 7, r // 2, r - 1}):
        for column in range(row_bits - 8, row_bits):
            pk = bytearray(subject.keys[0].pk)
            pk[(row * row_bits + column) // 8] |= 1 << column % 8
            status, ct, secret = kem.enc(bytes(pk), Source(0))
            assert status == (ERROR_ENCODING if column >= columns else 0)
            assert any(ct + secret) == (status == 0)


def test_crafted_ciphertexts_give_the_models_secrets(kem, subject):
    for key, ciphertexts in zip(subject.keys, subject.ciphertexts, strict=True):
        for what, ct, status, secret in ciphertexts:
            assert kem.dec(ct, key.sk) == (status, secret), what


@pytest.mark.parametrize("many", [0, 1, 3, 5, 70, 256, 259])
def test_a_batch_gives_the_same_secrets(kem, subject, many):
    rng = random.Random(many)
    for key, ciphertexts in zip(subject.keys, subject.ciphertexts, strict=True):
        well_formed = [entry for entry in ciphertexts if entry[2] == 0]
        for pool in (ciphertexts, well_formed):
            # Every crafted ciphertext that fits, and fresh valid ones between them.
            batch = rng.sample(pool, min(len(pool), (many + 1) // 2))
            while len(batch) < many:
                positions = rng.sample(range(subject.scheme.n), subject.scheme.t)
                ct, secret = subject.scheme.encrypt(key, positions)
                batch.append(("valid", ct, 0, secret))
            rng.shuffle(batch)
            status, secrets = kem.dec_many([entry[1] for entry in batch], key.sk)
            assert secrets == [entry[3] for entry in batch]
            assert status == min((entry[2] for entry in batch), default=0)
