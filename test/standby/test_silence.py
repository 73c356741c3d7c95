"""Off, standby and long pauses; children; and the stretch between two snapshots."""
import re
import signal

import pytest

from harness.server import PROGRAMS, Server, attached
from harness.workspace import wait_until


def threads_and_descriptors(workspace, pid):
    return workspace.check(f"ls /proc/{pid}/task | wc -l; ls /proc/{pid}/fd").stdout.split()


@pytest.mark.parametrize("launcher", ["env TICKTREE_MODE=off", "env TICKTREE_MODE=Standby",
                                      "ticktree run --mode off", "ticktree run --mode standby"])
def test_nothing_is_written_and_hot_hooks_go_away(workspace, launcher):
    server = Server(workspace, launcher)
    assert server.do("batch") != server.first_code
    server.do("fork")
    assert threads_and_descriptors(workspace, server.pid) == ["1", "0", "1", "2", "3", "4"]
    server.quit()
    assert not list(workspace.folder.glob("*.ticks*"))


def test_standby_works_without_patches(workspace):
    server = Server(workspace, "env TICKTREE_MODE=standby TICKTREE_ADAPTIVE_EXACT=1")
    with attached(workspace, server.pid, "--adaptive"):
        assert server.do("batch", 100000) == server.first_code
    assert server.do("batch") == server.first_code
    assert workspace.report("attached.ticks").calls["handle"] == 100000


@pytest.mark.parametrize("flags", ["", "-static", "-flto -Wl,--gc-sections -fvisibility=hidden"])
def test_build_can_make_standby_the_default(workspace, flags):
    server = Server(workspace, "", f"ticktree cc --standby gcc {flags}")
    workspace.check("./server brief")
    assert not list(workspace.folder.glob("*.ticks*"))
    with attached(workspace, server.pid):
        server.do("batch")
    assert workspace.report("attached.ticks").calls["handle"] == 1000
    assert workspace.record("./server brief").calls["handle"] == 10
    workspace.check("./server brief", TICKTREE_MODE="trace", TICKTREE_OUTPUT="asked.ticks")
    assert workspace.report("asked.ticks").calls["handle"] == 10


def test_cmake_can_make_standby_the_default(workspace, installation):
    workspace.add(PROGRAMS / "server.c")
    (workspace / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.19)\nproject(p C)\nfind_package(ticktree REQUIRED)\n"
        "add_executable(server server.c)\nticktree_instrument(server STANDBY)\n")
    workspace.check(f"cmake -G Ninja -DCMAKE_PREFIX_PATH={installation.prefix} . && ninja")
    workspace.check("./server brief")
    assert not list(workspace.folder.glob("*.ticks*"))
    assert workspace.record("./server brief").calls["handle"] == 10


@pytest.mark.parametrize("compiler", ["ticktree cc gcc", "ticktree cc clang"])
@pytest.mark.parametrize("options", ["", "--adaptive", "--mode summary --sampler off"])
def test_long_pause_falls_silent_and_ends_with_exact_counts(workspace, compiler, options):
    server = Server(workspace, f"ticktree run -q --paused -o t.ticks {options}", compiler)
    assert server.do("batch", 100000) != server.first_code
    workspace.check(f"ticktree resume {server.pid}")
    assert server.do("batch", 1) == server.first_code
    server.do("batch", 100000)
    for switch in [server.do, lambda word: workspace.check(f"ticktree {word} {server.pid}")]:
        switch("pause")
        server.do("batch", 1000000)
        server.do("fork")
        switch("resume")
        server.do("batch", 7)
    server.quit()
    profile = workspace.report("t.ticks")
    assert profile.edges["batch", "handle"] == profile.calls["handle"] == 100015
    assert profile.edges["handle", "parse"] == profile.calls["parse"] == 200030
    assert profile.edges["obey", "batch"] == 4 and ("main", "serve") in profile.edges
    assert not [row for row in profile.diagnostics if row["severity"] == "warning"]


