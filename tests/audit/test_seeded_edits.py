"""No seeded edit to a kernel both verifies and changes what the CPU does with it."""

import json
import random
from collections import Counter

import pytest
from fieldsmith import catalogue
from fieldsmith.audit.contents import Contents
from fieldsmith.audit.output import OutputFolder
from fieldsmith.audit.verify import FAILING, Verifier
from fieldsmith.emit.folder import write_files
from fieldsmith.generate import generate

from support.building import cases, require, require_tools
from support.edits import Judge, edited
from support.samples import SAMPLE_FOLDER

FIELD = "add sub mul sqr select cswap equal from_bytes to_bytes mul_many dot pow"
# The sample, the target, the assembler, the kernels, and how many edits.
QUICK = [("binary_dense", "avx2", "nasm", "mul select dot", 24)]
WHOLE = [
    ("binary", "vpclmul", "nasm", f"{FIELD} sqrt inv", 80),
    ("binary", "avx512", "gas", f"{FIELD} sqrt", 80),
    ("folded", "vpclmul", "gas", FIELD, 80),
    ("montgomery", "avx2", "nasm", FIELD, 80),
    ("amns", "avx512", "nasm", FIELD, 60),
    ("odd", "sse2", "nasm", FIELD, 80),
    ("odd", "avx512", "gas", FIELD, 60),
    ("linear_map", "gfni", "gas", "apply", 40),
    ("mceliece", "avx2", "nasm", "sliced_mul twist fft", 40),
]


@pytest.mark.parametrize(("name", "target", "assembler", "kernels", "edits"), cases(WHOLE, QUICK))
def test_an_edit_that_verifies_changes_nothing(tmp_path, name, target, assembler, kernels, edits):
    require(target)
    require_tools("nasm")
    spec = catalogue.load(
        str(SAMPLE_FOLDER / f"{name}.toml"), targets=[target], assembler=assembler
    )
    library = generate(spec).library
    reference = Contents(library.files())
    write_files(tmp_path, reference.files)
    folder = OutputFolder(tmp_path, reference)
    sizes = json.loads(reference.files["manifest.json"])["sizes"]
    judge = Judge(tmp_path, reference, sizes["element"] if spec.family == "field" else 0)
    rng, counts = random.Random(f"{name} {target}"), Counter()
    builds = [(target, "asm")] * 4 + [(target, "c"), ("portable", "c")]
    originals = {}
    while counts["edits"] < edits:
        owner, kind = rng.choice(builds)
        file = reference.linked(owner, rng.choice(kernels.split()), kind)
        text, suffix = reference.text(file.path), file.path.rpartition(".")[2]
        if (changed := edited(rng, text, suffix)) == text:
            continue
        folder.files[file.path] = changed.encode()
        status, reason = Verifier(folder, library).judge(file.path)
        folder.files[file.path] = text.encode()
        counts.update(["edits", f"edits to .{suffix}", status])
        if status in FAILING and suffix == "c":  # compiling is slow, and could show nothing amiss
            continue
        if file not in originals:
            originals[file] = judge.behaviour(file, text)
            assert originals[file][0] == 0, file
        is_same = judge.behaviour(file, changed) == originals[file]
        counts["ran alike" if is_same else "ran otherwise"] += 1
        new = set(changed.split("\n")) ^ set(text.split("\n"))
        assert is_same or status in FAILING, (file.path, reason, new, counts)
    print(dict(counts))
    assert counts["ran otherwise"] > edits // 5, "the judge sees too little"
    assert counts["proved"] + counts["matched"], "no edit put the judge to work"
