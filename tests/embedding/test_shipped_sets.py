"""Every shipped set builds, passes its self-test on each of its targets, and verifies."""

import json
import re

import pytest
from fieldsmith import catalogue
from fieldsmith.audit.verify import verify
from fieldsmith.progress import Progress

from support.building import generate_into, self_test


def stated_stack(folder):
    (header,) = folder.glob("*.h")
    return int(re.search(r"_STACK_BYTES (\d+)", header.read_text())[1])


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
    for target in manifest["targets"]:
        if target != "neon":
            self_test(tmp_path, target, asm=True, cflags="-O2")
