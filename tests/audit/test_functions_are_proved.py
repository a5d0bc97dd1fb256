"""The arithmetic of a field is proved in each representation, and `verify --functions` says so."""

import json

import pytest
from fieldsmith.audit.verify import report
from fieldsmith.cli import main
from fieldsmith.progress import Progress

from support.building import cases, generate_into
from support.proving import field, library_of, prover_of

FUNCTIONS = """from_bytes to_bytes from_uint add sub neg mul sqr inv pow gamma equal select cswap
    mul_many dot add_many sub_many scale_add inv_many from_bytes_many to_bytes_many
    mul_wide reduce add_wide""".split()  # noqa: SIM905
AMNS = '[tuning]\nrepresentation = "amns"'

QUICK = [("2^31 - 2^27 + 1", 1, "", "avx2"), ("2^448 - 2^224 - 1", 1, "", "portable")]
FIELDS = [
    *QUICK,
    *((2, n, "", t) for n in (7, 8, 16, 24, 64, 131) for t in ("ssse3", "avx2", "gfni", "avx512")),
    *((p, n, "", t) for p, n in ((3, 1), (31, 3), (257, 2), (31, 9)) for t in ("sse2", "avx512")),
    *(
        (p, n, "", target)
        for p in (32771, "2^31 - 1", "2^32 - 5", "2^33 - 9", "2^61 - 1", "2^64 - 2^32 + 1")
        for n, target in ((1, "avx512"), (2, "avx2"), (3, "neon"))
    ),
    *(
        (p, 1, "", target)
        for p in ("2^192 - 2^64 - 1", "2^255 - 19", "3^101 + 40", "2^640 - 305")
        for target in ("vpclmul", "avx512", "neon")
    ),
    *(("2^127 - 1", 4, more, target) for more in ("", AMNS) for target in ("avx2", "avx512")),
    ("2^255 - 19", 1, AMNS, "avx2"),
    ("2^255 - 19", 2, AMNS + '\nbase_product = "toeplitz"', "avx512"),
]


@pytest.mark.parametrize(("characteristic", "degree", "more", "target"), cases(FIELDS, QUICK))
def test_the_ir_of_each_function_is_proved(characteristic, degree, more, target):
    library = library_of(field(characteristic, degree, more), target)
    prover = prover_of(library)
    outcomes = {(t, name): prover.of_ir(t, name) for t in library.parts for name in FUNCTIONS}
    assert {key: one.why for key, one in outcomes.items() if one.result != "proved"} == {}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gf2_571", "gf31_54", "bls12_381_12", "amns300_32"])
def test_the_largest_ordinary_fields_are_proved_on_every_target(tmp_path, name):
    verdicts = report(generate_into(tmp_path, name), Progress()).functions
    assert {v.function for v in verdicts} >= set(FUNCTIONS)
    assert [v for v in verdicts if v.function in FUNCTIONS and v.status != "proved"] == []


def test_the_report_has_a_line_for_each_function_and_target(tmp_path, capsys):
    """Proofs need no function that `--only` leaves out, and an edit fails only what runs it."""
    only = ["add", "mul", "sqrt", "inv"]
    folder = generate_into(tmp_path, field("2^127 - 1"), targets=["neon"], only=only)

    def run(*flags, status=0):
        assert main(["verify", str(folder), *flags]) == status
        return capsys.readouterr().out

    *lines, last = run("--functions").splitlines()
    statuses = {"sqrt": "matched"}
    expected = [[statuses.get(f, "proved"), f, t] for f in only for t in ("portable", "neon")]
    assert sorted(line.split()[:3] for line in lines) == sorted(expected)
    assert last == "3 of 4 functions proved on every target; not sqrt" == run().splitlines()[-1]

    source = folder / "src/portable/mul.c"
    source.write_text(source.read_text() + "int extra;\n")
    found = json.loads(run("--functions", "--json", status=1))
    assert {tuple(entry) for entry in found} == {("function", "target", "status", "reason")}
    portable = {e["function"]: e for e in found if e["target"] == "portable"}
    assert [portable[name]["status"] for name in ("add", "mul")] == ["proved", "FAILED"]
    assert portable["mul"]["reason"].startswith("src/portable/mul.c: ")
