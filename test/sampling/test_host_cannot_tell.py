"""Sampling changes nothing that the program can see, or else steps aside and says so."""
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
SAMPLERS = ["perf", "timer"]


def notes(profile):
    return {row["name"]: row["message"] for row in profile.diagnostics}


def samples(profile):
    return sum(row.get("samples", 0) for row in profile.json["functions"])


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("trap", [
    "waits_for_signals", "resets_handlers", "sleeps", "has_tiny_fiber", "has_signal_stack", "execs",
    "profiles_itself", "cancels", "counts_descriptors"])
def test_program_is_sampled_and_sees_nothing(workspace, trap, sampler):
    program = workspace.build(PROGRAMS / "host.c")
    profile = workspace.record(f"{program} {trap}", f"--sampler {sampler}")
    assert samples(profile) >= 3 and "unsampled_threads" not in notes(profile)


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("trap", ["has_tiny_signal_stack", "forbids_timers"])
def test_sampler_steps_aside_and_says_so(workspace, trap, sampler):
    program = workspace.build(PROGRAMS / "host.c")
    profile = workspace.record(f"{program} {trap}", f"--sampler {sampler}")
    assert "unsampled_threads" in notes(profile)
    assert profile.function("burn")["total_ns"] >= 100e6


@pytest.mark.parametrize("flags", ["-static", "-static-pie"])
def test_static_program_is_sampled_and_the_runtime_is_not(workspace, flags):
    program = workspace.build(PROGRAMS / "work.c", flags)
    workspace.check(f"{program} misses_cache", TICKTREE_OUTPUT="t.ticks")
    profile = workspace.report("t.ticks")
    assert profile.function("walk")["samples"] > 3
    assert not [name for name in profile.calls if "ticktree" in name or "__fentry__" in name]


def test_sanitizer_is_left_alone(workspace):
    program = workspace.build(PROGRAMS / "host.c", "-fsanitize=address")
    profile = workspace.record(f"{program} sleeps")
    assert "sanitizer" in notes(profile)["not_sampled"] and not samples(profile)


def test_debugger_is_never_stopped(workspace):
    program = workspace.build(PROGRAMS / "host.c")
    said = workspace.check(f"gdb -q -batch -ex run --args {program} resets_handlers",
                           TICKTREE_OUTPUT="t.ticks").stdout
    assert "exited normally" in said
    assert "debugger" in notes(workspace.report("t.ticks"))["not_sampled"]


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_go_program_runs_and_is_sampled(workspace, build_dir, sampler):
    workspace.add(PROGRAMS / "busy.go")
    workspace.check("go build -o busy busy.go", GOCACHE=str(build_dir / "go-cache"))
    assert workspace.check(f"ticktree run --sampler {sampler} ./busy").stdout == "7999992\n"
    assert samples(workspace.report()) >= 3


def test_off_records_no_sample_and_says_nothing_of_them(workspace, work):
    profile = workspace.record(f"{work} faults", "--sampler off")
    assert "samples" not in profile.function("compute") and "not_sampled" not in notes(profile)
    refused = workspace.run("ticktree top --cpu")
    assert refused.status and "--waits" in refused.stderr
