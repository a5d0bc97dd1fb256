"""What the header and the manual promise about [roots], apart from the roots themselves."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from fieldsmith import catalogue
from fieldsmith.algorithms.roots import SPLITTING_LEAK, TUNING
from fieldsmith.audit.explain import explain_set
from fieldsmith.errors import InputError
from fieldsmith.generate import generate
from roots_oracle import field_spec

from support.building import generate_into, make, require


def generated(folder, text):
    (folder / "sample.toml").write_text(text)
    return generate(catalogue.load(str(folder / "sample.toml"), targets=["portable"]))


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
@pytest.mark.parametrize(
    ("p", "n", "target", "cc"),
    [
        (2, 27, "avx2", "cc"),
        pytest.param(2, 66, "portable", "clang", marks=pytest.mark.slow),
        pytest.param(31, 3, "avx2", "cc", marks=pytest.mark.slow),
        pytest.param(3, 9, "portable", "cc", marks=pytest.mark.slow),
    ],
)
def test_no_branch_on_secrets_and_a_wiped_work_space(tmp_path, p, n, target, cc):
    require(target)
    generate_into(tmp_path, field_spec(p, n, 100), targets=[target])
    hooks = tmp_path / "hooks.h"
    hooks.write_text(
        "#include <stddef.h>\nvoid *contract_alloc(size_t);\nvoid contract_free(void *, size_t);\n"
        "#define SAMPLE_ALLOC contract_alloc\n#define SAMPLE_FREE contract_free\n"
    )
    flags = f"CFLAGS=-O2 -gdwarf-4 -DFIELDSMITH_VALGRIND -include {hooks}"
    make(tmp_path, "build/libsample.a", flags, f"CC={cc}")
    source = Path(__file__).with_name("roots_contract.c")
    subprocess.run([cc, "-I.", source, "build/libsample.a"], cwd=tmp_path, check=True)
    run = ["valgrind", "-q", "--error-exitcode=1", "./a.out"]
    result = subprocess.run(run, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("gamma", ["rows", "tables"])
def test_only_splitting_declassifies_and_only_tables_warn(tmp_path, gamma):
    files = generated(tmp_path, field_spec(2, 33, 7, gamma=gamma)).library.files()
    manifest = json.loads(files["manifest.json"])
    splitting = {k["name"] for k in manifest["kernels"] if SPLITTING_LEAK in k["declassified"]}
    assert splitting == {"roots_separate", "roots_split"}
    warns = gamma == "tables"
    assert ("NOT constant-time" in manifest["security"]) == warns
    assert (b"NOT constant-time" in files["sample.h"]) == warns
    assert ({k["name"] for k in manifest["kernels"] if not k["constant_time"]} > splitting) == warns


def test_the_wipe_has_room_for_kernels_that_are_c_in_an_assembly_build(tmp_path):
    (tmp_path / "sample.toml").write_text(field_spec(31, 3, 8))
    stack = generate(catalogue.load(str(tmp_path / "sample.toml"), targets=["avx2"])).library.stack
    assert stack.below_driver("avx2", "assembly") <= stack.deepest("optimised")


def test_the_keys_of_tuning_are_pinned():
    assert {key: " ".join(values) for key, values in TUNING.items()} == {
        "roots_gamma": "powering horner split matrix",
        "roots_matrices": "switch a b c",
        "roots_levels": "best all all-but-1 all-but-2",
        "roots_reduction": "table division sparse",
        "roots_product": "plain paired",
        "roots_power": "power-only traces",
        "roots_split": "traces cantor-zassenhaus",
        "roots_gcd": "fraction-free inverse",
    }


def test_explain_shows_the_forced_plan_and_the_resolved_spec_keeps_it(tmp_path):
    first = generated(tmp_path, field_spec(2, 33, 7, roots_matrices="b", roots_levels="all-but-2"))
    text = " ".join(" ".join(explain_set(first)).split())
    assert "roots_matrices = b (set in [tuning])" in text
    assert "roots_gamma = matrix" in text
    assert "Gamma_3 by its matrix, made by method B" in text
    assert "Gamma_4 by" not in text
    files = first.library.files()
    assert generated(tmp_path, files["spec.toml"].decode()).library.files() == files


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (field_spec(2, 8, 0), "roots.degree: 0 is out of range. Give an integer from 1 to 1024"),
        (field_spec(2, 8, 5).replace("degree = 5", "degre = 5"), "roots.degre: unknown key"),
        (field_spec(2, 8, 5, constant_time=0), "roots.constant_time: 0 is not a boolean"),
        (field_spec(2, 1, 5, roots_gamma="matrix"), "roots_gamma .* use one of: powering"),
        (field_spec(2, 8, 5, roots_split="cantor-zassenhaus"), "roots_split .* one of: traces"),
        (field_spec(2, 8, 5, roots_gamma="horner", roots_matrices="b"), "roots_matrices .* switch"),
    ],
    ids=range(6),
)
def test_bad_input_names_the_key(tmp_path, text, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        generated(tmp_path, text)
