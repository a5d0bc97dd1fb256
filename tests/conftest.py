"""What holds for a whole run of the tests."""

import os

import pytest

from support.building import locked, shared_folder

OPTIONAL_TOOLS = ("wine",)  # set-up does not install these
INTRINSICS = """\
#if !__STDC_HOSTED__
#define _MM_MALLOC_H_INCLUDED /* as runtime.h does, since there is no <stdlib.h> */
#endif
#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif
typedef int never_empty;
"""


@pytest.fixture(scope="session", autouse=True)
def precompiled_headers(tmp_path_factory):
    """Makes the folder that support/precompiled.mk fills."""
    folder = shared_folder(tmp_path_factory) / "precompiled"
    with locked(folder):
        if not folder.exists():
            folder.mkdir()
            (folder / "intrinsics.h").write_text(INTRINSICS)
    os.environ["PRECOMPILED"] = str(folder)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI, a test that lacks a tool fails. Set-up installs them, so a skip would hide a fault."""
    report = yield
    if os.environ.get("CI") and report.skipped and isinstance(report.longrepr, tuple):
        _, needs, tool = report.longrepr[2].partition("Skipped: needs ")
        if needs and not tool.startswith(OPTIONAL_TOOLS):
            report.outcome, report.longrepr = "failed", f"CI must have {tool}, and does not."
    return report
