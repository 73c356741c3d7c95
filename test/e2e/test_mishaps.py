"""Traces that are partial, mixed or odd get a right answer or none, and never a wrong one."""
import json
import re
import shutil
import time

import pytest

from harness.workspace import Workspace, wait_until


@pytest.fixture(scope="module")
def built(installation, tmp_path_factory):
    scratch = Workspace(tmp_path_factory.mktemp("mishaps"), installation.environment)
    return scratch / scratch.build("mishaps.cpp", "-O0")


@pytest.fixture
def run(workspace, built):
    shutil.copy(built, workspace.folder)
    return lambda way, options="": workspace.run(f"ticktree run -q {options} ./mishaps {way}")


def verdict(workspace, budget, rest=""):
    text = workspace.run(f"ticktree check --budget '{budget}' {rest}")
    found = re.search(r"^ (pass|FAIL|inconclusive) ", text.stdout, re.M)
    return found[1] if found else text.stderr


def notes(profile):
    return {entry["name"]: entry for entry in profile.diagnostics}


def test_a_snapshot_of_a_stuck_program_has_the_time_that_it_is_stuck(workspace, run):
    job = workspace.start("exec ticktree run -q ./mishaps hang")
    wait_until((workspace / "hanging").exists)
    time.sleep(0.3)
    workspace.check(f"ticktree snapshot -o s.ticks {job.pid}")
    for trace in ("s.ticks", "mishaps.ticks.raw"):
        assert workspace.report(trace).function("hang")["total_ns"] > 250e6
    assert verdict(workspace, "self hang <= 1h", "s.ticks") == "inconclusive"
    both = workspace.report("s.ticks mishaps.ticks.raw")
    assert both.calls["hang"] == 1 and "repeated_processes" in notes(both)


def test_a_process_that_is_in_two_traces_counts_once(workspace, run):
    for name in "ab":
        run("overloads 10", f"-o {name}.ticks")
    workspace.check("for i in 1 2; do ticktree merge -o job.ticks *.ticks; done")
    assert workspace.report("job.ticks").calls["main"] == 2


def test_runs_that_scatter_still_decide_when_all_are_on_one_side(workspace, run):
    for name, milliseconds in zip("abc", (20, 20, 400)):
        run(f"load {milliseconds}", f"-o {name}.ticks")
    assert verdict(workspace, "total load <= 1ms", "?.ticks") == "FAIL"
    assert verdict(workspace, "total load <= 1h", "?.ticks") == "pass"


def test_an_overload_that_calls_another_counts_once(workspace, run):
    run("load 1", "--memory")
    assert verdict(workspace, "allocations load == 1") == "pass"
    assert verdict(workspace, "calls load == 2") == "pass"


def test_a_count_may_reach_its_percentage_exactly(workspace, run):
    for count in (100, 115, 116):
        run(f"overloads {count}", f"-o {count}.ticks")
    budget = "calls get(int) <= baseline + 15%"
    assert verdict(workspace, budget, "--baseline 100.ticks 115.ticks") == "pass"
    assert verdict(workspace, budget, "--baseline 100.ticks 116.ticks") == "FAIL"


def test_a_child_that_exits_gives_no_verdict_on_a_parent_that_crashed(workspace, run):
    run("parent-dies", "--leaks")
    result = workspace.run("ticktree leaks --fail")
    assert result.status == 1 and result.stdout.startswith("No verdict")
    assert "no verdict" in verdict(workspace, "leaks <= 0")
    run("child-quits", "--leaks")
    assert workspace.check("ticktree leaks --fail").stdout.startswith("No leaks")
    assert verdict(workspace, "leaks <= 0 B") == "pass"


def test_a_pool_counts_once_in_each_thread_and_both_gates_see_its_leak(workspace, run):
    run("pool", "--leaks")
    for options in ("", "--by-thread"):
        assert re.search(r"5\.86 KiB +grab", workspace.check(f"ticktree top {options}").stdout)
    assert workspace.run("ticktree leaks --fail").status == 1
    assert verdict(workspace, "leaks <= 0") == "FAIL"


def test_a_merge_says_what_some_processes_did_not_measure(workspace, run):
    run("load 0", "--memory -o a.ticks")
    run("load 0", "-o b.ticks")
    assert notes(workspace.report("a.ticks b.ticks"))["partly_measured"]["count"] == 1
    assert "partly_measured" not in notes(workspace.report("a.ticks"))


