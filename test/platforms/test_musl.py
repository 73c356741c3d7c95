"""The core runtime on musl, with the traces read here."""
import platform
import shutil

import pytest

from harness.installation import REPOSITORY
from harness.ports import cross_build
from harness.scenario import assert_right, load

COMPILER = f"{platform.machine()}-linux-musl-gcc"
CASES = """abort deep-recursion dlopen-among-threads exec-self fork longjmp nested-signals
qsort-callback shared-libraries short-lived-threads sigkill signal-timer static-executable
vfork""".split()


@pytest.fixture(scope="session")
def runtime(build_dir):
    return cross_build("musl", build_dir)


@pytest.mark.parametrize("name", CASES)
def test_profile_is_right(workspace, runtime, name):
    folder = REPOSITORY / "test/scenarios/programs" / name
    case = load(folder)
    shutil.copytree(folder, workspace.folder, dirs_exist_ok=True)
    for line in case["build"]:
        workspace.check(line, CC=COMPILER, LIBS=runtime.environment["LIBS"],
                        FLAGS=f"-finstrument-functions {runtime.environment['INCLUDES']}")
    result = workspace.run(f"exec ticktree run -o case.ticks {case['run']}")
    assert (result.status, result.stdout) == (case["exit"], case["stdout"]), result.stderr
    assert_right(case, workspace.report("case.ticks"))


def test_program_without_the_runtime_runs_and_is_told_what_to_build(workspace):
    program = workspace.build("calls.c", compiler=COMPILER)
    result = workspace.check(f"ticktree run {program}")
    assert result.stdout == "ok\n" and "TICKTREE_RUNTIME_ONLY" in result.stderr
