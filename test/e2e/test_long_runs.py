"""Bounded recordings, snapshots, control from outside, and jobs of several processes."""
import random
import re
import signal
import time

import pytest

from harness.installation import REPOSITORY
from harness.workspace import wait_until

MODES = ["trace", "summary", "flight"]
MPIRUN = ("mpirun --allow-run-as-root --oversubscribe -np 2 --host localhost:2 --mca plm isolated"
          " --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo")


def names(profile):
    return {row["name"] for row in profile.diagnostics}


def serve(workspace, command, **variables):
    job = workspace.start(f"exec {command}", **variables)
    wait_until((workspace / "serving").exists)
    return job


def stop(workspace, job):
    (workspace / "stop").touch()
    assert job.wait().status == 0


def assert_consistent(profile):
    """Each request makes 100 calls; one may be under way, and a flight starts in one."""
    assert profile.calls["handle"] >= 1000
    assert abs(profile.calls["leaf"] - 100 * profile.calls["handle"]) <= 100
    assert not [row for row in profile.diagnostics if row["severity"] == "warning"]


@pytest.mark.parametrize("mode", ["summary", "flight"])
def test_file_does_not_grow_with_the_run(workspace, mode):
    program = workspace.build("calls.c")
    for calls in (3000000, 12000000):
        workspace.check(f"{program} {calls}", TICKTREE_MODE=mode, TICKTREE_OUTPUT=f"{calls}.ticks")
    sizes = {path.stat().st_size for path in workspace.folder.glob("*.ticks")}
    assert len(sizes) == 1 and max(sizes) <= 16 << 20


def test_summary_of_thousands_of_threads_stays_small(workspace):
    source = REPOSITORY / "test/scenarios/programs/short-lived-threads/main.c"
    workspace.check(workspace.build(source), TICKTREE_MODE="summary", TICKTREE_OUTPUT="t.ticks")
    assert workspace.report().edges["worker", "leaf"] == 3000
    assert (workspace / "t.ticks").stat().st_size < 12 << 20


def test_summary_has_percentiles_and_refuses_a_timeline(workspace):
    program = workspace.build("service.c")
    profile = workspace.record(f"env planted=1 {program} 2000", "--mode summary")
    handle = profile.function("handle")
    assert handle["p50_ns"] <= handle["p99_ns"] < 390_000_000 < handle["max_ns"]
    assert profile.rows("id", "values")[0]["last"] == 1999
    for command in ("calls", "top --from 1ms"):
        result = workspace.run(f"ticktree {command}")
        assert result.status == 1 and "--mode" in result.stderr


@pytest.mark.parametrize("setting", ["TICKTREE_MODE=summary", "TICKTREE_MAX_SIZE=2M"])
def test_totals_survive_sigkill_at_any_instant(workspace, setting):
    program = workspace.build("counter.c")
    generator = random.Random(setting)
    for _ in range(30):
        (workspace / "count").write_bytes(bytes(8))

        def count():
            return int.from_bytes((workspace / "count").read_bytes(), "little")

        job = workspace.start(f"exec env {setting} {program} count", TICKTREE_OUTPUT="t.ticks")
        wait_until(count)
        time.sleep(generator.uniform(0, 0.03))
        job.stop()
        assert workspace.report("t.ticks").calls["leaf"] - count() in (0, 1)


def test_capped_trace_keeps_its_start_and_its_last_moments(workspace):
    profile = workspace.record(f"{workspace.build('service.c')} 30000", "--max-size 4M")
    assert profile.calls["handle"] == 30000 and "timeline_stopped" in names(profile)
    text = workspace.check("ticktree calls --depth 3 --hide leaf").stdout
    assert "id = 0\n" in text and "calls are missing" in text and "id = 29,999\n" in text


def test_flight_recording_of_a_crash_shows_the_dying_thread_first(workspace):
    program = workspace.build(REPOSITORY / "bench/workloads/server.cpp")
    result = workspace.run(f"ticktree run --mode flight --max-size 1M {program} 30000 50000")
    assert result.status == 128 + signal.SIGABRT
    threads = workspace.check("ticktree calls --last 5").stdout.split("\n\n")
    assert threads[0].startswith("worker-1 ") and "render: still open" in threads[0]
    assert "work: still open" in threads[0]
    assert any("main" in thread and "still open" in thread for thread in threads)
    assert "recent_past_only" in names(workspace.report())


