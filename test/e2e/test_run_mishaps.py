"""`run` passes signals on once, and however it ends, leaves nothing that misleads or exposes."""
import os
import signal
import stat
import time

import pytest

from harness.workspace import wait_until

ORDINARY_USER = "setpriv --bounding-set -all --inh-caps -all" if os.geteuid() == 0 else ""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGALRM, signal.SIGRTMIN])
@pytest.mark.parametrize("to_group, argument", [(True, ""), (False, ""), (True, "own-group")])
def test_signal_reaches_the_program_once(workspace, number, to_group, argument):
    job = workspace.start(f"exec ticktree run -q {workspace.build('count_signals.c')} {argument}")
    wait_until((workspace / "ready").exists)
    try:
        job.signal_group(number) if to_group else os.kill(job.pid, number)
        wait_until((workspace / "handled").exists)
        time.sleep(0.2)  # For a second one to arrive, if it is going to.
    finally:
        (workspace / "stop").touch()
    result = job.wait()
    assert (result.status, result.stdout) == (0, "1\n")


def test_ctrl_c_ends_a_shell_loop_of_runs_after_the_summary(workspace):
    loop = f"for i in 1 2; do ticktree run {workspace.build('calls.c')}; unset GATE; done"
    job = workspace.start(f"exec env --default-signal bash -c '{loop}'", GATE="gate")
    wait_until((workspace / "gate.waiting").exists)
    job.signal_group(signal.SIGINT)
    result = job.wait()
    assert (result.status, result.stdout) == (130, "") and "Saved calls.ticks" in result.stderr


@pytest.mark.parametrize("trace", ["calls.ticks", ""])
def test_check_judges_a_killed_run_and_not_the_one_before(workspace, trace):
    workspace.check(f"ticktree run {workspace.build('calls.c')} 10")
    job = workspace.start("exec ticktree run ./calls", GATE="gate")
    wait_until((workspace / "gate.waiting").exists)
    job.stop()
    result = workspace.run(f"ticktree check --budget 'calls leaf <= 100' {trace}")
    assert result.status == 1 and "500" in result.stdout
    assert not trace or "calls.ticks.raw" in result.stderr
    assert workspace.report("calls.ticks.old").calls["leaf"] == 10


def test_check_fails_after_a_run_that_was_killed_before_any_call(workspace):
    workspace.check(f"ticktree run -o t.ticks {workspace.build('calls.c')} 10")
    assert workspace.run("ticktree run -o t.ticks sh -c 'kill -KILL $PPID'").status == 137
    result = workspace.run("ticktree check --budget 'calls leaf <= 100' t.ticks")
    assert result.status == 1 and "t.ticks.raw" in result.stderr


@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_replacing_a_file_keeps_it_as_private_as_it_was(workspace, mode):
    workspace.check(f"TICKTREE_OUTPUT=t.ticks {workspace.build('calls.c')} && touch t.html t.json")
    for name in ("t.ticks", "t.html", "t.json"):
        (workspace / name).chmod(mode)
    for command, name in (("seal t.ticks", "t.ticks"), ("report -o t.html", "t.html"),
                          ("diff -o t.json t.ticks t.ticks", "t.json"),
                          ("run -o t.ticks ./calls", "t.ticks"),
                          ("merge -o t.ticks t.ticks.old", "t.ticks")):
        workspace.check(f"umask 022; ticktree {command}")
        assert stat.S_IMODE((workspace / name).stat().st_mode) == mode, command


def test_raw_folder_that_cannot_be_opened_is_refused_and_removed(workspace):
    program = workspace.build("calls.c")
    result = workspace.run(f"umask 777; timeout 60 {ORDINARY_USER} ticktree run {program}")
    assert result.status == 1 and "Permission denied" in result.stderr
    assert list(workspace.folder.glob("*.raw")) == []
