"""`--waits`. Times are checked only against bounds that hold however busy the machine is."""
import base64
import csv
import json
import platform
import re
import shutil
import zlib
from pathlib import Path

import pytest

from harness.installation import REPOSITORY
from harness.profile import Profile
from harness.workspace import Workspace

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs Linux on x86-64")
PROGRAMS = Path(__file__).parent / "programs"
MS = 1_000_000


@pytest.fixture(scope="module")
def program(installation, tmp_path_factory):
    space = Workspace(tmp_path_factory.mktemp("waits"), installation.environment)
    space.build(PROGRAMS / "waits.cpp")
    yield space / "waits"
    shutil.rmtree(space.folder)


def record(workspace, command, options=""):
    """Folded, so that a wait's caller is the program's own function."""
    workspace.check(f"ticktree run -o w.ticks --waits {options} -- {command}")
    return Profile(json.loads(workspace.check("ticktree report --format json w.ticks").stdout))


@pytest.mark.parametrize("way", ["trace", "summary", "refused"])
def test_time_is_split_into_running_blocked_and_preempted(workspace, program, way):
    prefix = workspace.build(PROGRAMS / "no_perf.c", compiler="gcc") if way == "refused" else ""
    profile = record(workspace, f"{prefix} {program} split",
                     "--mode summary" if way == "summary" else "")
    compute, nap = profile.function("compute"), profile.function("nap")
    assert compute["running_ns"] > 100 * MS and compute["preempted_ns"] > 40 * MS
    assert compute["blocked_ns"] < compute["preempted_ns"] / 4
    assert nap["total_blocked_ns"] > 55 * MS and nap["total_running_ns"] < nap["total_ns"] / 4
    assert profile.edges["nap", "(sleep)"] == profile.edges["split", "(join)"] == 1
    for row in profile.json["functions"]:
        parts = [row[f"{part}_ns"] for part in ("running", "blocked", "preempted")]
        assert min(parts) >= 0 and sum(parts) == row["self_ns"]
    assert ("contention" in profile.json) == (way != "summary")
    if way == "refused":
        assert profile.rows("coarse_waits", "diagnostics")


def test_a_wait_for_a_mutex_is_shared_among_what_its_holder_did(workspace, program):
    profile = record(workspace, f"{program} contend")
    assert (profile.calls["victim"], profile.edges["victim", "(mutex wait)"]) == (2, 1)
    rows = {row["holder"]["name"]: row for row in profile.json["contention"]}
    assert rows["second_half"]["total_ns"] > 150 * MS and "nap" not in rows
    longest = rows["second_half"]["longest"]
    assert longest["holder_thread"] == "hog"
    assert longest["holder_path"][-3:] == ["hog", "second_half", "(sleep)"]
    assert re.search(r"victim +second_half +hog", workspace.check("ticktree waits").stdout)


def test_a_window_inside_a_wait_still_has_its_holder_and_its_blocked_time(workspace, program):
    rows = record(workspace, f"{program} contend").json["contention"]
    longest = next(row for row in rows if row["holder"]["name"] == "second_half")["longest"]
    start = longest["at_ns"] + 10 * MS
    window = workspace.report(f"--from {start}ns --to {start + 50 * MS}ns w.ticks")
    assert sum(row["total_ns"] for row in window.json["contention"]) > 45 * MS
    wait = window.function("(mutex wait)")
    assert wait["running_ns"] < wait["self_ns"] / 4


@pytest.mark.parametrize("holder", ["reader", "writer"])
def test_the_holder_of_an_rwlock_is_named(workspace, program, holder):
    [row] = [row for row in record(workspace, f"{program} {holder}").json["contention"]
             if row["holder"]["name"] == "second_half"]
    assert (row["waiter"]["name"], row["longest"]["holder_thread"]) == ("contend_shared", "hog")


def test_switches_are_counted_once_whether_or_not_their_records_fit(workspace, program):
    profile = record(workspace, f"{program} switches")
    assert profile.function("doze")["total_blocked_ns"] > 25 * MS
    fidget = profile.function("fidget")
    assert fidget["blocked_ns"] + fidget["preempted_ns"] > 35 * MS
    rows = csv.DictReader(workspace.check("ticktree report --format csv").stdout.splitlines())
    [row] = [row for row in rows if row["name"] == "fidget"]
    for field in ("running_ns", "blocked_ns", "preempted_ns", "total_blocked_ns"):
        assert int(row[field]) == fidget[field]
    assert "fidget" in workspace.check("ticktree tree --sort blocked").stdout


