"""Compiled sets against the plain model, and against the digests that fix the formats for ever."""

import ctypes
import hashlib
import random
import re

import pytest
from cfs_model import Scheme

from support.building import compile_as, generate_into, require
from support.kem import as_rng

RANDOM, SIGNATURE, ATTEMPTS = -3, -4, -5
SEED = bytes(range(32))
MESSAGES = [bytes(range(length)) for length in (0, 1, 32, 131, 200)]
PORTABLE, ASSEMBLY, INTRINSICS = ("portable", False), ("avx2", True), ("avx2", False)

SMALL, LARGE = (12, 4, 2, 2), (20, 8, 2, 3)
SHIPPED = {SMALL: "cfs12_4", LARGE: "cfs20_8"}

# SHA-256 of pk, sk and the signatures of MESSAGES, one after the other, for the key from SEED.
DIGESTS = {
    SMALL: "63208234edd44d60a2e5416ce8dc3be869f2165f44fc8047335f35e0c953b150",
    (8, 2, 3, 1): "4a3a50cf48a319219d65f96bb92581eb8aec305090c695949cbe82f145902d64",
    (11, 3, 1, 3): "3001a3674ac5a23eb80e740c57449d27d5b9a91e4029c1a4395a30d836554263",
    (9, 7, 4, 1): "2b40afdceb35444fd0328cb679841e61b1d143a4a7ff33bdcc90efd23c666407",
    (18, 9, 2, 1): "5cc32f0cc7a1035d678b79865ac6c03baf363003eb77fb5c3c9f91c94cb8bc6a",
    LARGE: "8034a94da4998162f889ffada2c4ad1dd28bf4166ec911ce9f389b41b38d18ef",
}


def case(parameters, mode, *marks):
    name = "-".join(map(str, [*parameters, mode[0]])) + "-asm" * mode[1]
    return pytest.param((parameters, mode), id=name, marks=marks)


QUICK = [(SMALL, ASSEMBLY), ((9, 7, 4, 1), PORTABLE)]
CASES = [
    case(parameters, mode, *([] if (parameters, mode) in QUICK else [pytest.mark.slow]))
    for parameters in DIGESTS
    for mode in (ASSEMBLY, INTRINSICS, PORTABLE)
]


class Signer:
    """One build and its key pair. Outputs lie at an odd address between two margins."""

    def __init__(self, parameters, built):
        self.parameters, self.scheme, self.built = parameters, Scheme(*parameters), built
        self.draws = []
        status, self.pk, self.sk = self.keypair(lambda size: self.draws.append(size) or SEED)
        assert status == 0
        self.signatures = [self.sign(message)[1] for message in MESSAGES]

    def _call(self, function, names, *args):
        buffers = [ctypes.create_string_buffer(b"Z" * (self.built.sizes[n] + 18)) for n in names]
        status = function(*(ctypes.byref(buffer, 9) for buffer in buffers), *args)
        written = [buffer.raw[:-1] for buffer in buffers]
        assert all(each[:9] == each[-9:] == b"Z" * 9 for each in written), "an overrun"
        return status, *(each[9:-9] for each in written)

    def keypair(self, draw):
        names = "public_key", "secret_key"
        return self._call(self.built.keypair, names, draw and as_rng(draw), None)

    def sign(self, message, sk=None):
        args = message, ctypes.c_size_t(len(message)), sk or self.sk, as_rng(self.draws.append)
        return self._call(self.built.sign, ["signature"], *args, None)

    def accepts(self, signature, message, pk=None):
        """The library's answer, which must be the model's too."""
        pk = pk or self.pk
        status = self.built.verify(signature, message, ctypes.c_size_t(len(message)), pk)
        assert status == (0 if self.scheme.verify(signature, message, pk) else SIGNATURE)
        return status == 0

    def with_column(self, position, column):
        size = self.scheme.column_bytes
        at = (position - self.scheme.r) * size
        assert at >= 0
        return self.pk[:at] + column.to_bytes(size, "little") + self.pk[at + size :]


@pytest.fixture(scope="module", params=CASES)
def signer(request, tmp_path_factory):
    parameters, (target, asm) = request.param
    require(target)
    folder = tmp_path_factory.getbasetemp() / "-".join(map(str, ["cfs", *parameters]))
    if not (folder / "src" / target).exists():
        generate_into(folder, SHIPPED.get(parameters, Scheme(*parameters).spec), targets=[target])
    return Signer(parameters, compile_as(folder, target, asm))


def test_the_bytes_never_change(signer):
    transcript = b"".join([signer.pk, signer.sk, *signer.signatures])
    assert hashlib.sha256(transcript).hexdigest() == DIGESTS[signer.parameters]
    assert signer.draws == [32]


def test_the_keys_are_those_of_the_model(signer):
    n = signer.scheme.n
    positions = {*range(256), *range(n - 40, n), *random.Random(1).sample(range(n), 250)}
    signer.scheme.check_keys(SEED, signer.pk, signer.sk, sorted(positions))


