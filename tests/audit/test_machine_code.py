"""`verify` judges the object that the assembler makes, whatever the text seems to say."""

import random
import re
import shutil
from types import SimpleNamespace

import pytest
from fieldsmith.audit.output import OutputFolder
from fieldsmith.audit.sampling import agree_on_samples
from fieldsmith.audit.verify import Verdict, Verifier, summary
from fieldsmith.ir import V128, V256, V512, W64, Builder
from fieldsmith.ir.carries import add_carry, full_product
from fieldsmith.progress import Progress

from support.building import require_tools
from support.kernels import write_kernels

NASM, GAS, SSE, WIDE = "nasm/avx2", "gas/avx2", "nasm/sse2", "gas/avx512"


def sample(kind):
    """Has a call, scratch, two constants, a loop over an open buffer, and a short store."""
    k = Builder("copy", "r = a")
    k.output("r", kind.size).store(k.input("a", kind.size).load(kind))
    copy, rng = k.finish(), random.Random(0)
    k = Builder("sample", "a sample")
    r, a, work = k.inout("r", None), k.input("a", 128), k.scratch("work", kind.size)
    k.call(copy, work, a)
    mask, offset = (k.const(kind, rng.getrandbits(kind.bits)) for _ in range(2))
    for at in k.loop(k.count("n"), stride=kind.size):
        (r + at).store((work.load(kind).eq(a.load(kind), 8) & mask) + offset, kind.size - 3)
    return k.finish()


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    require_tools("nasm")
    root = tmp_path_factory.mktemp("machine_code")
    for build in (NASM, GAS, SSE, WIDE):
        assembler, target = build.split("/")
        kernel = sample(V512 if build == WIDE else V128)
        write_kernels(root / build, [kernel], target, True, [sample(V128)], assembler)
    return root


def verifier(folder):
    return Verifier(OutputFolder(folder, OutputFolder(folder)), SimpleNamespace(parts={}))


def verdict(folders, build, old="", new=""):
    checker = verifier(folders / build)
    path = checker.output.linked(build.split("/")[1], "sample", "asm").path
    text, count = re.subn(old, new, checker.output.text(path), count=1, flags=re.M)
    assert count == 1
    checker.output.files[path] = text.encode()
    return Verdict(path, *checker.judge(path))


RET, LOOP, END = r"^ +ret$", r"^(\.loop\w+|LOCAL\(loop\w+\)):", r"\Z"


@pytest.mark.parametrize(
    ("build", "old", "new"),
    [
        *((build, "", "") for build in (NASM, GAS, SSE, WIDE)),
        (NASM, RET, "db 0x90, 0xc3"),
        (NASM, r"\[rsp \+ work_at\]", "[2 * work_at + rsp - work_at]"),
        (GAS, RET, ".byte 0x90\nret"),
    ],
)
def test_any_spelling_of_the_same_code_matches(folders, build, old, new):
    assert verdict(folders, build, old, new).status == "matched"


@pytest.mark.parametrize(
    ("build", "old", "new", "reason"),
    [
        # The instructions.
        (
            NASM,
            LOOP,
            r"\g<0> db 0x48, 0x8b, 0x06, 0x48, 0x85, 0xc0, 0x74, 0",
            "secret|no data|buffer",
        ),
        (NASM, r"\[(constant\d+)\]", r"[\1 + work_at + 16]", "constants"),
        (NASM, RET, "ret 8", "ends with ret"),
        (NASM, RET, "db 0x66, 0xc3", "prefix"),
        (NASM, RET, "ret\nint3", "ends with ret"),
        (NASM, RET, "db 0x06\nret", "no instruction"),
        (NASM, r"jb (\.\w+)", r"jb \1 + 1", "where no instruction starts"),
        (NASM, r"\[rsp \+ work_at\]", "[fs:rsp + work_at]", "prefix|an operand"),
        (NASM, LOOP, r"\g<0> pxor xmm9, xmm9", "encoding of SSE"),
        (SSE, LOOP, r"\g<0> vpxor xmm9, xmm9, xmm9", "needs avx"),
        (SSE, LOOP, r"\g<0> shlx r11, rcx, rcx", "needs bmi2"),
        (GAS, LOOP, r"\g<0> vpxorq xmm9, xmm9, xmm9", "needs avx512"),
        (WIDE, r"kshiftrq k1, k1, 3", "kshiftrq k1, k1, 2", "address that its IR|does not compute"),
        (WIDE, r"^ +kxnorq.*", "", "no instruction"),
        (WIDE, r"\{k1\}", "", "no instruction"),
        (WIDE, r"^ +vzeroupper", "", "vzeroupper"),
        # Dead accesses: far into an open buffer, and at its start, though it may be empty.
        (NASM, r"^ +vmovq (\[.*)\], .*", r"\g<0>\nmov r11, \1 + 4096]", "outside its buffer"),
        (NASM, "endbr64", "endbr64\nmov r11, [rdi]", "outside its buffer"),
        # The stack.
        (NASM, r"sub rsp, \d+", "sub rsp, 8192", "skip its guard"),
        (NASM, r"sub rsp, \d+", "sub rsp, 4096\ntest [rsp], esp\n" * 25 + r"\g<0>", "is larger"),
        (NASM, r"^ +call ", r"mov [rsp - 8], rdi\n\g<0>", "outside the frame"),
        (GAS, r"\.cfi_def_cfa rbp, 16", ".cfi_def_cfa rbp, 24", "eh_frame"),
        (GAS, r"\.cfi_startproc", r"\g<0>\n.cfi_signal_frame", "eh_frame"),
        # The object.
        (NASM, END, "section .init_array\ndq bare_sample_avx2\n", "section .init_array"),
        (NASM, END, "section .data\ndq 0\n", "section .data"),
        (NASM, "noalloc noexec", "noalloc exec", "other flags"),
        (NASM, r"^section .note.GNU-stack.*", "", "stack executable"),
        (NASM, "4, 3, 0$", "4, 0, 0", "note.gnu.property"),
        (NASM, r"^\.end:", ".end:\nglobal memcpy\nmemcpy:", "alone|assembler says"),
        (NASM, r"^section .note.GNU-stack", r"global memcpy\nmemcpy equ 0\n\g<0>", "alone"),
        (NASM, "function hidden", "function", "hidden function"),
        (NASM, r"^ +call \w+", "extern abort\ncall abort", "refers to abort"),
        (NASM, r"^constant\d+: dq.*", r"\g<0>\ndq 1, 2", "no instruction reads"),
        # Text that another build would take otherwise.
        (NASM, RET, '%include "more.asm"\nret', "includes another file"),
        (NASM, RET, "%ifdef RELEASE\nint3\n%endif\nret", "conditions"),
        (NASM, RET, "times __NASM_MAJOR__ - 2 int3\nret", "macro"),
        (GAS, RET, '.incbin "more"\nret', "includes another file"),
        (GAS, RET, "#ifdef __APPLE__\nint3\n#endif\nret", "conditions"),
        (GAS, r"^ +\.const$", r"\g<0>\n.quad 0", "conditions"),
        (GAS, RET, "mov r11d, __GNUC__\nret", "macro"),
    ],
)
def test_a_harmful_edit_fails(folders, build, old, new, reason):
    found = verdict(folders, build, old, new)
    assert found.status == "FAILED" and re.search(reason, found.reason), found