def test_without_samples_diff_compares_a_muted_function_within_its_caller(workspace, run):
    run("frames 400", "-o plain.ticks")
    profile = workspace.record("./mishaps frames 400", "--adaptive --sampler off")
    assert profile.function("get")["muted"]
    report = json.loads(workspace.check("ticktree diff --format json *.ticks").stdout)
    changes = {change["name"]: change for change in report["changes"]}
    assert changes["get"]["muted"] and not changes["get"]["confident"]
    assert changes["frame"]["with_muted_callees"]
    assert "get (muted)" in workspace.check("ticktree diff -n 0 *.ticks").stdout


def test_diff_gives_no_verdict_on_a_flight_recording_that_has_wrapped(workspace, run):
    run("frames 400", "-o plain.ticks")
    run("frames 400", "--mode flight --max-size 1M -o flight.ticks")
    result = workspace.check("ticktree diff *.ticks")
    assert result.stdout.startswith("No verdict") and "flight recording" in result.stderr


def test_what_fell_in_a_gap_is_not_mistaken_for_what_was_kept(workspace, run):
    run("frames 1000", "--max-size 2M")
    why = " ".join(workspace.check("ticktree why frame").stdout.split())
    assert "of the calls that were kept in full" in why and "The timeline stops at" in why
    assert "not kept" in workspace.check("ticktree calls --slowest frame").stdout
    workspace.check("ticktree top --from frame#2")
    for moment in ("frame#200", "frame#1000", "boss"):
        assert "that was kept whole" in workspace.run(f"ticktree top --from {moment}").stderr


def test_markers_and_windows_mean_what_they_say(workspace, run):
    run("frames 5")
    assert workspace.report("--from frame#2 --to frame").calls["get"] == 2000
    assert workspace.report("--to bug#2 --thread main").calls["get"] == 10000
    assert "only 5 times" in workspace.run("ticktree top --from frame#6").stderr
    late = workspace.run("ticktree check --from 1h --budget 'calls <= 5'")
    assert late.status == 2 and "after the end of the trace" in late.stderr


def test_advice_hides_no_namesake_that_matters(workspace, run):
    run("overloads 300000")
    workspace.check("ticktree advise --rules-file > quiet.rules")
    calls = workspace.report("--rules quiet.rules").calls
    assert (calls["get"], calls["Vector::operator+"], calls["Vector::operator*"]) == (1, 1, 0)
    assert verdict(workspace, "calls Vector::operator* == 300000") == "pass"


def test_the_process_that_died_comes_first(workspace, run):
    run("child-dies")
    text = workspace.check("ticktree calls --last 2").stdout
    assert "ended the process" in text.splitlines()[0]


def test_all_slow_calls_can_be_listed(workspace, run):
    run("frames 25")
    text = workspace.check("ticktree calls --slowest frame -n 0").stdout
    assert len(re.findall(r"\(thread \d+\)", text)) == 25


def test_a_run_that_records_nothing_leaves_no_stale_trace(workspace, run):
    run("load 0")
    assert "mishaps.ticks.old" in workspace.run("ticktree run -qo mishaps.ticks true").stderr
    assert not (workspace / "mishaps.ticks").exists()
    assert workspace.report("mishaps.ticks.old").calls["main"] == 1


def test_no_chance_sample_makes_a_trace_of_a_brief_program_without_hooks(workspace):
    (workspace / "brief.c").write_text("#include <time.h>\nint main() { while (clock() < 6000); }")
    workspace.check("gcc brief.c && for i in $(seq 10); do ticktree run -qo $i.ticks ./a.out; done")
    assert len(list(workspace.folder.glob("*.ticks"))) < 5  # A stalled machine may lengthen some.


@pytest.mark.parametrize("command, advice", [
    ("ticktree run -o mishaps ./mishaps load 0", "is not a trace"),
    ("ticktree merge -o mishaps mishaps.ticks", "is not a trace"),
    ("TICKTREE_MODE=bad ticktree run ./mishaps load 0", "TICKTREE_MODE"),
    ("ticktree why load --call 0", "from 1"),
    ("ticktree snapshot 0", "from 1"),
    ("ticktree report -o x.csv --weight nosuch", "allocated")])
def test_a_mistake_is_refused_with_its_cause(workspace, run, command, advice):
    run("load 0")
    result = workspace.run(command)
    assert result.status == 2 and advice in result.stderr
    workspace.check("./mishaps load 0")


def test_rules_in_the_environment_are_not_dropped_silently(workspace, run):
    result = workspace.check("ticktree run --hide get ./mishaps frames 1", TICKTREE_SKIP="frame")
    assert "TICKTREE_SKIP is ignored" in result.stderr
