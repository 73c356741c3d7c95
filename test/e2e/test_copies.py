"""Snapshots and forked children, which both start as a copy of a running process."""
import pytest

from harness.workspace import wait_until


def warnings(profile):
    return [row["name"] for row in profile.diagnostics
            if row["severity"] == "warning" or row["name"] == "unseen_frees"]


@pytest.mark.parametrize("options", ["", "--max-size 2M", "--mode summary"])
def test_snapshots_that_threads_take_at_once_are_whole_and_accuse_nobody(workspace, options):
    workspace.record(f"{workspace.build('traders.c')} 4", f"--memory {options}")
    snapshots = list(workspace.folder.glob("snapshot.*"))
    assert len(snapshots) == 16
    assert [name for path in snapshots for name in warnings(workspace.report(path.name))] == []


def test_snapshots_from_outside_accuse_nobody(workspace):
    job = workspace.start(f"exec ticktree run --memory {workspace.build('traders.c')}")
    wait_until((workspace / "started").exists)
    try:
        for number in range(8):
            workspace.check(f"ticktree snapshot -o {number}.ticks {job.pid}")
    finally:
        (workspace / "stop").touch()
    assert job.wait().status == 0
    assert [warnings(workspace.report(f"{number}.ticks")) for number in range(8)] == [[]] * 8


def test_children_with_one_pid_count_apart_and_each_once(workspace):
    if workspace.run(workspace.build("namespaces.c")).status != 0:
        pytest.skip("this user may not make a PID namespace")
    workspace.check("ticktree merge -o all namespaces.*.ticks")
    assert workspace.report("namespaces.*.ticks").calls["job"] == 3
    assert workspace.report("all namespaces.*.ticks").calls["job"] == 3


@pytest.mark.parametrize("options", ["--memory", "--mode summary", "--hide main"])
def test_a_sealed_child_takes_as_much_room_whatever_its_parent_has_called(workspace, options):
    program = workspace.build("prefork.c")

    def size(regions, children):
        profile = workspace.record(f"{program} {regions} {children}", options)
        assert profile.edges["tiny", "site 7"] == 1 + children and not profile.calls["(unknown)"]
        assert profile.rows("region", "values")[0]["count"] == regions + children
        if options == "--memory":
            assert profile.rows("Outer:Inner", "memory_tags")[0]["allocations"] == 10 + children
        return (workspace / "recorded.ticks").stat().st_size

    assert size(5000, 20) - size(5000, 0) < 2 * (size(50, 20) - size(50, 0))
