"""On a bad day the program runs as it would have, and the report says what is missing."""
import json
import mmap
import random
import shlex
import shutil
import signal
import struct
import time

import pytest

from harness.profile import Profile
from harness.workspace import wait_until

MANY = 5000000


def with_mount(workspace, options, script):
    """Runs a script that sees a private tmpfs at ./disk."""
    (workspace / "disk").mkdir()
    mount = f"mount -t tmpfs -o {options} tmpfs disk"
    if workspace.run(f"unshare -rm {mount}").status != 0:
        pytest.skip("this user may not mount a tmpfs")
    return workspace.run(f"unshare -rm bash -c {shlex.quote(f'{mount} && {script}')}")


def assert_went_on_as_a_summary(profile):
    assert profile.edges["work", "leaf"] == MANY
    assert [row["name"] for row in profile.diagnostics] == ["timeline_stopped"]
    assert 0 < profile.json["processes"][0]["timeline_stops_ns"] < profile.json["duration_ns"]


def test_disk_that_fills_up_keeps_counts_exact_and_says_so(workspace):
    program = workspace.build("calls.c")
    result = with_mount(workspace, "size=4m",
                        f"TICKTREE_OUTPUT=disk/t.ticks {program} {MANY} && cp disk/*.ticks .")
    assert (result.status, result.stdout) == (0, "ok\n"), result.stderr
    profile = workspace.report()
    assert_went_on_as_a_summary(profile)


def test_disk_that_fills_up_under_run_loses_nothing_that_was_recorded(workspace):
    program = workspace.build("calls.c")
    result = with_mount(
        workspace, "size=4m",
        f"ticktree run -o disk/t.ticks {program} {MANY} && ticktree report --format json"
        " $(find disk -type f -name '*.ticks' -size +0) > report.json")
    assert (result.status, result.stdout) == (0, "ok\n"), result.stderr
    profile = Profile(json.loads((workspace / "report.json").read_text()))
    assert_went_on_as_a_summary(profile)


def test_disk_too_full_for_sealing_is_named_and_hides_the_earlier_trace(workspace):
    program = workspace.build("calls.c")
    result = with_mount(
        workspace, "size=16m",
        f"cd disk && ticktree run ../{program} 1 && ticktree run ../{program} {4 * MANY};"
        " ticktree check --budget 'calls leaf <= 1' calls.ticks")
    assert result.status == 1 and "FAIL" in result.stdout
    assert "No space left" in result.stderr and "calls.ticks.raw is read" in result.stderr


def test_report_to_a_full_disk_gives_that_reason(workspace):
    workspace.record(workspace.build("calls.c"))
    result = with_mount(workspace, "size=8k", "ticktree report -o disk/page.html")
    assert result.status == 1 and "No space left" in result.stderr


@pytest.mark.parametrize("options", ["size=4k", "ro"])
def test_program_runs_and_says_so_where_no_trace_can_start(workspace, options):
    program = workspace.build("calls.c")
    result = with_mount(workspace, options, f"cd disk && ../{program} {MANY}")
    assert (result.status, result.stdout) == (0, "ok\n")
    assert "ticktree" in result.stderr


def test_program_runs_in_a_folder_that_was_deleted(workspace):
    workspace.build("calls.c")
    result = workspace.check('top=$PWD && mkdir gone && cd gone && rmdir ../gone && "$top/calls"')
    assert result.stdout == "ok\n"
    assert "ticktree" in result.stderr


@pytest.mark.parametrize("launcher", ["TICKTREE_OUTPUT=out/t.ticks", "ticktree run -o out/t.ticks"])
def test_program_finishes_when_the_traces_folder_is_deleted_under_it(workspace, launcher):
    (workspace / "out").mkdir()
    job = workspace.start(f"{launcher} {workspace.build('calls.c')} {MANY}", GATE="gate")
    wait_until((workspace / "gate.waiting").exists)
    shutil.rmtree(workspace / "out")
    (workspace / "gate").touch()
    result = job.wait()
    assert (result.status, result.stdout) == (0, "ok\n")


@pytest.mark.parametrize("kibibytes", [1, 100, 4000])
def test_file_size_limit_does_not_kill_the_program(workspace, kibibytes):
    program = workspace.build("calls.c")
    result = workspace.check(f"ulimit -f {kibibytes}; env --default-signal {program} {MANY}")
    assert result.stdout == "ok\n"
    if workspace.run("ticktree report").status == 0:
        profile = workspace.report()
        assert profile.diagnostics
        assert profile.calls["leaf"] == MANY or kibibytes < 4000
    else:
        assert kibibytes < 4000, "there was room for a partial trace"
        assert "ticktree" in result.stderr