@pytest.mark.parametrize("compiler", ["ticktree cc gcc", "ticktree cc clang"])
def test_guarded_function_is_still_collected_where_rules_want_it(workspace, compiler):
    rules = "--default off --collect in_child"
    server = Server(workspace, f"ticktree run -q -o t.ticks {rules}", compiler)
    assert server.do("batch", 5000) != server.first_code
    server.do("fork", 700)
    server.do("batch")
    server.quit()
    profile = workspace.report("t.ticks")
    assert profile.edges["handle", "parse"] == profile.calls["parse"] == 1400
    assert profile.edges["batch", "handle"] == 700 and ("in_child", "batch") in profile.edges


@pytest.mark.parametrize("launcher, handles", [
    ("ticktree run -q -o t.ticks", 1510), ("ticktree run -q -o t.ticks --no-children", 1000)])
def test_no_children_records_the_first_process_alone(workspace, launcher, handles):
    server = Server(workspace, launcher)
    for command, number in [("fork", 500), ("exec", 0), ("batch", 1000)]:
        server.do(command, number)
    server.quit()
    assert workspace.report("t.ticks").calls["handle"] == handles


@pytest.mark.parametrize("launcher", ["ticktree run -q -o t.ticks", "env TICKTREE_OUTPUT=t.ticks"])
def test_ended_children_of_a_flight_stay_bounded_and_a_crash_is_kept(workspace, launcher):
    server = Server(workspace, f"env TICKTREE_MODE=flight TICKTREE_MAX_SIZE=2M {launcher}")
    server.do("crash", 3)
    for _ in range(30):
        server.do("fork", 200000)
    files = [path for path in workspace.folder.rglob("*.ticks") if path.is_file()]
    assert sum(path.stat().st_size for path in files) <= 7 << 20
    profiles = [workspace.report(str(path)) for path in files]
    assert 3 in [profile.calls["handle"] for profile in profiles]
    assert any(row["name"] == "dropped_children" for one in profiles for row in one.diagnostics)


@pytest.mark.parametrize("options", ["", "--mode summary", "--mode flight", "--adaptive",
                                     "--adaptive --keep-slowest batch:1"])
def test_two_snapshots_give_the_stretch_between_them(workspace, options):
    server = Server(workspace, f"ticktree run -q -o t.ticks {options}")
    server.do("cancel")
    for name, requests in [("early", 30000), ("late", 12345)]:
        server.do("batch", requests)
        workspace.check(f"ticktree snapshot -o {name}.ticks {server.pid}")
    profile = workspace.report("--since early.ticks late.ticks")
    assert (profile.calls["batch"], profile.calls["parse"]) == (1, 24690)
    assert profile.edges["batch", "handle"] == 12345
    batch = profile.function("batch")
    assert 0.9 * batch["max_ns"] <= batch["min_ns"] <= batch["max_ns"]
    said = workspace.check("ticktree diff early.ticks late.ticks").stdout
    assert "stretch between them" in said and "12,345" in said and "slower" not in said
    assert "not an earlier snapshot" in workspace.run(
        "ticktree top --since late.ticks early.ticks").stderr


@pytest.mark.parametrize("mode", ["trace", "summary", "flight"])
def test_live_top_forgets_what_is_past(workspace, mode):
    server = Server(workspace, f"ticktree run -q -o t.ticks --mode {mode}")
    server.do("batch")
    top = workspace.start(f"exec ticktree top --live {server.pid} > screens")

    def last_screen():
        path = workspace / "screens"
        return re.split(r"server, the last", path.read_text())[-1] if path.exists() else ""

    wait_until(lambda: server.do("batch") and "parse" in last_screen())
    wait_until(lambda: "serve" in last_screen() and "parse" not in last_screen())
    top.signal_group(signal.SIGINT)
    assert top.wait().status == 0
    server.quit()
    assert "is not being recorded" in workspace.run("ticktree top --live").stderr