def test_a_failure_names_its_line(folders):
    for build in (NASM, GAS):
        found = verdict(folders, build, LOOP, r"\g<0>\nrdtsc")
        lines = (folders / build / found.path).read_text().split("\n")
        label = next(number for number, line in enumerate(lines, 1) if re.match(LOOP, line))
        assert f"line {label + 1}: rdtsc" in found.reason


def test_clang_assembles_as_well(folders, monkeypatch):
    require_tools("clang")
    monkeypatch.setenv("CC", "clang --target=aarch64-linux-gnu")
    assert verdict(folders, WIDE).status == "matched"


def test_without_an_assembler_only_unedited_files_pass(folders, monkeypatch):
    monkeypatch.setenv("NASM", "no-such-assembler")
    verdicts = list(verifier(folders / NASM).run(Progress()))
    assert {(v.path.endswith(".asm"), v.status) for v in verdicts} == {
        (True, "regenerated"),
        (False, "matched"),
    }
    kernels = len(list((folders / NASM / "src").glob("*/[cs][oa]*.c")))
    assert f"kernel files: 0 proved, {kernels} matched" in summary(verdicts)
    assert "assembly was not proved" in summary(verdicts)
    assert verdict(folders, NASM, RET, "nop\nret").status == "FAILED"


def test_an_extra_file_fails_if_a_build_would_use_it(folders, tmp_path):
    folder = shutil.copytree(folders / NASM, tmp_path / "copy")
    built = {"PreLoad.cmake", "CMakePresets.json", "makefile", "s.Makefile", "RCS/Makefile,v"}
    built |= {"build.rs", ".cargo/config.toml", "tests/extra.rs", "test/stdio.h", "stdint.h.gch/x"}
    for path in (*built, "NOTES.md", "Cargo.lock", "target/debug/x.h"):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text("")
    output = OutputFolder(folder, OutputFolder(folders / NASM))
    verdicts = Verifier(output, SimpleNamespace(parts={})).run(Progress())
    assert {verdict.path for verdict in verdicts if verdict.status == "FAILED"} == built


def test_samples_find_a_carry_that_is_lost_once_in_2_to_the_190():
    def product(carried):
        """The low words of a number times a word, plus 19 times the top word."""
        k = Builder("product", "-")
        r, words = k.output("r", 32), k.input("a", 32).load_words(W64, 4)
        top = full_product(words[3], k.input("b", 8).load(W64))[1]
        carry, zero = None, k.const(W64, 0)
        for i, term in enumerate([top * 19, zero, zero, zero][:carried]):
            words[i], carry = add_carry(words[i], term, carry)
        r.store_words(words)
        return k.finish()

    assert agree_on_samples(product(4), product(4)) is True
    assert agree_on_samples(product(4), product(3)) is False


def test_a_sample_that_is_no_mask_shows_no_difference():
    def choice(in_halves):
        k = Builder("choice", "r = a where the mask is set, and else 0.")
        r, a, mask = k.output("r", 32), k.input("a", 32), k.input("mask", 32)
        chosen = mask.load(V256).select(a.load(V256), k.const(V256, 0))
        if in_halves:
            r.store(chosen, 16)
            (r + 16).store(chosen.high())
        else:
            r.store(chosen)
        return k.finish()

    assert agree_on_samples(choice(False), choice(True)) is not False