def test_a_holder_that_never_lets_go_is_named(workspace, program):
    profile = record(workspace, f"{program} stuck")
    assert profile.json["contention"][0]["longest"]["holder_thread"] == "hog"
    wait = profile.function("(mutex wait)")
    assert wait["kind"] == "wait" and wait["blocked_ns"] > wait["self_ns"] / 2


def test_cancellation_passes_through_a_wait(workspace, program):
    profile = record(workspace, f"{program} cancel")
    assert profile.edges["await_forever", "(condition wait)"] == 1
    assert profile.edges["await_forever", "clean_up"] == 1


def test_a_robust_mutex_answers_as_it_would_have(workspace, program):
    assert record(workspace, f"{program} robust").calls["main"] == 1


def test_a_forked_child_is_followed_too(workspace, program):
    assert record(workspace, f"{program} fork").function("(sleep)")["blocked_ns"] > 110 * MS


def test_files_are_counted_by_path_and_caller_in_every_view(workspace, program):
    profile = record(workspace, f"{program} files")
    files = {Path(row["path"]).name: row for row in profile.json["files"]}
    fields = ("opens", "reads", "writes", "syncs", "failures", "read_bytes", "written_bytes")
    assert {name: [row[field] for field in fields] for name, row in files.items()} == {
        "a <b>.txt": [2, 2, 3, 1, 0, 30, 30], "log.txt": [1, 0, 1, 0, 0, 0, 500],
        "missing": [1, 0, 0, 0, 1, 0, 0]}
    assert {row["function"]["name"]: row["writes"] for row in files["a <b>.txt"]["callers"]} == {
        "save": 3, "load": 0}
    assert (workspace / "a <b>.txt").stat().st_mode & 0o707 == 0o600

    assert "a <b>.txt" in workspace.check("ticktree waits").stdout
    workspace.check("ticktree report -o w.html && ticktree report --format perfetto -o w.pftrace")
    assert b"a <b>.txt" in (workspace / "w.pftrace").read_bytes()
    blocks = re.findall(r">\s*([A-Za-z0-9+/=]{200,})\s*<", (workspace / "w.html").read_text())
    assert any(b"a <b>.txt" in zlib.decompress(base64.b64decode(block), 47) for block in blocks)


@pytest.mark.parametrize("shift", ["a", "ab"])
def test_a_long_path_is_cut_between_characters_and_counted(workspace, shift):
    folder = workspace.folder.resolve().joinpath(shift, *["é" * 100 + "x"] * 6)
    folder.mkdir(parents=True)
    (folder / "file").write_text("text")
    profile = record(workspace, f"cat '{folder}/file'")
    [path] = [row["path"] for row in profile.json["files"] if "é" in row["path"]]
    assert str(folder).startswith(path) and len(path.encode()) in (1023, 1024)
    assert profile.rows("cut_names", "diagnostics")[0]["count"] == 1


def test_the_servers_stall_and_sleep_are_explained(workspace):
    profile = record(workspace, workspace.build(REPOSITORY / "bench" / "workloads" / "server.cpp"))
    assert profile.edges["fetch_remote", "(sleep)"] == 1
    assert profile.function("fetch_remote")["total_blocked_ns"] > 14 * MS
    # On one processor, the other workers may have ended before the index is rebuilt.
    for row in profile.json["contention"]:
        assert row["waiter"]["name"] == "Cache::lookup"
        assert "Cache::lookup" in row["longest"]["holder_path"]


def test_without_the_option_nothing_is_claimed(workspace, program):
    assert "blocked_ns" not in workspace.record(f"{program} files").function("save")
    for view in ("waits", "top --sort blocked", "report --sort preempted"):
        result = workspace.run(f"ticktree {view}")
        assert result.status == 1 and "run --waits" in result.stderr
    assert "ticktree run" in workspace.check(f"{program} files", TICKTREE_WAITS="1").stderr
    workspace.check(f"ticktree run -o twin.ticks {program} files", TICKTREE_WAITS="1")
    assert workspace.report("twin.ticks").calls["(file sync)"] == 1


def test_a_convoys_waits_are_shared_out_among_its_holders(workspace):
    program = workspace.build(Path(__file__).with_name("programs") / "convoy.c")
    profile = workspace.record(f"{program} 100", "--waits")
    [row] = profile.json["contention"]
    [waited] = profile.rows("(mutex wait)")
    assert row["waiter"]["name"] == row["holder"]["name"] == "query"
    assert 100 < row["waits"] <= waited["calls"]
    assert 0 < row["total_ns"] <= 1.1 * waited["total_ns"]
