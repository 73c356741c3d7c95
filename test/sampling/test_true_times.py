"""Time goes to the function that took it. Shares are of running time, which load does not move."""
import csv
import gzip
import json
import re
from pathlib import Path

import pytest

WORK = Path(__file__).parent / "programs/work.c"
HOT_LINE = 1 + next(number for number, line in enumerate(WORK.read_text().splitlines())
                    if "The hot line" in line)


def folded(workspace, options="--cpu"):
    report = json.loads(workspace.check(f"ticktree report --format json {options}").stdout)
    return report, {row["name"]: row for row in report["functions"]}


def share(workspace, name):
    report, rows = folded(workspace)
    return rows[name]["self_ns"] / report["total_ns"]


@pytest.mark.parametrize("options", ["", "--adaptive", "--sampler timer --mode summary"])
def test_a_callers_cache_miss_is_not_its_callees(workspace, work, options):
    profile = workspace.record(f"{work} misses_cache", options)
    assert share(workspace, "is_low") < 0.15 and share(workspace, "walk") > 0.5
    # Whether its stamps absorb the miss depends on the processor. If they do, they are marked.
    is_low, walk = profile.function("is_low"), profile.function("walk")
    assert (is_low.get("durations_are_rough")
            or is_low["mean_ns"] * is_low["calls"] < walk["total_ns"] / 3)


def test_a_function_that_turns_slow_is_timed_again(workspace, work):
    profile = workspace.record(f"{work} grows_slow", "--adaptive")
    lookup = profile.function("lookup")
    assert (lookup["calls"], profile.calls["scale"]) == (160000, 600000)
    assert lookup["muted"] and lookup["timed_calls"] > 20000
    assert share(workspace, "lookup") > 0.85


@pytest.mark.parametrize("command", ["why handle", "calls --slowest handle"])
def test_slowest_calls_of_a_muted_function_come_with_the_way_to_see_them(workspace, work, command):
    profile = workspace.record(f"{work} has_one_slow_call", "--adaptive")
    assert profile.edges["handle", "list_keys"] == 1
    assert profile.function("handle")["total_ns"] >= 80e6
    said = workspace.check(f"ticktree {command}").stdout
    assert "--keep-slowest handle:5" in " ".join(said.split())


def test_what_waits_cost_is_no_functions_time(workspace, work):
    workspace.record(f"{work} writes", "--waits")
    assert share(workspace, "flush") < 0.1


@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_the_kernels_time_counts_for_the_caller(workspace, work, sampler):
    workspace.record(f"{work} uses_kernel", f"--sampler {sampler}")
    assert 0.5 < share(workspace, "read_zeros") < 0.8


def test_idle_threads_neither_lead_nor_hold_running_time(workspace, work):
    said = workspace.check(f"ticktree run {work} computes_among_idlers").stderr
    assert "running%" in said and said.index("compute ") < said.find("idle ") % len(said)
    report, rows = folded(workspace)
    assert 350e6 < report["total_ns"] < 480e6 and rows["idle"]["self_ns"] < 10e6
    report, rows = folded(workspace, "")
    assert rows["idle"]["self_ns"] > 1e9
    assert sum(thread["total_ns"] for thread in report["threads"]) == report["total_ns"]
    assert all(row["self_low_ns"] <= row["self_ns"] <= row["self_high_ns"] for row in rows.values())


def test_a_library_folds_into_its_caller_unless_asked_for(workspace, work):
    profile = workspace.record(f"{work} computes_among_idlers")
    inside = [row for row in profile.json["functions"] if row.get("module") == "libc.so.6"]
    assert inside and not any("calls" in row for row in inside)
    assert profile.function("copy")["self_ns"] < profile.function("copy")["total_ns"] / 2
    rows = folded(workspace, "")[1]
    assert rows["copy"]["self_ns"] == rows["copy"]["total_ns"]


