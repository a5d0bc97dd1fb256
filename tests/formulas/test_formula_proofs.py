"""`verify` proves the kernels of a formula, and no fault that is planted in the generator."""

import json

import pytest
from fieldsmith import catalogue
from fieldsmith.algorithms.formulas import bounded, calls, kernels, planning, sizing
from fieldsmith.audit.contents import Contents
from fieldsmith.audit.output import OutputFolder
from fieldsmith.audit.proof.prover import Prover
from fieldsmith.cli import main
from fieldsmith.emit.folder import write_files
from fieldsmith.generate import generate
from formula_model import FIELDS, algebra_of, random_formula, table

from support.building import cases

DEEP = "t = (a + b)*c - d*a\nu = t^2 - 3*b + 12345*c\nr = u*t + c*d - t\na = -u"


def spec_file(folder, field, *formula):
    text = f"family = 'field'\n{FIELDS[field]}\n{table('f', *formula or ('abcd', 'ra', DEEP))}"
    (folder / "s.toml").write_text(text)
    return str(folder / "s.toml")


def outcomes(folder, path, target):
    """Returns what the prover makes of the IR of the two functions."""
    spec = catalogue.load(path, targets=[target], only=["f", "f_many", "from_bytes"])
    library = generate(spec).library
    write_files(folder / "s", files := library.files())
    prover = Prover(OutputFolder(folder / "s", Contents(files)), library)
    return [prover.of_ir(target, name) for name in ("f", "f_many")]


def assert_proved(found):
    assert [(outcome.result, outcome.why) for outcome in found] == [("proved", "")] * 2


STRAIGHT = [
    *((field, "avx512") for field in ("gf2_13", "gf3329", "p25519", "p256", "secp256k1")),
    *((field, "avx2") for field in ("gf2_127", "gf31_9", "babybear", "mersenne_2", "amns")),
    *(("goldilocks", target) for target in ("avx2", "avx512")),
    ("p25519", "vpclmul"),
]


@pytest.mark.parametrize(("field", "target"), cases(STRAIGHT, STRAIGHT[-1:]))
def test_straight_code_is_proved(tmp_path, field, target):
    assert_proved(outcomes(tmp_path, spec_file(tmp_path, field), target))


LONG = [("gf2_13", "avx512"), ("p25519", "vpclmul")]


@pytest.mark.parametrize(("field", "target"), cases(LONG, []))
def test_a_long_formula_is_proved_from_its_callees(tmp_path, field, target):
    formula = random_formula(field, algebra_of(tmp_path, FIELDS[field]), 300)
    assert_proved(outcomes(tmp_path, spec_file(tmp_path, field, *formula), target))


@pytest.mark.slow
@pytest.mark.parametrize("field", ["gf2_13", "babybear", "goldilocks", "p25519"])
def test_a_division_is_proved_in_lanes_too(tmp_path, field):
    path = spec_file(tmp_path, field, "abc", "ra", "r = (a + 3)/(b*c - a)\na = r^2/c")
    assert_proved(outcomes(tmp_path, path, "avx512"))


def lose_a_sign(monkeypatch):
    own = planning.signed_residue
    monkeypatch.setattr(planning, "signed_residue", lambda value, p: abs(own(value, p)))
    monkeypatch.setattr(kernels, "planned", planning.planned.__wrapped__)


def leave_outputs_unreduced(monkeypatch):
    """Random inputs do not show this: a product is then wrong less than once in 2^55 times."""
    own = bounded.BoundedCode.within

    def within(self, step, limit):
        is_nearly = self._bounds[step] < self.p + 2**200
        return step if is_nearly else own(self, step, limit)

    monkeypatch.setattr(bounded.BoundedCode, "within", within)


def overwrite_a_live_input(monkeypatch):
    monkeypatch.setattr(calls.Plan, "last_uses", lambda plan: _Early(plan))
    monkeypatch.setattr(sizing, "STRAIGHT_KERNELS", 0)


class _Early(dict):
    def __init__(self, plan):
        super().__init__({a: i for i, step in enumerate(plan.steps) for a in step.operands})

    def get(self, key, default):
        return default


def drop_an_instance(monkeypatch):
    monkeypatch.setattr(kernels._Block, "scatter", lambda self, out: None)


@pytest.mark.parametrize(
    ("fault", "steps", "expected"),
    [
        (lose_a_sign, "r = a*b - c\ns = a", ["wrong", "wrong"]),
        (leave_outputs_unreduced, "r = a*b\ns = c", ["unproved", "unproved"]),
        (overwrite_a_live_input, "r = b*c\ns = a*r", ["wrong", "wrong"]),
        (drop_an_instance, "r = a*b\ns = c", ["proved", "wrong"]),
    ],
)
def test_a_fault_in_the_generator_is_not_proved(tmp_path, monkeypatch, fault, steps, expected):
    fault(monkeypatch)
    found = outcomes(tmp_path, spec_file(tmp_path, "p25519", "abc", "rs", steps), "vpclmul")
    assert [outcome.result for outcome in found] == expected


@pytest.mark.slow
def test_verify_proves_the_files_and_refuses_an_edit(tmp_path, capsys):
    folder, flags = tmp_path / "s", ["--target", "avx2", "--only", "f,f_many,from_bytes"]
    path = spec_file(tmp_path, "gf2_127", "abcd", "ra", DEEP.replace("t^2", "t²").replace("u", "λ"))
    assert main(["gen", path, "-o", str(folder), *flags]) == 0
    capsys.readouterr()
    assert main(["verify", str(folder), "--functions", "--json"]) == 0
    assert {verdict["status"] for verdict in json.loads(capsys.readouterr().out)} == {"proved"}
    source = folder / "src/avx2/f.asm"
    source.write_text(source.read_text().replace("vpxor", "vpor", 1))
    assert main(["verify", str(folder)]) == 1
