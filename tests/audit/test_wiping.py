"""A kernel that declassifies may leave on the stack what its IR makes public, and nothing else."""

import re
import shutil
from types import SimpleNamespace

import pytest
from fieldsmith.audit.output import OutputFolder
from fieldsmith.audit.verify import Verifier
from fieldsmith.ir import W64, Builder

from support.kernels import write_kernels

PATH = "src/avx2/sample.asm"


def sample(with_scratch):
    """More declassified places and secret words live across a call than fit in registers."""
    k = Builder("clear", "r = 0")
    k.output("r", 8).store(k.const(W64, 0))
    clear = k.finish()
    k = Builder("sample", "looks words up at secret places")
    r, a = k.inout("r", 512), k.input("a", 512)
    places = [k.declassify(word & 0xF8, "a test") for word in a.load_words(W64, 12)]
    secrets = [word * 3 for word in (a + 256).load_words(W64, 12)]
    k.call(clear, k.scratch("unused", 8) if with_scratch else r)
    for place, secret in zip(places, secrets, strict=True):
        (r + place).store(secret)
    return k.finish()


@pytest.mark.parametrize("with_scratch", [False, True])
def test_only_declassified_values_may_stay_on_the_stack(tmp_path, with_scratch):
    write_kernels(tmp_path / "original", [sample(with_scratch)], "avx2", asm=True)
    original = OutputFolder(tmp_path / "original")
    assert original.read(original.kernel_file(PATH)).unwiped
    copy = shutil.copytree(tmp_path / "original", tmp_path / "copy")

    def verdict(text):
        (copy / PATH).write_text(text)
        return Verifier(OutputFolder(copy, original), SimpleNamespace(parts={})).judge(PATH)

    text = original.text(PATH)
    assert verdict(text)[0] == "matched"
    wipes = re.findall(r".*mov.*\[rsp.*\n", text.partition("; wipe the frame")[2])
    assert wipes
    for wipe in wipes:
        before, _, after = text.rpartition(wipe)
        status, reason = verdict(before + after)
        assert status == "FAILED" and "stays on the stack" in reason, wipe
