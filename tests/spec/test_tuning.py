"""What [tuning] forces, what a generated spec.toml only records, and what follows from either."""

import json
import re
import tomllib

import pytest
from fieldsmith import InputError, catalogue
from fieldsmith import spec as specs
from fieldsmith.audit.explain import explain_set
from fieldsmith.generate import generate

FIELD = 'family = "field"\n'
BINARY = FIELD + "characteristic = 2\ndegree = 17\n"
FOLDED = FIELD + 'characteristic = "2^255 - 31"\n'
MCELIECE = 'family = "mceliece"\nm = 8\nn = 128\nt = 3\n'


@pytest.fixture
def made(tmp_path):
    def run(text, **flags):
        (tmp_path / "s.toml").write_text(text)
        return generate(catalogue.load(str(tmp_path / "s.toml"), **flags))

    return run


def resolved(generated):
    return specs.to_toml(generated.library.spec)


def header(generated):
    return " ".join(generated.library.files()["s.h"].decode().replace("\n *", "").split())


def test_a_generated_spec_takes_another_prime(made):
    text = resolved(made(FOLDED, targets=["portable"]))
    assert tomllib.loads(text)["recorded"]["portable"]["reduction"] == "fold"
    assert "tuning" not in tomllib.loads(text)
    other = 3 * 2**253 + 89
    while pow(3, other - 1, other) != 1:
        other += 2
    edited = made(text.replace(str(2**255 - 31), str(other)))
    fresh = made(f'{FIELD}characteristic = "{other}"', targets=["portable"])
    assert edited.choosers["portable"].choices["reduction"].chosen == "montgomery"
    assert edited.library.files() == fresh.library.files()


def test_forced_choices_stay_forced_and_a_new_one_wins_over_the_record(made):
    text = resolved(made(BINARY + '[tuning]\ngamma = "rows"', targets=["portable"]))
    assert tomllib.loads(text)["tuning"] == {"gamma": "rows"}
    assert resolved(made(text)) == text
    edited = made(text.replace('\ngamma = "rows"', '\nreduction = "barrett"'))
    choices = edited.choosers["portable"].choices
    assert choices["reduction"].chosen == "barrett"
    assert choices["gamma_0"].chosen != "rows"


def test_a_record_is_kept_while_the_spec_is_the_same(made):
    text = resolved(made(FOLDED, targets=["portable"]))
    older = text.replace('"fold"', '"montgomery"').replace('"plain"', '"montgomery"')
    generated = made(older)
    assert resolved(generated) == older != text
    assert "reduction = montgomery (kept from [recorded])" in "\n".join(explain_set(generated))


def test_a_value_applies_on_the_targets_that_can_use_it(made):
    generated = made(MCELIECE + '[tuning]\nbit_products = "tables"', targets=["avx2"])
    chosen = {name: c.choices["bit_products"].chosen for name, c in generated.choosers.items()}
    assert chosen == {"portable": "masks", "avx2": "tables"}


@pytest.mark.parametrize(
    ("table", "targets", "message"),
    [
        ("tuning", ["portable"], r"tuning.bit_products .* on any of its targets \(portable\)"),
        ("tuning.portable", ["avx2"], "tuning.portable.bit_products .* on portable"),
    ],
)
def test_a_value_that_applies_nowhere_is_refused(made, table, targets, message):
    with pytest.raises(InputError, match=message + r".\nRemove it, or use one of: masks"):
        made(f'{MCELIECE}[{table}]\nbit_products = "tables"', targets=targets)


def test_the_element_has_room_for_a_target_that_was_not_named(made):
    generated = made(FIELD + 'characteristic_bits = 128\n[tuning.neon]\nrepresentation = "amns"')
    written = generated.library.parts["neon"].units["add"].kernel.params[0].size
    assert written == 32
    assert "uint64_t words[4]; } s_elem;" in header(generated)
    assert made(resolved(generated)).library.files() == generated.library.files()


def test_the_warning_comes_from_the_kernels(made):
    leaking = made(BINARY + '[tuning.neon]\ngamma = "tables"')
    manifest = json.loads(leaking.library.files()["manifest.json"])
    listed = re.search(r"not constant-time: .* these kernels: (.*?)\. ", header(leaking))[1]
    flagged = {f"{k['target']}/{k['name']}" for k in manifest["kernels"] if not k["constant_time"]}
    assert set(listed.split(", ")) == flagged >= {"neon/inv"}
    assert manifest["security"].startswith("NOT constant-time")
    assert "NOT constant-time" in leaking.library.description()

    unused = made(BINARY + '[tuning.neon]\ngamma = "tables"', targets=["portable"])
    assert "constant-time" not in header(unused) + unused.library.security()


def test_explain_calls_plain_elements_plain(made):
    text = "\n".join(explain_set(made(FOLDED, targets=["portable"])))
    assert "representation = plain (the cheapest)" in text
    assert re.search(r"Relative costs: plain 1.00, montgomery 1\.\d\d", text)
    forced = made(FOLDED + '[tuning]\nrepresentation = "montgomery"', targets=["portable"])
    assert forced.choosers["portable"].choices["reduction"].chosen == "fold"
