"""Sampling needs glibc on x86-64, and some of it needs perf."""
import platform
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def needs_x86_64():
    if platform.machine() != "x86_64":
        pytest.skip("only x86-64 is sampled")


@pytest.fixture
def work(workspace):
    return workspace.build(Path(__file__).parent / "programs/work.c")