def test_signatures_verify_for_their_own_message_only(signer):
    for i, signature in enumerate(signer.signatures):
        assert [signer.accepts(signature, m) for m in MESSAGES] == [i == j for j in range(5)]


def test_the_first_guess_that_decodes_wins(signer):
    scheme = signer.scheme
    if scheme.t <= 3:
        decode = scheme.decoder(signer.pk)
        # So many that some guesses repeat a position or meet a root, and must lose.
        for i in range(300 if scheme.t == 2 else 4):
            assert signer.sign(b"%d" % i) == (0, scheme.sign(b"%d" % i, signer.pk, decode))
    for message, signature in zip(MESSAGES, signer.signatures, strict=True):
        for positions, (_, stream) in zip(
            scheme.decode(signature), scheme.hashes(message), strict=True
        ):
            assert any(set(positions).issuperset(guess) for guess in scheme.guesses(stream))


def test_every_changed_bit_is_refused(signer):
    signature, message = signer.signatures[2], MESSAGES[2]
    number = int.from_bytes(signature, "little")
    for bit in range(8 * len(signature)):
        assert not signer.accepts((number ^ 1 << bit).to_bytes(len(signature), "little"), message)


def test_the_same_positions_in_another_order_are_refused(signer):
    scheme, message = signer.scheme, MESSAGES[1]
    solutions = scheme.decode(signer.signatures[1])
    for index, p in enumerate(solutions):
        for i in range(scheme.weight - 1):
            swapped = [*p[:i], p[i + 1], p[i], *p[i + 2 :]]
            changed = [*solutions[:index], swapped, *solutions[index + 1 :]]
            assert not signer.accepts(scheme.encode(changed), message)
    for changed in (solutions[::-1], solutions[:1] * scheme.parallel):
        assert signer.accepts(scheme.encode(changed), message) == (scheme.parallel == 1)


def test_a_repeated_position_is_refused_although_the_sum_is_right(signer):
    scheme, message = signer.scheme, MESSAGES[1]
    first, *others = scheme.decode(signer.signatures[1])
    syndrome, _ = scheme.hashes(message)[0]
    for repeated in (False, True):
        positions = [first[1] if repeated else 0, *first[1:]]
        column = syndrome ^ scheme.syndrome(signer.pk, positions[:-1])
        pk = signer.with_column(positions[-1], column)
        expected = not repeated and not any(positions[-1] in other for other in others)
        assert signer.accepts(scheme.encode([positions, *others]), message, pk) == expected


def test_spare_bits_of_the_key_are_refused_even_if_they_cancel(signer):
    scheme = signer.scheme
    if scheme.r % 8:
        pk = bytearray(signer.pk)
        for position in scheme.decode(signer.signatures[0])[0][-2:]:
            pk[(position - scheme.r + 1) * scheme.column_bytes - 1] |= 0x80
        assert not signer.accepts(signer.signatures[0], MESSAGES[0], bytes(pk))
    assert signer.accepts(signer.signatures[0], MESSAGES[0])


def test_forgeries_and_arbitrary_bytes_are_refused(signer):
    scheme, rng, size = signer.scheme, random.Random(2), signer.scheme.signature_bytes
    ends = [range(scheme.weight), range(scheme.n - scheme.weight, scheme.n)]
    chosen = [sorted(rng.sample(range(scheme.n), scheme.weight)) for _ in range(20)]
    forged = [scheme.encode([positions] * scheme.parallel) for positions in ends + chosen]
    forged += [bytes(size), b"\xff" * size, *(rng.randbytes(size) for _ in range(20))]
    for pk in (signer.pk, rng.randbytes(len(signer.pk)), bytes(len(signer.pk))):
        assert not any(signer.accepts(signature, b"forged", pk) for signature in forged)


def test_a_failing_rng_leaves_the_keys_untouched(signer):
    status, pk, sk = signer.keypair(lambda size: None)
    assert status == RANDOM and set(pk + sk) == set(b"Z")


def test_keys_from_the_system_differ_and_work(signer):
    status, pk, sk = signer.keypair(None)
    assert status == 0 and sk[:32] != SEED
    _, signature = signer.sign(b"message", sk)
    assert signer.accepts(signature, b"message", pk)
    assert not signer.accepts(signature, b"message")


def test_the_stack_bound_is_within_the_limit(signer):
    (header,) = signer.built.folder.glob("*.h")
    assert int(re.search(r"_STACK_BYTES (\d+)", header.read_text())[1]) <= 96 * 1024
    assert "research only" in header.read_text()


def test_signing_gives_up_on_a_damaged_key(signer):
    if signer.scheme.delta > 1:
        pytest.skip("giving up takes seconds")
    status, signature = signer.sign(b"message", bytes(len(signer.sk)))
    assert status == ATTEMPTS and not any(signature)
