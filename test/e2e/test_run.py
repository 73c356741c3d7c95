"""`ticktree run` stays out of the program's way and looks after the trace's name."""
import signal

import pytest

from harness.workspace import wait_until


def test_run_names_the_trace_after_the_program_and_summarises_on_stderr(workspace):
    result = workspace.check(f"ticktree run {workspace.build('calls.c')}")
    assert result.stdout == "ok\n"
    assert "leaf" in result.stderr
    assert "\x1b" not in result.stderr
    assert [path.name for path in workspace.folder.glob("*.ticks*")] == ["calls.ticks"]
    assert workspace.report().edges["work", "leaf"] == 1000


def test_run_exits_with_the_programs_status(workspace):
    assert workspace.run(f"ticktree run {workspace.build('calls.c')} 10 37").status == 37


def test_program_keeps_its_input_signals_and_single_thread(workspace):
    native = workspace.check(f"echo hello | {workspace.build('host_state.c', compiler='gcc')}")
    assert native.stdout.endswith("threads: 1\ninput: hello\n")
    program = workspace.build("host_state.c")
    for mode in ("trace", "flight"):
        recorded = workspace.check(f"echo hello | ticktree run --mode {mode} {program}")
        assert recorded.stdout == native.stdout


def test_previous_trace_is_kept_as_old(workspace):
    program = workspace.build("calls.c")
    workspace.check(f"ticktree run {program} 1 && ticktree run {program} 2")
    assert workspace.report("calls.ticks").calls["leaf"] == 2
    assert workspace.report("calls.ticks.old").calls["leaf"] == 1


def test_readers_merge_several_traces(workspace):
    program = workspace.build("calls.c")
    workspace.check(f"ticktree run -o a.ticks {program} 3 && ticktree run -o b.ticks {program} 4")
    assert workspace.report("a.ticks b.ticks").edges["work", "leaf"] == 7


def test_two_runs_in_one_folder_keep_a_trace_each(workspace):
    program = workspace.build("calls.c")
    first = workspace.start(f"exec ticktree run {program} 500000", GATE="gate")
    wait_until((workspace / "gate.waiting").exists)
    workspace.check(f"ticktree run {program} 700")
    (workspace / "gate").touch()
    assert first.wait().status == 0
    assert workspace.report("calls.ticks").calls["leaf"] == 500000
    assert workspace.report("calls.[0-9]*.ticks").calls["leaf"] == 700


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_from_the_terminal_ends_the_program_and_still_gives_a_report(workspace, number):
    # A test runner in the background inherits SIGINT ignored.
    job = workspace.start(f"exec env --default-signal ticktree run {workspace.build('calls.c')}",
                          GATE="gate")
    wait_until((workspace / "gate.waiting").exists)
    job.signal_group(number)
    result = job.wait()
    assert result.status == 128 + number
    assert "work" in result.stderr
    assert workspace.report("calls.ticks").calls["leaf"] == 500


def test_daemon_that_outlives_run_keeps_its_trace_and_run_says_where(workspace):
    try:
        result = workspace.check(f"ticktree run {workspace.build('daemon.c')}")
    finally:
        (workspace / "go").touch()
    wait_until((workspace / "done").exists)
    assert "daemon.ticks.raw" in result.stderr
    assert workspace.report("daemon.ticks").calls["main"] == 1
    profile = workspace.report("daemon.ticks.raw/*.ticks")
    assert (profile.calls["early"], profile.calls["late"]) == (10, 1000000)


def test_uninstrumented_program_runs_and_the_fix_is_named(workspace):
    result = workspace.run(f"ticktree run {workspace.build('calls.c', compiler='gcc')} 10 5")
    assert (result.status, result.stdout) == (5, "ok\n")
    assert "ticktree cc" in result.stderr


def test_missing_program_is_named_and_costs_no_earlier_trace(workspace):
    workspace.record(workspace.build("calls.c"))
    result = workspace.run("ticktree run -o recorded.ticks ./absent")
    assert result.status in (1, 127)
    assert "absent" in result.stderr
    assert workspace.report("recorded.ticks").calls["leaf"] == 1000


def test_os_clock_gives_the_same_counts(workspace):
    profile = workspace.record(workspace.build("calls.c"), "--clock os")
    assert profile.calls["leaf"] == 1000
    assert profile.function("main")["total_ns"] > 0


@pytest.mark.parametrize("signal_name", ["FOO", "KILL", "9", "65"])
def test_a_snapshot_signal_that_cannot_work_is_refused_first(workspace, signal_name):
    result = workspace.run(f"ticktree run --snapshot-signal {signal_name} echo started")
    assert (result.status, result.stdout) == (2, "") and "USR2" in result.stderr
