"""Assembly that a CPU would run otherwise than it reads is refused."""

import re

import pytest
from fieldsmith.audit.equivalence import equivalent
from fieldsmith.audit.output import OutputFolder
from fieldsmith.audit.readers.lifting import UnreadableError, UnsafeError
from fieldsmith.ir import V256, Builder

from support.kernels import write_kernels

PATH = "src/avx2/sample.asm"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a kernel with scratch, a call, a spill, a constant and a loop."""
    k = Builder("copy", "r = a")
    k.output("r", 32).store(k.input("a", 32).load(V256))
    copy = k.finish()
    k = Builder("sample", "a sample")
    r, a, work = k.inout("r", None), k.input("a", 64), k.scratch("work", 32)
    spilled = a.load(V256) ^ (a + 32).load(V256)
    k.call(copy, work, a)
    for at in k.loop(k.count("n"), stride=32):
        (r + at).store((work.load(V256) & k.const(V256, 3**150)) ^ spilled)
    path = tmp_path_factory.mktemp("exactly")
    write_kernels(path, [k.finish()], "avx2", asm=True)
    return path


def matches(folder, old, new):
    output = OutputFolder(folder)
    text, count = re.subn(old, new, output.text(PATH), count=1, flags=re.M)
    assert count == 1
    output.files[PATH] = text.encode()
    file = output.kernel_file(PATH)
    return equivalent(output.model(file.target, file.name), output.read(file).kernel)


def test_a_harmless_edit_matches(folder):
    assert matches(folder, r"^ +call ", r"vpxor xmm9, xmm9, xmm9\nvmovdqa xmm8, xmm9\n\g<0>")


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (r"^\.loop\w+:", r"\g<0> db 0x74, 0x00", "no instruction of avx2"),
        (r"^ +ret$", "ret 8", "ends with ret"),
        (r"^ +call ", r"sub rsp, 64\n\g<0>", "stack pointer moves"),
        (r"^ +leave$", r"leave\npush rbp\nmov rbp, rsp\nand rsp, -32\nleave", "stack pointer"),
        (r"\[(constant\d+)\]", r"[\1 + rax]", "a relocation"),
        # Without their v, these keep the upper half of the register.
        (r"^ +call ", r"pxor xmm9, xmm9\n\g<0>", "encoding of SSE"),
        (r"^ +call ", r"vpxor xmm9, xmm9, xmm9\nmovdqa xmm8, xmm9\n\g<0>", "encoding of SSE"),
    ],
)
def test_a_line_that_does_more_than_it_seems_to_is_refused(folder, old, new, reason):
    with pytest.raises((UnreadableError, UnsafeError), match=reason):
        matches(folder, old, new)


def test_a_callee_may_not_fill_scratch_after_it_is_wiped(folder):
    wiping, call = r"(?s)^ +; wipe the frame(.*)leave", "call bare_copy_avx2"
    with pytest.raises(UnsafeError, match="stays on the stack"):
        matches(folder, wiping, rf"lea rdi, [rsp + work_at]\nmov rsi, rax\n\1{call}\nleave")
