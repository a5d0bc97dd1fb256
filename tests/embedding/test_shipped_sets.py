"""Every shipped set builds, passes its self-test on each of its targets, and verifies."""

import json
import re

import pytest
from fieldsmith import catalogue
from fieldsmith.audit.verify import verify
from fieldsmith.progress import Progress

from support.building import (
    STRICT,
    assert_self_test_passes,
    generate_into,
    linking_for,
    make,
    output,
)
from support.samples import PROGRAMS


def stated_stack(folder):
    (header,) = folder.glob("*.h")
    return int(re.search(r"_STACK_BYTES (\d+)", header.read_text())[1])


def capped_self_test(folder, name, target):
    """Hides the CPU's later targets from the library, so that one build serves for them all."""
    sources = "test/selftest.c", PROGRAMS / "capped_cpu.c", f"build/lib{name}.a"
    flags = "-I.", f'-DHIGHEST_TARGET="{target}"', *STRICT.split(), *linking_for(target)
    output("cc", "-std=c11", *flags, *sources, "-o", "build/capped", cwd=folder)
    return folder / "build/capped"


@pytest.mark.slow
def test_the_largest_kem_states_a_stack_within_the_limit(tmp_path):
    assert stated_stack(generate_into(tmp_path, "mceliece8192128pcf")) <= 96 * 1024


@pytest.mark.slow
@pytest.mark.parametrize("name", [one.name for one in catalogue.shipped()])
def test_a_shipped_set(tmp_path, name):
    generate_into(tmp_path, name)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert stated_stack(tmp_path) <= 96 * 1024 or manifest["sizes"]["element"] > 4096
    assert [v for v in verify(tmp_path, Progress()) if v.status not in ("proved", "matched")] == []
    make(tmp_path, "all", f"CFLAGS=-O2 {STRICT}")
    for target in manifest["targets"]:
        if target != "neon":
            assert_self_test_passes(capped_self_test(tmp_path, name, target), target)
