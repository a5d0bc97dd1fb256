"""In CI, a test that lacks a tool fails. Set-up installs them all, so a skip would hide a fault."""

import os

import pytest

OPTIONAL_TOOLS = ("wine",)  # set-up does not install these


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if os.environ.get("CI") and report.skipped and isinstance(report.longrepr, tuple):
        _, needs, tool = report.longrepr[2].partition("Skipped: needs ")
        if needs and not tool.startswith(OPTIONAL_TOOLS):
            report.outcome, report.longrepr = "failed", f"CI must have {tool}, and does not."
    return report