def test_hot_lines_instructions_and_inlined_bodies_need_no_special_build(workspace, work):
    workspace.record(f"{work} faults")
    report, rows = folded(workspace, "")
    assert "churn" not in rows and report["hot_lines"][0]["line"] == HOT_LINE
    assert f"{HOT_LINE}    for (int i" in workspace.check("ticktree lines -n 1").stdout
    assert f"{HOT_LINE}    for (int i" in workspace.check("ticktree lines compute -n 1").stdout
    assert f"{HOT_LINE}    for (int i" not in workspace.run("ticktree lines main -n 0").stdout
    assert "compute" in workspace.run("ticktree lines comptue").stderr
    address = report["hot_instructions"][0]["address"]
    assert address in workspace.check("ticktree lines --instructions -n 1").stdout
    named = workspace.check(f"addr2line -fie work {address}").stdout
    assert report["functions"][report["hot_instructions"][0]["function"]]["name"] in named.split()
    rows = folded(workspace, "--inlined")[1]
    assert rows["churn"]["inlined"] and rows["churn"]["self_ns"] > rows["compute"]["self_ns"]


def test_exports_carry_the_intervals_and_the_hot_line(workspace, work):
    workspace.record(f"{work} faults")
    compute = folded(workspace, "")[1]["compute"]
    table = csv.DictReader(workspace.check("ticktree report --format csv").stdout.splitlines())
    row = next(row for row in table if row["name"] == "compute")
    for field in ("self_low_ns", "self_ns", "self_high_ns"):
        assert int(row[field]) == compute[field]
    assert compute["self_low_ns"] < compute["self_ns"] < compute["self_high_ns"]
    callgrind = workspace.check("ticktree report --format callgrind").stdout
    cost = sum(map(int, re.findall(rf"^{HOT_LINE} (\d+)", callgrind, re.M)))
    assert compute["self_ns"] / 5 < cost <= compute["self_ns"]
    workspace.check("ticktree report --format pprof -o profile.gz")
    (workspace / "profile").write_bytes(gzip.decompress((workspace / "profile.gz").read_bytes()))
    assert f"    2: {HOT_LINE}\n" in workspace.check("protoc --decode_raw < profile").stdout


@pytest.mark.parametrize("mode", ["trace", "summary", "flight"])
def test_samples_and_counters_outlive_sigkill(workspace, work, mode):
    assert workspace.run(f"ticktree run --adaptive --mode {mode} {work} is_killed").status == 137
    profile = workspace.report()
    assert profile.calls["scale"] == 3000000 and profile.function("scale")["muted"]
    assert folded(workspace)[1]["compute"]["samples"] >= 10


def test_a_program_without_hooks_gets_a_profile_and_the_advice_to_rebuild(workspace):
    program = workspace.build(WORK, compiler="gcc")
    said = workspace.check(f"ticktree run {program} computes_among_idlers").stderr
    assert "ticktree cc" in said and "compute" in said
    report, rows = folded(workspace, "")
    assert rows["compute"]["self_ns"] > 100e6 and "calls" not in rows["compute"]
    assert "only_samples" in [row["name"] for row in report["diagnostics"]]


def test_helpers_without_hooks_stay_out_of_a_run_that_has_them(workspace, work):
    workspace.check("gcc -O2 -pthread work.c -o helper")
    profile = workspace.record(f"sh -c './helper faults; {work} faults; ./helper faults'")
    assert [process["program"] for process in profile.json["processes"]] == ["work"]


def test_an_event_becomes_a_weight(workspace, work):
    profile = workspace.record(f"{work} faults", "--sample-event page-faults")
    if "event_refused" in [row["name"] for row in profile.diagnostics]:
        pytest.skip("perf_event_open is refused here")
    assert 19000 < profile.function("touch_pages")["total_page_faults"] < 21000
    assert profile.function("compute")["total_page_faults"] < 200
    lines = workspace.check("ticktree top --sort page-faults -n 1").stdout.splitlines()
    assert "page-faults" in lines[2] and "touch_pages" in lines[3]
    stacks = workspace.check("ticktree report --format folded --weight page-faults").stdout
    assert max(stacks.splitlines(), key=lambda line: int(line.split()[-1])).count("touch_pages")


def test_an_unknown_event_is_refused_with_the_choices(workspace):
    refused = workspace.run("ticktree run --sample-event faults true")
    assert refused.status == 2 and "page-faults" in refused.stderr
