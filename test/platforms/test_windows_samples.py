"""Samples that `ticktree.exe run` takes from outside, under wine."""
import pytest

from harness.installation import Installation
from harness.sampled import build_sampled, check_hookless, check_muted, running_shares
from harness.windows import EXE, INSTALLED, NEEDS_COMMAND, SHAPES

pytestmark = NEEDS_COMMAND
RUN = f"{EXE} run -q -o t.ticks"


@pytest.fixture
def program(workspace, windows):
    def build(shape="Gh-GH"):
        windows(shape=shape, runtime=Installation(INSTALLED))
        build_sampled(workspace, "prog.exe")
    return build


@pytest.mark.parametrize("shape", SHAPES)
def test_a_muted_function_gets_its_own_time(workspace, program, shape):
    program(shape)
    workspace.check(f"{RUN} --adaptive prog muted")
    check_muted(workspace)


@pytest.mark.parametrize("shape, options", [("Gh-GH", "--mode summary"), ("Gh", "--clock os")])
def test_code_without_hooks_is_seen_and_a_sleep_is_no_work(workspace, program, shape, options):
    program(shape)
    workspace.check(f"{RUN} {options} prog hookless")
    check_hookless(workspace)


def test_a_childs_thread_keeps_the_samples_that_no_hook_saw_before_the_exit(workspace, program):
    program()
    workspace.check(f"{RUN} cmd /c prog abandons")
    assert running_shares(workspace)["library_leaf"] > 0.6
    assert ("endless", "library") in workspace.report("t.ticks").edges


def test_locks_suspensions_and_unloading_are_undisturbed(workspace, program):
    program()
    workspace.check("$CC -O2 -shared plain.c -o plain.dll")
    workspace.check(f"{RUN} prog hard")
    profile = workspace.report("t.ticks")
    assert (profile.edges["contender", "heavy"], profile.calls["brief"]) == (600000, 50)
    assert "plain.dll" in [row["module"] for row in profile.rows("library_leaf")]


def test_without_run_the_report_says_why_there_are_no_samples(workspace, program):
    program()
    workspace.check("$WINE prog.exe none", TICKTREE_OUTPUT="t.ticks")
    assert "taken by `ticktree run`" in str(workspace.report("t.ticks").diagnostics)
    workspace.check("$WINE prog.exe none", TICKTREE_OUTPUT="u.ticks", TICKTREE_SAMPLE_BOARD_1="x")
    assert "has ended" in str(workspace.report("u.ticks").diagnostics)
    workspace.check(f"{RUN} --sampler off prog none")
    assert "needs samples" in workspace.run("ticktree top --cpu t.ticks").stderr
