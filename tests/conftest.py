import os

import pytest

from support.lab import Lab
from support.machine import SANITIZED


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def pytest_collection_modifyitems(items):
    if SANITIZED:
        items[:] = [item for item in items if not item.get_closest_marker("uninstrumented")]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """CI has every tool, so a skip there is a test that has silently stopped running."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("VKDEPS_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped in CI: {report.longrepr}"
