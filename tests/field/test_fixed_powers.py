"""Addition chains for fixed exponents, and square roots where a high power of two divides p - 1."""

import random

import pytest
from fieldsmith.algebra.exponents import power_chain
from fieldsmith.algebra.integers import trailing_zeros
from fieldsmith.algebra.odd_field import OddField
from fieldsmith.algorithms.powers import Monoid, fixed_power
from fieldsmith.fields.memory import Span
from fieldsmith.fields.signatures import binary, unary
from fieldsmith.ir import W64, Builder, Table
from fieldsmith.ir.interpreter import run

from support.interpreted_field import Interpreted


def odd_words(entries):
    """The odd numbers modulo 2^64 under multiplication, with room for so many powers."""
    mul, sqr = Builder("mul", "r = a b"), Builder("sqr", "r = a a")
    r, a, b = binary(mul, 8)
    r.store(a.load(W64) * b.load(W64))
    r, a = unary(sqr, 8)
    r.store(a.load(W64) * a.load(W64))
    one = Table.of_numbers("one", [1], 8, "1.")
    return Monoid("words", Span(8, W64), one, mul.finish(), sqr.finish(), 8 * entries)


def exponents(rng):
    yield from range(40)
    for _ in range(40):
        runs = (
            "1" * rng.randint(1, 20) + "0" * rng.randint(0, 3) for _ in range(rng.randint(1, 5))
        )
        yield int("".join(runs), 2)


@pytest.mark.parametrize(("entries", "scratch"), [(64, True), (3, True), (64, False)])
def test_a_chain_gives_its_power(entries, scratch):
    monoid = odd_words(entries)
    for exponent in exponents(random.Random(entries)):
        kernel, r = fixed_power("power", monoid, exponent, "e", scratch), bytearray(8)
        run(kernel, r, (3).to_bytes(8, "little"))
        assert int.from_bytes(r, "little") == pow(3, exponent, 2**64), exponent
        held = sum(local.size for local in kernel.locals if local.role == "scratch")
        assert held <= 8 * entries * scratch


@pytest.mark.parametrize(
    ("exponent", "steps"),
    [(2**252 - 3, 262), (2**254 - 2**30 - 244, 266), (2**254 - 2**222 + 2**190 + 2**94, 260)],
    ids=["p25519", "secp256k1", "p256"],
)
def test_runs_of_ones_take_few_products(exponent, steps):
    assert power_chain(exponent, 6, 64).products + exponent.bit_length() <= steps


P224 = pytest.param(2**224 - 2**96 + 1, marks=pytest.mark.slow)


def least_root(a, p):
    """Returns a^((u + 1) / 2) g^e for the least e, whose bits it finds one at a time."""
    s = trailing_zeros(p - 1)
    u = p >> s
    g, e = pow(OddField(p, (0, 1)).non_square(), u, p), 0
    for bit in range(s - 1):
        e |= (pow(pow(a, u, p) * pow(g, 2 * e, p), 1 << (s - 2 - bit), p) != 1) << bit
    return pow(a, (u + 1) // 2, p) * pow(g, e, p) % p


@pytest.mark.parametrize(
    "p", [13, 41, 12289, 65537, 2**64 - 2**32 + 1, P224], ids=lambda p: f"{p:.3g}"
)
def test_the_root_is_the_one_with_the_least_exponent(tmp_path, p):
    f, rng = Interpreted(tmp_path, p, 1, "vpclmul", "from_bytes to_bytes sqrt"), random.Random(p)
    for a in (0, p - 1, *(rng.randrange(p) for _ in range(4 if p >> 64 else 12))):
        held, is_square = f.put(f.ring([a])), pow(a, p // 2, p) != p - 1
        assert (run(f.kernels["sqrt"], held, held) == 0) == is_square
        assert f.holds(held, f.ring([least_root(a, p) if is_square else 0]))
