"""calls --slowest, why, diff and check. What depends on how quick the machine is, is in bench/."""
import json
import re

import pytest

from harness.installation import REPOSITORY

SERVER = REPOSITORY / "bench/workloads/server.cpp"


@pytest.fixture
def planted(workspace):
    """Request 700 sleeps for 400 ms, and request 900 makes a million calls."""
    workspace.check(f"ticktree run {workspace.build('service.c')} 2000", planted="1", long="1")


def rank_of(workspace, value):
    rows = workspace.check("ticktree calls --slowest handle --raw -n 2000").stdout.splitlines()
    return next(row.split()[0] for row in rows if row.endswith(value))


def test_slowest_calls_come_with_their_values_and_a_histogram(workspace, planted):
    text = workspace.check("ticktree calls --slowest handle").stdout
    assert "id = 700" in text and "p99" in text and "█" in text


def calls_shown(text, function):
    """A line with no count of its own came once in each round of the `N x {` around it."""
    rounds, total = [1], 0
    for line in text.splitlines():
        stated = re.search(r"([\d,]+) x ", line)
        count = int(stated[1].replace(",", "")) if stated else rounds[-1]
        total += count * (f"{function}()" in line)
        if line.endswith("{"):
            rounds.append(count)
        elif line.endswith("}"):
            rounds.pop()
    return total


def test_one_call_is_shown_with_its_repeats_collapsed(workspace, planted):
    rank = rank_of(workspace, "id = 900")
    text = workspace.check(f"ticktree calls --slowest handle --raw --call {rank}").stdout
    assert calls_shown(text, "leaf") == 1000000 and text.count("leaf()") < 50


def test_stalls_that_recur_are_a_repeat_of_their_own_and_lose_no_call(workspace):
    """As on a busy machine, where a few of a loop's calls are preempted for about as long."""
    workspace.record(workspace.build("stalls.c"))
    text = workspace.check("ticktree calls --slowest handle --raw --call 1").stdout
    assert calls_shown(text, "leaf") == 4000 and 1 < text.count("leaf()") < 50


def test_why_tells_a_new_callee_from_more_calls(workspace, planted):
    stalled = workspace.check(f"ticktree why handle --raw --call {rank_of(workspace, 'id = 700')}")
    assert "handle > stall" in stalled.stdout and "typically none" in stalled.stdout
    busy = workspace.check(f"ticktree why handle --raw --call {rank_of(workspace, 'id = 900')}")
    assert "1,000,000 against 100" in busy.stdout


def test_why_names_the_lock_holder_for_the_request_that_waited(workspace):
    workspace.record(workspace.build("lock_holder.c"))
    for rank in (1, 2):
        assert "lookup > rebuild" in workspace.check(f"ticktree why handle --call {rank}").stdout


def test_why_with_waits_says_who_held_the_mutex(workspace):
    workspace.record(workspace.build("lock_holder.c"), "--waits")
    texts = [workspace.check(f"ticktree why handle --call {rank}").stdout for rank in (1, 2)]
    assert all("rebuild" in text for text in texts)
    assert any("blocked on a mutex" in text for text in texts)


def test_slow_call_longer_than_the_ring_says_so(workspace):
    command = f"--keep-slowest handle:3 --max-size 3M {workspace.build('service.c')} 20000"
    workspace.check(f"ticktree run {command}", planted="1", long="1")
    text = workspace.check("ticktree calls --slowest handle --raw").stdout
    assert "id = 700" in text and "longer than the ring" in text


def test_diff_shows_what_is_new_in_every_format(workspace):
    program = workspace.build("service.c")
    workspace.check(f"ticktree run -o a.ticks {program} 1000")
    workspace.check(f"ticktree run -o b.ticks {program} 1000", planted="1")
    report = json.loads(workspace.check("ticktree diff --format json a.ticks b.ticks").stdout)
    first = report["changes"][0]
    assert (first["name"], first["verdict"], first["confident"]) == ("stall", "new", True)
    assert "stall is gone" in workspace.check("ticktree diff b.ticks b.ticks vs a.ticks").stdout
    assert workspace.check("ticktree diff a.ticks a.ticks").stdout.startswith("No confident change")
    workspace.check("for out in d.md d.html; do ticktree diff -o $out a.ticks b.ticks; done")
    assert "| new |" in (workspace / "d.md").read_text()
    assert (workspace / "d.html").read_text().lower().startswith("<!doctype html")
    assert workspace.run("ticktree diff a.ticks b.ticks a.ticks").status == 2


def test_check_compares_counts_exactly_and_gates_on_the_heap(workspace):
    workspace.record(workspace.build(SERVER), "--leaks")
    for budget, status in [("calls checksum <= 35,628", 0), ("calls checksum <= 35627", 1),
                           ("calls checksum == 35629", 1), ("leaks <= 22784", 0), ("leaks <= 0", 1),
                           ("allocations-per-call open_session <= 1", 0), ("peak-heap <= 1K", 1),
                           ("self rebuild_index <= 1us", 1), ("p99 handle <= 1h", 0),
                           ("calls <= baseline", 0), ("calls encode <= baseline - 1", 1)]:
        result = workspace.run(f"ticktree check --baseline recorded.ticks --budget '{budget}'")
        assert (result.status, "FAIL" in result.stdout) == (status, bool(status)), budget


def test_time_at_its_limit_is_inconclusive(workspace):
    workspace.record(workspace.build("calls.c"))
    command = "ticktree check --raw --baseline recorded.ticks --budget 'total work <= baseline+1%'"
    assert "1 inconclusive" in workspace.check(command).stdout
    assert workspace.run(command + " --strict").status == 1


def test_time_that_fails_on_one_run_says_so(workspace):
    workspace.record(workspace.build("calls.c"))
    workspace.check("cp recorded.ticks again.ticks")
    for budget, traces, is_said in [("total work <= 1ns", "recorded.ticks", True),
                                    ("total work <= 1ns", "recorded.ticks again.ticks", False),
                                    ("calls leaf <= 1", "recorded.ticks", False)]:
        result = workspace.run(f"ticktree check --raw --budget '{budget}' {traces}")
        assert (result.status, "one run" in result.stdout) == (1, is_said), budget


def test_budget_that_names_nothing_or_was_not_measured_is_an_error(workspace):
    workspace.record(workspace.build("calls.c"))
    for budget, advice in [("calls leef <= 5", "leaf"), ("leaks <= 0", "--leaks"),
                           ("self leaf <= 5", "1.5ms"), ("calls leaf <= 1,5", "count"),
                           ("calls leaf <= baseline", "--baseline"), ("speed <= 1", "p99")]:
        result = workspace.run(f"ticktree check --budget '{budget}'")
        assert result.status and not result.stdout and advice in result.stderr, budget


def test_budgets_file_is_read_as_people_save_it(workspace):
    workspace.record(workspace.build("calls.c"))
    (workspace / "b.txt").write_bytes(
        b"\xef\xbb\xbf# gate\r\n\r\n  Calls\tleaf<=1,000 # all\r\nP99 leaf <= 1 S")
    assert "2 kept" in workspace.check("ticktree check --budgets b.txt").stdout
