"""Fixtures of the end-to-end and scenario tests, which use an installed copy of the build."""
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness.installation import REPOSITORY, Installation
from harness.workspace import Workspace


def pytest_addoption(parser):
    parser.addoption("--build-dir", type=Path, default=REPOSITORY / "build" / "release",
                     help="the finished build to install and test")
    parser.addoption("--prefix", type=Path, help="test this installation instead")
    parser.addoption("--keep", action="store_true", help="keep each test's scratch folder")
    parser.addoption("--run-options", default="", help="more options for every scenario's run")
    parser.addoption("--native", action="store_true",
                     help="check the scenarios themselves, without the profiler")


def _prefix(config) -> Path:
    return (config.option.prefix or config.option.build_dir / "test-installation").resolve()


def pytest_sessionstart(session):
    """Installs once, before xdist starts its workers."""
    config = session.config
    if hasattr(config, "workerinput") or config.option.prefix or config.option.collectonly:
        return
    shutil.rmtree(_prefix(config), ignore_errors=True)
    command = ["cmake", "--install", config.option.build_dir, "--prefix", _prefix(config)]
    if subprocess.run(command, stdout=subprocess.DEVNULL).returncode != 0:
        pytest.exit("Nothing to test yet: run `cmake --build --preset release` first.", 1)


@pytest.fixture(scope="session")
def build_dir(pytestconfig) -> Path:
    return pytestconfig.option.build_dir.resolve()


@pytest.fixture(scope="session")
def installation(pytestconfig) -> Installation:
    return Installation(_prefix(pytestconfig))


@pytest.fixture
def workspace(installation, tmp_path, pytestconfig) -> Iterator[Workspace]:
    space = Workspace(tmp_path, installation.environment)
    yield space
    space.close()
    if not pytestconfig.option.keep:
        shutil.rmtree(tmp_path, ignore_errors=True)