def test_threads_that_outnumber_a_flight_recordings_blocks_lose_nothing(workspace):
    profile = workspace.record(workspace.build("crowd.c"), "--mode flight --max-size 1M")
    assert "lost_events" not in names(profile)


def test_flight_recording_knows_which_of_several_busy_threads_faulted(workspace):
    program = workspace.build("faults_among_threads.c")
    assert workspace.run(f"ticktree run --mode flight {program}").status == 128 + signal.SIGSEGV
    first = workspace.check("ticktree calls --last 2").stdout.split("\n\n")[0]
    assert ": ended the process" in first and "store();  // still open" in first


@pytest.mark.parametrize("mode", MODES)
def test_running_program_can_be_read_and_snapshot(workspace, mode):
    job = serve(workspace, f"ticktree run --mode {mode} {workspace.build('service.c')}")
    for _ in range(5):
        assert_consistent(workspace.report("service.ticks.raw"))
        workspace.check(f"ticktree snapshot -o snap.ticks {job.pid}")
        assert_consistent(workspace.report("snap.ticks"))
    assert "still_recording" in names(workspace.report("snap.ticks"))
    stop(workspace, job)
    assert_consistent(workspace.report("service.ticks"))


@pytest.mark.parametrize("mode", MODES)
def test_program_can_snapshot_itself(workspace, mode):
    workspace.check(f"{workspace.build('service.c')} 3000", snap="s.ticks", TICKTREE_MODE=mode)
    assert workspace.report("s.ticks").calls["leaf"] == 100100


def test_chosen_signal_takes_a_snapshot(workspace):
    job = serve(workspace, f"ticktree run --snapshot-signal USR2 {workspace.build('service.c')}")
    workspace.check(f"kill -USR2 {job.pid}")
    wait_until(lambda: list(workspace.folder.glob("*.snapshot.ticks")))
    stop(workspace, job)
    assert_consistent(workspace.report("*.snapshot.ticks"))


def test_collection_can_start_paused_and_be_switched_from_outside(workspace):
    job = serve(workspace, f"ticktree run --paused {workspace.build('service.c')}")

    def calls():
        return workspace.report("service.ticks.raw").calls["handle"]

    assert calls() == 0
    workspace.check(f"ticktree resume {job.pid}")
    wait_until(lambda: calls() > 100)
    workspace.check(f"ticktree pause {job.pid}")
    paused_at = calls()
    time.sleep(0.1)
    stop(workspace, job)
    profile = workspace.report("service.ticks")
    assert profile.edges["main", "handle"] - paused_at in (0, 1)


def test_keep_slowest_keeps_totals_and_the_slow_call_in_fixed_space(workspace):
    command = f"{workspace.build('service.c')} 200000"
    workspace.check(f"ticktree run --keep-slowest handle:2 {command}", planted="1")
    assert workspace.report().calls["handle"] == 200000
    text = workspace.check("ticktree calls --hide leaf").stdout
    assert re.search(r"id = 700\n.*stall\(\)", text)
    assert text.count("handle() {") < 20000


def test_keep_slowest_refuses_a_name_that_is_not_there(workspace):
    result = workspace.run(f"ticktree run --keep-slowest wrok:3 {workspace.build('calls.c')}")
    assert (result.status, result.stdout) == (2, "") and "work" in result.stderr


def test_mpi_ranks_write_a_trace_each_and_merge_again_and_again(workspace):
    program = workspace.build("ranks.c", compiler="ticktree cc mpicc")
    workspace.check(f"{MPIRUN} ticktree run {program}")
    assert len(list(workspace.folder.glob("ranks.*.rank[01].ticks"))) == 2
    workspace.check("ticktree merge -o job.ticks ranks.*.ticks")
    assert workspace.report("--process rank:1 job.ticks").calls["leaf"] == 2000
    assert workspace.report("job.ticks").function("leaf")["spread"]["processes"] == 2
    workspace.check(f"ticktree run -o os.ticks --clock os {workspace.build('calls.c')} 5")
    workspace.check("ticktree merge -o all.ticks job.ticks os.ticks job.ticks")
    merged = workspace.report("all.ticks")
    assert merged.calls["leaf"] == 3005
    begins = {thread["process"]: thread["begin_ns"] for thread in merged.json["threads"]}
    assert begins[2] > max(begins[0], begins[1])
