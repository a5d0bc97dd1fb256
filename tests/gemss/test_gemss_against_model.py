"""Parameters that are in no table, with each method and target, against the model."""

import ctypes
import mmap
import random
from collections import Counter

import pytest
from gemss_library import ATTEMPTS, ENCODING, RANDOM, SIGNATURE, Scheme, spec_text
from gemss_model import Model

from support.building import compile_as, generate_into
from support.drbg import Drbg

DIRECT_ROWS = '[tuning]\nkeygen = "direct"\noutput_map = "rows"'
MATRICES = '[tuning]\noutput_map = "matrices"'
TOWER = '[tuning.ssse3]\nrepresentation = "tower"'
TOWER256 = '[tuning]\nrepresentation = "tower256"'
MONTGOMERY = '[tuning]\nreduction = "montgomery"\nkeygen = "direct"'


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.slow)


# The spec, the target, and whether kernels are assembled.
CASES = {
    "seven loose equations": (spec_text(35, 9, 4, 5, 3), "avx2", True),
    "no loose equation or vinegar": (spec_text(32, 5, 8, 0, 2, 192), "portable", False),
    "tower": (spec_text(36, 17, 3, 6, 4, 256, TOWER), "ssse3", True),
    "three roots": (spec_text(24, 9, 0, 9, 3, 80, "max_roots = 3\n" + DIRECT_ROWS), "avx2", True),
    "unique root": (spec_text(17, 3, 7, 3, 1, 1, "unique_root = true", "gui"), "portable", False),
}
SLOW_CASES = {
    "two roots": (spec_text(65, 5, 2, 9, 2, 80, "max_roots = 2\n" + MONTGOMERY), "vpclmul", False),
    "bit matrices": (spec_text(35, 9, 4, 5, 3, 80, MATRICES), "gfni", True),
    "whole words": (spec_text(64, 33, 7, 64, 2), "vpclmul", True),
    "much vinegar": (spec_text(16, 5, 8, 120, 2, 80, DIRECT_ROWS), "sse2", True),
    "large degree": (spec_text(21, 513, 3, 8, 1), "avx2", False),
    "tower in C": (spec_text(68, 9, 6, 3, 2, 80, "max_roots = 3\n" + TOWER), "ssse3", False),
    "tower of bytes": (spec_text(136, 9, 3, 6, 2, 80, TOWER256), "avx512", True),
    "tower of bytes in C": (
        spec_text(40, 17, 6, 3, 2, 80, "max_roots = 3\n" + TOWER256),
        "gfni",
        False,
    ),
}


@pytest.fixture(scope="module", params=[*CASES, *map(slow, SLOW_CASES)])
def keyed(request, tmp_path_factory):
    text, target, asm = (CASES | SLOW_CASES)[request.param]
    folder = generate_into(tmp_path_factory.mktemp("hfe"), text, targets=[target])
    level = "-O1" if target in ("portable", "avx512") else "-O0"  # -O0 leaves out avx512
    scheme = Scheme(compile_as(folder, target, asm, level))
    pk, sk = scheme.keypair(Drbg(bytes(48)))
    return scheme, Model(scheme.parameters, sk), pk, sk


def test_public_key(keyed):
    scheme, model, pk, _ = keyed
    assert pk == model.public_key()
    assert scheme.built.sizes["expanded_key"] == model.used


def test_signatures_and_calls_of_rng(keyed):
    scheme, model, pk, sk = keyed
    keys, counts = (sk, scheme.expand(sk)), Counter()
    ours, theirs = Drbg(bytes(range(48))), Drbg(bytes(range(48)))
    for i in range(60 if model.degree < 100 else 6):
        message = bytes(range(7 * i % 256))
        signature = scheme.sign(message, keys[i % 2], ours)
        assert signature == model.sign(message, theirs)
        assert scheme.verify(signature, message, pk) == 0
        counts.update(model.counts)
    assert ours(16) == theirs(16)
    assert model.degree > 100 or {0, 1, 3} <= set(counts)


def test_verification_of_any_bytes_is_the_public_map(keyed):
    scheme, model, pk, sk = keyed
    signature = int.from_bytes(scheme.sign(b"text", sk, Drbg(bytes(48))), "little")
    size, tail = scheme.built.sizes["signature"], model.w - model.m

    def expected(value):
        if value >> model.m + model.t * tail:
            return ENCODING
        return 0 if model.verifies(value.to_bytes(size, "little"), b"text") else SIGNATURE

    for value in (0, 2 ** (8 * size) - 1, *(signature ^ 1 << i for i in range(8 * size))):
        assert scheme.verify(value.to_bytes(size, "little"), b"text", pk) == expected(value)


def before_a_guard_page(data):
    room = -(-len(data) // mmap.PAGESIZE) * mmap.PAGESIZE
    pages = mmap.mmap(-1, room + mmap.PAGESIZE)
    pages[room - len(data) : room] = data
    placed = (ctypes.c_char * len(data)).from_buffer(pages, room - len(data))
    guard = ctypes.c_void_p(ctypes.addressof(placed) + len(data))
    assert ctypes.CDLL(None).mprotect(guard, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    return placed


def test_verification_reads_nothing_past_a_hostile_key(keyed):
    """Runs of set bits, up to the last variable, reach the key's last coefficients."""
    scheme, model, pk, _ = keyed
    key = before_a_guard_page(random.Random(2).randbytes(len(pk)))
    for ones in range(model.w + 1):
        value = (1 << model.w) - (1 << ones)
        signature = before_a_guard_page(value.to_bytes(scheme.built.sizes["signature"], "little"))
        assert scheme.verify(signature, b"", key) in (0, SIGNATURE)


def test_a_failure_of_any_call_of_rng_leaves_no_signature(keyed):
    scheme, _, _, sk = keyed

    def source(limit):
        rng = random.Random(1)

        def draw(length):
            draw.calls += 1
            return None if draw.calls > limit else rng.randbytes(length)

        draw.calls = 0
        return draw

    full = source(10**6)
    scheme.sign(b"", sk, full)
    for limit in range(full.calls):
        assert not any(scheme.sign(b"", sk, source(limit), expect=RANDOM))


def test_a_stuck_rng_ends_with_an_error(keyed):
    scheme, model, _, sk = keyed
    if model.degree > 100:
        pytest.skip("thousands of attempts take too long")

    class SecondAttempt(Exception):
        pass

    def first_attempt_fails(message):
        calls = iter(range(2))

        def draw(length):
            if next(calls, None) is None:
                raise SecondAttempt
            return bytes(length)

        try:
            model.sign(message, draw)
        except SecondAttempt:
            return model.counts[0] == 0
        return False

    message = next(m for m in (bytes([i]) for i in range(256)) if first_attempt_fails(m))
    assert not any(scheme.sign(message, sk, bytes, expect=ATTEMPTS))
