"""Chosen primes, refusals, and what the generator says about its choices. Nothing is compiled."""

import hashlib
import re

import flint
import pytest
from fieldsmith import catalogue
from fieldsmith.algebra import amns
from fieldsmith.algebra.chosen_prime import chosen_prime, seeded_prime
from fieldsmith.cli import main
from fieldsmith.fields.tuning import large_prime_tuning_keys
from fieldsmith.generate import generate

# For each shipped set: a, b and n of p = a^n + b^n, and the modulus below its top term.
PINNED = {
    "amns150_8": (404303, 2, 8, [-3]),
    "amns200_8": (30769571, 2, 8, [-3]),
    "amns200_16": (30769571, 2, 8, [-3]),
    "amns400_16": (32131885, 2, 16, [-3]),
    "amns300_17": (422219, 2, 16, [2, 2]),
    "amns300_32": (422219, 2, 16, [-3]),
    "amns500_32": (49625, 2, 32, [-3]),
    "amns750_32": (11116921, 2, 32, [-3]),
    "amns800_64": (5768, 3, 64, [-5]),
    "amns1500_64": (11237959, 2, 64, [-3]),
}


def written(folder, text):
    path = folder / "sample.toml"
    path.write_text(f'family = "field"\n{text}\n')
    return str(path)


@pytest.mark.parametrize("name", PINNED)
def test_the_shipped_primes_and_moduli_never_change(name):
    a, b, n, low = PINNED[name]
    field, p = catalogue.load(name).params.field, a**n + b**n
    assert field.characteristic == p
    assert field.modulus == (*(c % p for c in low), *[0] * (field.degree - len(low)), 1)


def test_the_rule_for_chosen_primes_never_changes():
    cases = [(bits, m) for bits in (*range(16, 130), 255, 256, 521, 1024) for m in (1, 3, 64, 500)]
    primes = [chosen_prime(bits, m) for bits, m in cases]
    assert [p.bit_length() for p in primes] == [bits for bits, _ in cases]
    assert hashlib.sha256(repr(primes).encode()).hexdigest()[:16] == "8266bf6cf023d71f"
    for p, (_, m) in zip(primes, cases, strict=True):
        assert amns.binomial_system(p).digit_bound(m, 2), (p, m)


def test_the_rule_for_seeded_primes_never_changes():
    assert seeded_prime(64, 1, 1) == (1, 17570892668384682241, (-45830, 59732, 10776, -19427))
    cases = [(bits, m) for bits in (*range(16, 130, 7), 256, 521) for m in (1, 3, 500)]
    found = [seeded_prime(bits, m, seed) for seed, (bits, m) in enumerate(cases)]
    for (_, p, short), (bits, m) in zip(found, cases, strict=True):
        modulus = flint.fmpz_poly([1, *[0] * (len(short) - 1), 1])
        assert p.bit_length() == bits and p == modulus.resultant(flint.fmpz_poly(list(short)))
        system = amns.principal_system(p, short)
        assert pow(system.gamma, len(short), p) == p - 1
        assert sum(c * system.gamma**i for i, c in enumerate(short)) % p == 0
        assert system.digit_bound(m, 2), (bits, m)
    primes = [one.prime for one in found]
    assert hashlib.sha256(repr(primes).encode()).hexdigest()[:16] == "444c3065c650d4e2"


def test_the_keys_of_tuning_are_pinned():
    assert large_prime_tuning_keys(2) == {
        "representation": ("amns", "montgomery", "plain"),
        "reduction": ("montgomery", "fold"),
        "product": ("schoolbook", "karatsuba", "dft", "levels", "matrix"),
        "product_sums": ("reduced", "lagrange"),
        "base_product": ("words", "lanes", "windows", "toeplitz"),
    }


@pytest.mark.parametrize("n", [6, 12, 16])
def test_a_reduced_basis_gives_small_digits_for_every_value(n):
    p = 60000049 if n < 16 else 2**64 - 2**32 + 1  # for n = 6, no single row has an odd resultant
    system = amns.reduced_system(p, n)
    for value in (0, 1, p // 3, p - 1):
        digits = system.digits(value)
        assert sum(d * system.gamma**i for i, d in enumerate(digits)) % p == value
        assert max(map(abs, digits)) <= system.radius
    for i, row in enumerate(system.basis):
        unit = [sum(map(int.__mul__, row, c)) % 2**32 for c in zip(*system.inverse, strict=True)]
        assert unit == [int(i == j) for j in range(n)]


FORCED = '\n[tuning]\nrepresentation = "amns"'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('characteristic = "2^255 - 21"', "is not a prime"),
        ('characteristic = "2^255 - 19"\ndegree = 2\nmodulus = "x^2 + 1"', "reducible"),
        ('characteristic = "2^3217 - 1"' + FORCED, "up to 115 digits"),
        ('characteristic = "2^255 - 19"\ndegree = 4\n[tuning]\nproduct = "dft"', "karatsuba"),
        ("characteristic = 65537\ncharacteristic_seed = 1", "needs characteristic_bits"),
        ("characteristic_bits = 64\ncharacteristic_seed = -1", "from 0 to"),
        ("characteristic_bits = 64\ncharacteristic_seed = 'one'", "characteristic_seed"),
        ("characteristic_bits = 17\ncharacteristic_seed = 1\ncharacteristic = 65537", "Remove it"),
        ('characteristic_bits = 300\n[tuning]\nreduction = "fold"', "not possible"),
        ("characteristic_bits = 4097", "4096"),
        ("characteristic_bits = 4096\ndegree = 33", "at most 32"),
    ],
)
def test_a_refusal_gives_the_reason(tmp_path, capsys, text, message):
    assert main(["gen", written(tmp_path, text), "-o", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("seed", ["", "\ncharacteristic_seed = 0"])
def test_the_resolved_spec_finds_the_same_system(tmp_path, seed):
    path = written(tmp_path, "characteristic_bits = 90\ndegree = 2" + seed + FORCED)
    first = generate(catalogue.load(path, targets=["portable"])).library.files()
    (tmp_path / "spec.toml").write_bytes(first["spec.toml"])
    assert (b"characteristic_bits" in first["spec.toml"]) == bool(seed)
    assert generate(catalogue.load(str(tmp_path / "spec.toml"))).library.files() == first


def test_explain_prices_both_representations(capsys):
    assert main(["explain", "p256"]) == 0
    lines = [line for line in capsys.readouterr().out.splitlines() if "representation" in line]
    assert lines and all(re.search(r"montgomery.*amns", line) for line in lines)


@pytest.mark.parametrize(
    "text",
    [
        "characteristic_bits = 750\ndegree = 32",
        'characteristic = "2^64 - 2^32 + 1"\ndegree = 512\n[tuning]\nrepresentation = "montgomery"',
    ],
)
def test_an_element_of_4_kib_keeps_to_the_stack_limit(tmp_path, text):
    library = generate(catalogue.load(written(tmp_path, text), targets=["avx2"])).library
    assert library.family.sizes()["element"] == 4096
    stack = re.search(rb"STACK_BYTES (\d+)", library.files()["sample.h"])[1]
    assert int(stack) <= 96 * 1024
