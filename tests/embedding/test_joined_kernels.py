"""What a test finds in a build from joined files holds for the build that users make."""

import pytest
from elftools.elf.elffile import ELFFile

from support.samples import compile_library


def code_by_kernel(build):
    wanted = {f".text.{kernel['symbol']}" for kernel in build.manifest["kernels"]}
    found = {}
    for path in build.folder.glob("build/**/*.c.o"):
        with open(path, "rb") as file:
            sections = ELFFile(file).iter_sections()
            found |= {one.name: one.data() for one in sections if one.name in wanted}
    return found


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cc", "level"),
    [("gcc", "-O0"), *((cc, f"-O{level}") for cc in ("gcc", "clang") for level in (1, 2, 3))],
)
def test_each_kernel_gets_the_machine_code_that_it_would_get_alone(samples, tmp_path, cc, level):
    """The sample has tables, constants, and kernels that call others."""
    apart, joined = (
        compile_library(samples.copy("cstar", tmp_path / name), cc, level, "ASM=0", joined=join)
        for name, join in (("apart", False), ("joined", True))
    )
    assert list(joined.folder.glob("build/joined/*.o"))
    expected, found = code_by_kernel(apart), code_by_kernel(joined)
    assert expected and found.keys() == expected.keys()
    assert [kernel for kernel in expected if found[kernel] != expected[kernel]] == []
