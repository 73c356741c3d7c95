"""Muting and patching change what a run costs, and never what the program does."""
import pytest

from harness.installation import REPOSITORY

PLUGINS = REPOSITORY / "test/scenarios/programs/dlopen-address-reuse"
BUILDS = [("gcc", ""), ("clang", ""), ("--every-function gcc", ""),
          ("--every-function gcc", "-fno-plt"), ("--every-function clang", "-Wl,-z,ibtplt")]


def notes(profile):
    return {row["name"] for row in profile.diagnostics}


def build_hot_threads(workspace, compiler, flags=""):
    workspace.add(PLUGINS / "alpha.c", PLUGINS / "omega.c")
    for name in ("alpha", "omega"):
        workspace.check(
            f"ticktree cc {compiler} -O2 -g {flags} -fPIC -shared {name}.c -o lib{name}.so")
    return workspace.build("hot_threads.c", flags, f"ticktree cc {compiler}")


@pytest.mark.parametrize("compiler, flags", BUILDS)
def test_patching_under_threads_changes_no_result_and_no_count(workspace, compiler, flags):
    program = build_hot_threads(workspace, compiler, flags)
    expected = workspace.check(f"ticktree run --mode summary {program}").stdout
    whole = workspace.report()
    for _ in range(5):
        assert workspace.check(f"ticktree run --adaptive {program}").stdout == expected
        profile = workspace.report()
        assert +profile.calls == +whole.calls and +profile.edges == +whole.edges
        repairs = [row["count"] for row in profile.diagnostics if row["name"] == "repaired_frames"]
        assert sum(repairs) < 50, "of 495 calls of seldom, only those in a stall may miss an exit"
        assert profile.function("tiny")["muted"] and "unpatched_hooks" not in notes(profile)


@pytest.mark.parametrize("compiler", ["gcc", "--every-function clang"])
def test_muting_without_patching_keeps_counts_exact(workspace, compiler):
    program = build_hot_threads(workspace, compiler)
    whole = workspace.record(program, "--mode summary")
    sealed_code = workspace.build("forbid.c", compiler="gcc") + " patching "
    for prefix, option in (("", "--adaptive-exact"), (sealed_code, "--adaptive")):
        profile = workspace.record(prefix + program, option)
        assert +profile.calls == +whole.calls
        muted = [row for row in profile.json["functions"] if row.get("muted")]
        assert muted and not any(row["calls_are_lower_bound"] for row in muted)
        assert ("code_not_writable" in notes(profile)) == bool(prefix)


def test_an_interpreters_loop_is_muted_and_its_open_call_still_ends(workspace):
    profile = workspace.record(workspace.build("main_loop.c"), "--adaptive")
    loop = profile.function("eval")
    assert loop["calls"] == 300001 and loop["muted"] and loop["timed_calls"] < 30000
    assert loop["max_ns"] > 100 * loop["p50_ns"]
    assert not notes(profile) & {"repaired_frames", "open_frames"}


def test_a_stall_does_not_keep_a_function_from_being_muted(workspace):
    profile = workspace.record(workspace.build("preempted.c"), "--adaptive")
    assert profile.function("is_preempted")["muted"]


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
def test_hooks_are_patched_whichever_linker_wrote_the_plt(workspace, linker):
    flags = f"-pg -mfentry -minstrument-return=call -fno-pie -no-pie -fuse-ld={linker} $LIBS"
    profile = workspace.record(workspace.build("calls.c", flags, "gcc") + " 300000", "--adaptive")
    assert profile.calls["leaf"] == 300000 and profile.function("leaf")["muted"]
    assert "unpatched_hooks" not in notes(profile)


def test_a_burst_of_calls_is_muted_long_before_the_ring_is_full(workspace):
    (workspace / "burst.c").write_text(
        "__attribute__((noinline)) void tiny(void) { __asm__ volatile(\"\"); }\n"
        "int main(void) { for (int i = 0; i < 100000; ++i) tiny(); }\n")
    workspace.check("ticktree cc gcc -O2 burst.c -o burst")
    tiny = workspace.record("./burst", "--adaptive").function("tiny")
    assert tiny["calls"] == 100000 and tiny["timed_calls"] < 10000  # A ring holds 10,000.


def test_debug_log_tells_what_the_runtime_decided(workspace):
    workspace.check(f"ticktree run --adaptive {workspace.build('calls.c')} 300000",
                    TICKTREE_DEBUG_LOG="debug.log")
    log = (workspace / "debug.log").read_text()
    assert "loaded into calls" in log and "muted function" in log and "ending with" in log


def test_what_a_rule_names_is_never_muted(workspace):
    profile = workspace.record(f"{workspace.build('calls.c')} 200000", "--adaptive --collect leaf")
    assert profile.calls["leaf"] == 200000 and "muted_functions" not in notes(profile)


def test_summary_names_the_cure_and_the_advised_rules_remove_the_calls(workspace):
    command = f"{workspace.build('calls.c')} 3000000"
    assert "--adaptive" in workspace.check(f"ticktree run {command}").stderr
    assert "leaf" in workspace.check("ticktree advise").stdout
    assert "function-list=leaf" in workspace.check("ticktree advise --gcc-flags").stdout
    workspace.check("ticktree advise --rules-file > quiet.rules")
    assert +workspace.record(command, "--rules quiet.rules").calls == {"main": 1, "work": 1}
    assert (workspace / "recorded.ticks").stat().st_size < 5000


def test_raw_times_are_the_corrected_ones_plus_what_was_subtracted(workspace):
    corrected = workspace.record(f"{workspace.build('calls.c')} 100000").json
    assert corrected["subtracted_ns"] > 0
    raw = workspace.report("--raw").json
    assert raw["total_ns"] == corrected["total_ns"] + corrected["subtracted_ns"]
