"""Bounded recordings on Windows, with the runtime alone."""
import pytest

from harness.installation import REPOSITORY
from harness.windows import build


@pytest.fixture
def server(workspace, windows):
    windows()
    build(workspace, "server.c")
    return "TICKTREE_OUTPUT=t.ticks $WINE prog.exe"


def test_a_flight_recording_of_a_crash_shows_the_dying_thread_first(workspace, server):
    assert workspace.run(f"{server} 9000", CRASH="8000", TICKTREE_MODE="flight",
                         TICKTREE_MAX_SIZE="1M").status
    threads = workspace.check("ticktree calls --last 5 t.ticks").stdout.split("\n\n")
    assert "crash();  // still open" in threads[0] and "ended the process" in threads[0]
    assert "idle();  // still open" in threads[1]
    assert (workspace / "t.ticks").stat().st_size <= 1 << 20


def test_a_fault_that_was_handled_did_not_end_the_process(workspace, windows):
    windows()
    build(workspace, "handled_fault.c")
    assert workspace.run("$WINE prog.exe", TICKTREE_MODE="flight").status == 7
    profile = workspace.report("*.ticks")
    assert profile.calls["step"] == 2 and not profile.json["threads"][0].get("aborted")


def test_a_capped_trace_keeps_exact_counts_and_its_last_moments(workspace, server):
    workspace.check(f"{server} 30000", TICKTREE_MAX_SIZE="4M")
    profile = workspace.report("t.ticks")
    assert profile.calls["leaf"] == 3000000 and "timeline_stopped" in str(profile.diagnostics)
    assert "repaired_frames" not in str(profile.diagnostics)
    assert "id = 29,999\n" in workspace.check("ticktree calls --hide leaf t.ticks").stdout
    assert (workspace / "t.ticks").stat().st_size <= 4 << 20


@pytest.mark.parametrize("shape", ["Gh-GH", "Gh"])
def test_a_muted_frameless_leaf_is_counted_and_takes_no_room(workspace, windows, shape):
    windows(shape=shape)
    build(workspace, "calls.c")
    workspace.check("TICKTREE_OUTPUT=t.ticks $WINE prog.exe", TICKTREE_ADAPTIVE="1")
    leaf = workspace.report("t.ticks").function("leaf")
    assert leaf["muted"] and leaf["calls"] == 1000000
    assert (workspace / "t.ticks").stat().st_size < 7 << 20


def test_a_program_can_snapshot_itself_in_every_mode(workspace, server):
    for mode in ("trace", "summary", "flight"):
        workspace.check(f"rm -f snap.ticks; {server} 3000", SNAP="1000", TICKTREE_MODE=mode)
        assert workspace.report("snap.ticks").calls["leaf"] == 100100


def test_what_windows_lacks_is_said(workspace, server):
    messages = workspace.check(f"{server} 1", TICKTREE_LEAKS="1", TICKTREE_WAITS="1",
                               TICKTREE_SNAPSHOT_SIGNAL="USR2").stderr
    assert all(text in messages for text in ("no leak scan", "needs Linux", "no signals"))
    assert "bad_setting" in str(workspace.report("t.ticks").diagnostics)


def test_a_custom_allocator_is_followed(workspace, windows):
    windows()
    build(workspace, REPOSITORY / "test/heap/programs/custom.c")
    workspace.check("$WINE prog.exe", TICKTREE_MEMORY="1")
    arena = workspace.report("*.ticks").rows("arena", "memory_heaps")[0]
    assert (arena["allocations"], arena["allocated_bytes"], arena["peak_bytes"]) == (5, 1007, 707)