def test_max_size_caps_the_trace_and_the_report_says_so(workspace):
    workspace.check(f"{workspace.build('calls.c')} {MANY}", TICKTREE_MAX_SIZE="4M")
    assert sum(path.stat().st_size for path in workspace.folder.glob("*.ticks")) <= 4 << 20
    profile = workspace.report()
    assert_went_on_as_a_summary(profile)


@pytest.mark.parametrize("argument", ["", "close-all-first"])
def test_program_with_no_descriptors_left_is_recorded_or_the_loss_is_told(workspace, argument):
    profile = workspace.record(f"{workspace.build('no_descriptors.c')} {argument}")
    losses = {row["name"] for row in profile.diagnostics if row["severity"] == "warning"}
    if argument:
        assert 0 < profile.calls["leaf"] < 2000000 and "lost_events" in losses
        assert "complete" not in str(profile.diagnostics)
    else:
        assert (profile.calls["leaf"], losses) == (2000000, set())


@pytest.mark.parametrize("launcher", ["TICKTREE_OUTPUT=t.ticks", "ticktree run -o t.ticks"])
@pytest.mark.parametrize(("mishap", "unrecorded"), [("descriptors", 2), ("size", 2), ("brief", 0)])
def test_children_that_can_write_no_trace_are_counted_once(workspace, launcher, mishap, unrecorded):
    workspace.check(f"{launcher} {workspace.build('stranded_children.c')} {mishap}")
    rows = workspace.report("t.ticks").rows("unrecorded_processes", "diagnostics")
    assert sum(row["count"] for row in rows) == unrecorded


@pytest.mark.parametrize("seed", range(4))
def test_sigkill_at_any_instant_leaves_every_call_exactly_once(workspace, seed):
    program = workspace.build("counter.c")
    generator = random.Random(seed)
    (workspace / "count").write_bytes(bytes(8))
    with open(workspace / "count", "r+b") as file, mmap.mmap(file.fileno(), 8) as shared:
        def count():
            return struct.unpack("Q", shared)[0]

        for _ in range(50):
            shared[:] = bytes(8)
            job = workspace.start(f"exec {program} count")
            wait_until(count)
            time.sleep(generator.uniform(0, 0.02))
            job.stop()
            assert job.wait().status == 128 + signal.SIGKILL
            trace = workspace / f"counter.{job.pid}.ticks"
            profile = workspace.report(trace.name)
            # The last call may have been entered without reaching its body.
            assert profile.calls["leaf"] - count() in (0, 1)
            assert profile.edges["main", "leaf"] == profile.calls["leaf"]
            trace.unlink()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_interrupted_seal_loses_nothing(workspace, number):
    workspace.check(f"{workspace.build('calls.c')} {MANY} && mv calls.*.ticks raw")
    start = time.monotonic()
    workspace.check("cp raw t.ticks && ticktree seal t.ticks")
    duration = time.monotonic() - start
    for step in range(8):
        shutil.copy(workspace / "raw", workspace / "t.ticks")
        job = workspace.start("exec env --default-signal ticktree seal t.ticks")
        time.sleep(duration * step / 8)
        job.signal_group(number)
        job.wait()
        assert workspace.report("t.ticks").calls["leaf"] == MANY
        assert number == signal.SIGKILL or not list(workspace.folder.glob("*.partial"))
    workspace.check("ticktree seal t.ticks")
    assert workspace.report("t.ticks").calls["leaf"] == MANY


def test_seal_with_no_room_fails_and_keeps_the_raw_trace(workspace):
    workspace.check(f"{workspace.build('calls.c')} {MANY} && mv calls.*.ticks t.ticks")
    result = workspace.run("ulimit -f 8; ticktree seal t.ticks")
    assert result.status == 1
    assert "t.ticks" in result.stderr
    assert workspace.report("t.ticks").calls["leaf"] == MANY


def test_killed_launcher_leaves_the_raw_recording(workspace):
    job = workspace.start(f"exec ticktree run {workspace.build('calls.c')}", GATE="gate")
    wait_until((workspace / "gate.waiting").exists)
    job.stop()
    assert workspace.report("calls.ticks.raw/*.ticks").calls["leaf"] == 500
    # Nor does what it left leak into the next run.
    workspace.check("ticktree run ./calls 7")
    assert workspace.report("calls.ticks").calls["leaf"] == 7


def test_file_system_that_cannot_map_still_gives_every_call_and_says_so(workspace):
    wrapper = workspace.build("forbid.c", compiler="gcc") + " mapping"
    command = f"{wrapper} {workspace.build('random_calls.cpp')} 1 50000"
    printed = workspace.check(f"ticktree run -o t.ticks {command}").stdout
    profile = workspace.report()
    for caller, callee, count in map(str.split, printed.splitlines()):
        assert profile.edges[caller, callee] == int(count)
    assert "unmapped_trace" in [row["name"] for row in profile.diagnostics]
