"""A small change of a kernel or a spec touches few lines of the C, the assembly and the IR."""

import difflib

import pytest
from fieldsmith import catalogue
from fieldsmith.emit.link import Linker
from fieldsmith.emit.printers.c import print_c
from fieldsmith.emit.printers.nasm import print_nasm
from fieldsmith.generate import generate
from fieldsmith.ir import V256, Builder
from fieldsmith.ir.text import to_text
from fieldsmith.progress import Progress
from fieldsmith.targets import AVX2


def changed_lines(old, new):
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=0))[2:]
    return max(sum(line.startswith(sign) for line in lines) for sign in "+-")


def printed(change=None):
    """Twelve steps, each with a loop, constants and a call, around a scratch buffer."""
    k = Builder("callee", "-")
    r = k.inout("r", 32)
    r.store(r.load(V256) << 3)
    callee = k.finish()
    k = Builder("sample", "-")
    r, count = k.inout("r", None), k.count("count")
    space = k.scratch("space", 4096 if change == "scratch" else 2048)
    if change == "loop":
        with k.step("a first step"):
            for at in k.loop(count, stride=32):
                (r + at).store(k.const(V256, 0))
    for step in range(12):
        with k.step(f"step {step}"):
            for at in k.loop(count, stride=32):
                x = (r + at).load(V256)
                if change == "operation" and step == 0:
                    x ^= 12345
                for i in range(3):
                    x = (x ^ x >> 5 + i) & 1000 * step + i + 1
                (r + at).store(x)
            space.store(r.load(V256))
            k.call(callee, space)
            r.store(space.load(V256))
    unit = Linker("p", Progress()).add([k.finish()], AVX2)["sample"]
    return (
        print_c(unit).text,
        print_nasm(unit).text,
        to_text(unit.kernel),
    )


@pytest.mark.parametrize("change", ["operation", "loop", "scratch"])
def test_a_change_at_the_start_of_a_kernel_stays_there(change):
    for old, new in zip(printed(), printed(change), strict=True):
        assert old.count("\n") > 200
        assert 0 < changed_lines(old, new) <= 16


def test_a_neighbouring_modulus_changes_few_lines_of_code(tmp_path):
    folders = []
    for middle in (7, 15):
        path = tmp_path / "field.toml"
        path.write_text(
            f'family = "field"\ncharacteristic = 2\ndegree = 127\nmodulus = "x^127+x^{middle}+1"\n'
        )
        folders.append(generate(catalogue.load(str(path), targets=["avx2"])).library.files())
    old, new = ({path: data.decode() for path, data in files.items()} for files in folders)
    code = [p for p in old if "/avx2/" in p and p in new and "tables" not in p]
    total = sum(old[path].count("\n") for path in code)
    assert 0 < sum(changed_lines(old[path], new[path]) for path in code) < total / 20
