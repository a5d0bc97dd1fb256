"""`verify` and `diff` on folders that someone has edited, manifest included."""

import hashlib
import json
import re
import shutil
from functools import cache

import pytest
from fieldsmith.audit.output import OutputFolder, spec_of
from fieldsmith.audit.readers.lifting import UnreadableError
from fieldsmith.audit.verify import Verdict, Verifier
from fieldsmith.cli import main
from fieldsmith.generate import generate as generate_library

FIELD = 'family = "field"\ncharacteristic = 2\ndegree = 71\n[output]\ntarget = "avx2"\n'
MUL, SELECT = "src/avx2/mul.asm", "src/avx2/select.asm"


def generate(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "f.toml").write_text(text)
    assert main(["gen", str(folder / "f.toml"), "-o", str(folder / "out")]) == 0
    return folder / "out"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("original"), FIELD)


@pytest.fixture
def copy(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def edit(folder, path, pattern, replacement):
    """Changes the first match, and covers the track in the manifest."""
    text, count = re.subn(pattern, replacement, (folder / path).read_text(), count=1, flags=re.M)
    assert count == 1
    (folder / path).write_text(text)
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["files"][path] = hashlib.sha256(text.encode()).hexdigest()
    (folder / "manifest.json").write_text(json.dumps(manifest))


@cache
def regenerated(folder):
    return generate_library(spec_of(folder)).library


def verdict(folder, original, path):
    """For one kernel, without generating the whole set again."""
    verifier = Verifier(OutputFolder(folder, OutputFolder(original)), regenerated(original))
    return Verdict(path, *verifier.judge(path))


def report(capsys, *words):
    capsys.readouterr()
    status = main([*map(str, words), "--json"])
    return status, {entry["path"]: entry for entry in json.loads(capsys.readouterr().out)}


def test_an_untouched_folder_verifies_and_its_products_are_proved(copy, capsys):
    (copy / "NOTES").write_text("mine")
    status, found = report(capsys, "verify", copy)
    assert status == 0
    proved = {path for path, entry in found.items() if entry["status"] == "proved"}
    names = "add mul sqr sqrt mul_many dot mul_wide reduce from_bytes to_bytes select cswap"
    files = ("portable/{}.c", "avx2/{}.c", "avx2/{}.asm")
    wanted = {"src/" + file.format(name) for name in names.split() for file in files}
    assert wanted & set(found) <= proved and len(proved) > 40
    assert not any("not proved" in entry["reason"] for entry in found.values())
    assert found["NOTES"]["status"] == "ignored"


def test_edits_outside_the_kernels_are_found(copy, capsys):
    edit(copy, "src/runtime/wipe.c", r"^    wipe\(.*$", "")
    edit(copy, "ir/avx2/add.ir", "xor", "or")
    edit(copy, "src/api.c", "_mul_avx2", "_add_avx2")
    edit(copy, "Makefile", "-std=c11", "-std=c11 -include x")
    edit(copy, "manifest.json", '"constant_time": true', '"constant_time": false')
    extra = {"src/avx2/extra.c", "GNUmakefile", "stdint.h"}
    for path in extra:
        (copy / path).write_text("")
    (copy / "src/avx2/neg.asm").unlink()
    (copy / "f.h").unlink()
    status, found = report(capsys, "verify", copy)
    failed = {path for path, entry in found.items() if entry["status"] == "FAILED"}
    edited = {"src/runtime/wipe.c", "ir/avx2/add.ir", "src/api.c", "Makefile", "manifest.json"}
    assert (status, failed) == (1, edited | extra | {"f.h", "src/avx2/neg.asm"})


def test_a_changed_table_fails_and_no_kernel_is_called_proved(copy, original):
    edit(copy, "src/avx2/tables.c", r"= \{\s*\d", r"\g<0>1")
    assert verdict(copy, original, "src/avx2/tables.c").status == "FAILED"
    assert verdict(copy, original, "src/avx2/sqrt.asm").status == "matched"


@pytest.mark.slow
def test_a_failure_names_the_version_that_wrote_the_folder(copy, original, capsys):
    edit(copy, "manifest.json", r'"generator": "[^"]*"', '"generator": "0.0.7"')
    edit(copy, "spec.toml", "^degree", "colour = 1\ndegree")
    assert main(["verify", str(copy)]) == 2
    assert "fieldsmith 0.0.7" in capsys.readouterr().err
    shutil.copy(original / "spec.toml", copy)
    edit(copy, "f.h", "^#endif", "\n#endif")
    status, found = report(capsys, "verify", copy)
    assert status == 1 and "fieldsmith 0.0.7" in found["f.h"]["reason"]
    assert main(["verify", str(copy)]) == 1
    message = capsys.readouterr().err
    assert "fieldsmith 0.0.7 wrote this folder, and this is" in message and "Undo" not in message
    assert main(["diff", str(copy), str(original)]) == 1
    assert "fieldsmith 0.0.7 wrote this folder" in capsys.readouterr().err


def test_an_unedited_kernel_that_cannot_be_read_back_fails(original, monkeypatch, capsys):
    def refuse(*_):
        raise UnreadableError("a new syntax")

    monkeypatch.setattr("fieldsmith.audit.output.read_assembly", refuse)
    status, found = report(capsys, "verify", original, "--accept-sampled")
    assert (status, found[MUL]["status"]) == (1, "unchecked")
    assert found["src/avx2/mul.c"]["status"] == "proved"


def test_an_unedited_kernel_that_is_not_shown_equal_to_its_ir_fails(original, monkeypatch):
    assert verdict(original, original, "src/avx2/pow.asm").status == "proved"
    monkeypatch.setattr("fieldsmith.audit.verify.equivalent", lambda *_, **__: False)
    assert verdict(original, original, "src/avx2/pow.asm").status == "unchecked"


@pytest.mark.parametrize("junk", [b"", b"\xff\x00\xfe" * 9, b"{\n}\n"])
def test_a_damaged_kernel_fails(copy, original, junk):
    for path in (MUL, "src/avx2/mul.c"):
        (copy / path).write_bytes(junk)
        assert verdict(copy, original, path).status == "FAILED"
    assert verdict(copy, original, "src/avx2/pow.asm").status == "matched"


def test_every_dropped_instruction_of_a_product_is_caught(copy, original):
    lines = (original / MUL).read_text().split("\n")
    code = [i for i in range(lines.index(".end:")) if re.match(r"    [a-z]", lines[i])]
    assert len(code) > 10
    for i in code:
        (copy / MUL).write_text("\n".join(lines[:i] + lines[i + 1 :]))
        assert verdict(copy, original, MUL).status == "FAILED", lines[i]


@pytest.mark.parametrize(
    ("path", "pattern", "replacement", "reason"),
    [
        (MUL, "vpxor", "vpand", "does not compute|is not"),
        (MUL, "(vpclmulqdq .*) 0x00", r"\1 0x01", "is not a"),
        (
            MUL,
            "^    ret",
            "    mov rax, [rsi]\n    mov rax, [rdx + rax]\n    ret",
            "depends on a secret",
        ),
        (MUL, "^    ret", "    xor ebx, ebx\n    ret", "rbx is not preserved"),
        (MUL, "^    ret", "    mov rax, [rsi + 4096]\n    ret", "outside a"),
        (MUL, "^    ret", "    vpxor zmm1, zmm1, zmm1\n    ret", "cannot be read"),
        (MUL, "^    ret", "    vpxor xmm16, xmm1, xmm1\n    ret", "cannot be read"),
        (MUL, "^    ret", "    db 0xcc\n    ret", "cannot be read"),
        (MUL, "^default rel", "default rel\n%define vpxor vpand", "cannot be read"),
        (SELECT, "^    ret", "    test ecx, ecx\n    jz .end\n    ret", "cannot be read"),
        (MUL, "^    ret", "    mov eax, 1\n    shl rax, 64 + 3\n    ret", "cannot be read"),
        (MUL, "^    ret", "    mov eax, 1\n    add rax, 4294967297\n    ret", "exceeds bounds"),
        ("src/avx2/pow.asm", r"^    sub rsp, \d+", r"\g<0>\n    sub rsp, rcx", "stack pointer"),
        ("src/portable/pow.c", r"^    for .*", r"\g<0>\n uint64_t w0;", "no value|cannot be read"),
        ("src/portable/pow.c", r"^(    STORE.*\n)(    wipe.*\n)", r"\2\1", "cannot be read"),
        ("src/portable/add.c", r"^    STORE", r"    if (w0) return;\n\g<0>", "cannot be read"),
        (
            "src/portable/add.c",
            r"^\}",
            r"    w0 = LOAD(a_p, 1);\n    w0 = LOAD(b_p + (size_t)(w0), 1);\n}",
            "depends on a secret",
        ),
        ("src/portable/add.c", r"^    uint64_t w0.*", "", "not declared"),
        ("src/avx2/mul.c", r" \^ ", " & ", "does not compute|is not"),
        ("src/portable/select.c", r"OPAQUE\((.*)\);", r"\1;", "cannot be read"),
        ("src/portable/add.c", "^#include.*", r"\g<0>\n#define LOAD(a, n) 0", "cannot be read"),
    ],
)
def test_a_harmful_edit_is_caught(copy, original, path, pattern, replacement, reason):
    edit(copy, path, pattern, replacement)
    found = verdict(copy, original, path)
    assert found.status == "FAILED" and re.search(reason, found.reason), found


def test_a_frame_that_is_not_wiped_is_caught(copy, original):
    edit(copy, "src/avx2/pow.asm", r"(?s); wipe the frame.*?(?=    leave)", "\n")
    assert "stays on the stack" in verdict(copy, original, "src/avx2/pow.asm").reason


def test_edits_that_keep_the_function_verify_and_show_in_a_diff(copy, original, capsys):
    edit(copy, MUL, r"vpxor (xmm\d+), (xmm\d+), (xmm\d+)", r"vpxor \1, \3, \2 ; commuted")
    edit(copy, "src/avx2/add.asm", "^    ret", "    nop\n    ret")
    edit(copy, "src/portable/add.c", r"(w\d) \^ (w\d)", r"\2 ^ \1")
    status, found = report(capsys, "verify", copy)
    assert (status, found[MUL]["status"]) == (0, "proved")
    status, changes = report(capsys, "diff", original, copy)
    assert status == 1 and changes[MUL]["change"] == "same function, another schedule"


def test_diff_tells_another_method_from_another_function(original, tmp_path, capsys):
    assert report(capsys, "diff", original, original) == (0, {})
    other = generate(tmp_path / "method", FIELD + '[tuning]\nreduction = "barrett"')
    status, changes = report(capsys, "diff", original, other)
    assert (status, changes[MUL]["change"]) == (1, "same function, another schedule")
    assert changes[MUL]["counts"] and "src/portable/add.c" not in changes

    other = generate(tmp_path / "field", 'modulus = "x^71 + x^9 + 1"\n' + FIELD + "no_asm = true")
    _, changes = report(capsys, "diff", original, other)
    assert changes["src/avx2/mul.c"]["change"] == "another function"
    assert changes[MUL]["change"] == "removed"


def test_diff_takes_a_size_that_was_left_open_for_the_same_argument(copy, original, capsys):
    edit(copy, "ir/portable/add.ir", r"out r\[\d+\]", "out r[]")
    edit(copy, "src/portable/add.c", r"(w\d) \^ (w\d)", r"\2 ^ \1")
    assert OutputFolder(copy).model("portable", "add").params[0].size is None
    _, changes = report(capsys, "diff", copy, original)
    assert changes["src/portable/add.c"]["change"] == "same function, another schedule"


def test_a_single_file_is_read_kernel_by_kernel(tmp_path, capsys):
    folder = generate(tmp_path / "one", FIELD.replace("71", "9") + "single_file = true")
    edited = shutil.copytree(folder, tmp_path / "edited")
    kernel = r"(?s)(---- src/portable/{}\.c ----.*?)(w\d+) \^ (w\d+)"
    edit(edited, "f.c", kernel.format("add"), r"\1\3 ^ \2")
    edit(edited, "f.c", kernel.format("sqr"), r"\1\2 & \3")
    status, found = report(capsys, "verify", edited)
    add, sqr = "f.c:src/portable/add.c", "f.c:src/portable/sqr.c"
    assert (status, found["f.c"]["status"], found[sqr]["status"]) == (1, "matched", "FAILED")
    assert found[add]["status"] == found["f.c:src/avx2/mul.c"]["status"] == "proved"
    _, changes = report(capsys, "diff", folder, edited)
    assert changes[add]["change"] == "same function, another schedule"
    assert changes[sqr]["change"] == "another function"
    edit(edited, "f.c", r"^/\* ---- src/api.c", r"#define return\n\g<0>")
    assert main(["verify", str(edited)]) == 1 and "f.c" in capsys.readouterr().err


def test_diff_gives_counts_and_notices_a_leak(copy, original, capsys):
    spill = (
        "    push rbp\n    mov rbp, rsp\n    and rsp, -32\n    sub rsp, 32\n    mov rax, [rsi]\n"
        "    mov [rsp], rax\n    xor eax, eax\n    mov [rsp], rax\n    leave"
    )
    edit(copy, "src/avx2/add.asm", r"(?s)^section \.eh_frame.*?\n\n", "")
    assert "no .eh_frame" in verdict(copy, original, "src/avx2/add.asm").reason
    edit(copy, "src/avx2/add.asm", "^    endbr64", rf"\g<0>\n{spill}")
    edit(copy, MUL, "^    ret", "    mov rax, [rsi]\n    mov rax, [rdx + rax]\n    ret")
    (copy / "src/avx2/neg.asm").rename(copy / "src/avx2/sub.s")
    _, changes = report(capsys, "diff", original, copy)
    counts = changes["src/avx2/add.asm"]["counts"]
    assert (counts["spills"], counts["stack"]) == ([0, 1], [0, 32])
    assert "depend on secrets" in changes[MUL]["change"]
    assert main(["diff", str(original), str(copy)]) == 1
    text = capsys.readouterr().out
    assert "neg.asm: removed" in text and "sub.s: added" in text and "stack 0 -> 32" in text


def test_a_folder_that_is_no_output_is_bad_input(tmp_path, capsys):
    assert main(["verify", str(tmp_path)]) == 2
    (tmp_path / "manifest.json").write_text("[]")
    assert main(["diff", str(tmp_path), str(tmp_path)]) == 2
    assert "not a manifest" in capsys.readouterr().err
