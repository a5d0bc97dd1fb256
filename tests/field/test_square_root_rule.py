"""The square root that comes back is the one that the header describes."""

import random

import flint
import pytest
from fieldsmith import catalogue
from fieldsmith.choice import Chooser
from fieldsmith.families import family_of
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import PORTABLE


def elements(field, p, degree):
    """All of them, by rising encoding."""
    for number in range(p**degree):
        yield field([number // p**i % p for i in range(degree)])


def described_root(a, field, p, degree):
    q = p**degree
    odd = (q - 1) // ((q - 1) & (1 - q))
    z = next(x for x in elements(field, p, degree) if x != 0 and x ** (q // 2) != 1)
    root = a ** ((odd + 1) // 2)
    while root * root != a:
        root *= z**odd
    return root


def descended(r, p, degree):
    while degree % 2 == 0:
        degree //= 2
        r += r ** (p**degree)
    return r ** ((p**degree - 1) // (p - 1))


@pytest.mark.parametrize(
    ("p", "degree"), [(31, 1), (97, 1), (7, 2), (5, 3), (13, 4), (32833, 1), (32833, 3), (32771, 6)]
)
def test_the_header_names_the_root(tmp_path, p, degree):
    path = tmp_path / "s.toml"
    path.write_text(f'family = "field"\ncharacteristic = {p}\ndegree = {degree}')
    family = family_of(catalogue.load(str(path), targets=["portable"]))
    kernels = {k.name: k for k in family.variant(PORTABLE, Chooser(family.spec, PORTABLE)).kernels}
    modulus = flint.fmpz_mod_poly_ctx(p)(list(family.params.field.modulus))
    field, width = flint.fq_default_ctx(modulus=modulus), family.params.field.coefficient_bytes
    rule, rng = family.representation.square_root_rule(), random.Random(p)
    assert ("trace" in rule) == (p > 2**15 and degree > 1)
    assert ("(q + 1) / 4" in rule) == (p ** (1 if "trace" in rule else degree) % 4 == 3)

    for _ in range(6):
        a = field([rng.randrange(1, p) for _ in range(degree)]) ** 2
        encoded = bytearray(b"".join(int(c).to_bytes(width, "little") for c in a.to_list()))
        held = bytearray(family.sizes()["element"])
        run(kernels["from_bytes"], held, encoded)
        assert run(kernels["sqrt"], held, held) == 0
        run(kernels["to_bytes"], encoded, held)
        digits = (encoded[i : i + width] for i in range(0, len(encoded), width))
        root = field([int.from_bytes(digit, "little") for digit in digits])
        assert root * root == a
        if "trace" in rule:
            base = descended(root, p, degree)
            assert base == described_root(base * base, field, p, 1)
        else:
            assert root == described_root(a, field, p, degree)
