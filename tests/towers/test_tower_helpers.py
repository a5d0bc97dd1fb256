"""The helpers go by a tower's encoding, whichever basis its elements are held in."""

import random

import pytest
from fieldsmith import catalogue
from fieldsmith.choice import Chooser
from fieldsmith.families import family_of
from fieldsmith.ir.interpreter import run
from fieldsmith.targets import PORTABLE
from tower_model import random_tower


def family(folder, model, *lines):
    (folder / "s.toml").write_text(model.spec(*lines))
    return family_of(catalogue.load(str(folder / "s.toml"), targets=["portable"]))


@pytest.mark.parametrize(("p", "small"), [(31, False), (2**31 - 1, True), (2**89 - 1, True)])
def test_an_odd_tower(tmp_path, p, small):
    model, rng = random_tower(p, (2, 2), 1, small), random.Random(p)
    names = ["from_bytes_be", "to_bytes", "is_square", "sgn0", "mul_uint", "from_bytes_mod"]
    tower = family(tmp_path, model, "[output]", f"only = {names}")
    kernels = {k.name: k for k in tower.variant(PORTABLE, Chooser(tower.spec, PORTABLE)).kernels}
    held, encoding = (bytearray(tower.sizes()[size]) for size in ("element", "encoded"))

    def holds(a):
        run(kernels["to_bytes"], encoding, held)
        return encoding == model.encode(a)

    for zeros in (0, 0, 1, 2, 3):
        a = (0,) * zeros + model.random(rng)[zeros:]
        assert run(kernels["from_bytes_be"], held, model.encode(a)[::-1]) == 0
        is_square = model.pow(a, model.order // 2) in (model.zero, model.one)
        assert run(kernels["is_square"], held) == is_square
        assert run(kernels["sgn0"], held) == next((c % 2 for c in a if c), 0)
        run(kernels["mul_uint"], held, held, 10**9)
        assert holds(tuple(c * 10**9 % p for c in a))
    run(kernels["from_bytes_mod"], held, b"\xff" * 20, 20)
    assert holds(((2**160 - 1) % p, 0, 0, 0))


def test_a_binary_tower_has_no_modulus_to_reduce_bytes_by(tmp_path):
    names = {function.name for function in family(tmp_path, random_tower(2, (2, 2), 1)).functions()}
    assert "from_bytes_be" in names and not names & {"from_bytes_mod", "from_bytes_mod_be"}
