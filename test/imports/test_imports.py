"""`--imports` and `--exports`, mostly on programs with no instrumentation at all."""
import platform
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs Linux on x86-64")
PROGRAMS = Path(__file__).parent / "programs"
LINK = "-L. -lvendor -Wl,-rpath,'$ORIGIN'"
CALLS = {"many": 1, "sum": 1, "ends": 1, "half": 1, "swap": 1, "trade_errno": 1, "jump": 1,
         "tick": 1000}


def build(workspace, source, compiler="gcc", flags="", vendor="gcc"):
    workspace.add(PROGRAMS / "vendor.c", PROGRAMS / "vendor.h")
    workspace.check(f"{vendor} -O2 -g -fPIC -shared vendor.c -o libvendor.so")
    return workspace.build(PROGRAMS / source, f"{flags} {LINK}", compiler)


def record(workspace, program, options):
    result = workspace.check(f"ticktree run -o i.ticks {options} {program}")
    assert result.stdout == "204 55.0 42 2.5 2 1 7 9 1000\n"
    return workspace.report("i.ticks")


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-Wl,-z,lazy"), ("gcc", "-Wl,-z,now,-z,relro"), ("gcc", "-fno-plt"),
    ("clang", "-fno-plt"), ("gcc", "-fno-pie -no-pie"), ("ticktree cc gcc", "")])
def test_calls_are_counted_and_untouched_however_they_are_bound(workspace, compiler, flags):
    profile = record(workspace, build(workspace, "client.c", compiler, flags), "--imports '*'")
    assert {name: profile.calls[name] for name in CALLS} == CALLS
    assert profile.function("tick")["module"] == "libvendor.so"
    assert profile.edges["jump", "tick"] == profile.calls["_setjmp"] == 0
    assert "_setjmp" in profile.rows("left_alone", "diagnostics")[0]["message"]


@pytest.mark.parametrize("options", ["", "--memory --waits", "--mode summary --adaptive-exact"])
def test_exports_are_the_calls_into_one_library(workspace, options):
    profile = record(workspace, build(workspace, "client.c"), f"--exports vendor {options}")
    assert {name: profile.calls[name] for name in CALLS} == CALLS
    assert profile.calls["printf"] == 0


@pytest.mark.parametrize("vendor", ["ticktree cc gcc", "ticktree cc clang"])
def test_an_instrumented_function_is_not_counted_twice(workspace, vendor):
    profile = record(workspace, build(workspace, "client.c", vendor=vendor), "--imports '*'")
    assert {name: profile.calls[name] for name in CALLS} == CALLS


@pytest.mark.parametrize("flags", ["", "-fno-plt", "-fno-pie -no-pie"])
def test_a_functions_address_stays_the_same_in_every_module(workspace, flags):
    profile = workspace.record(build(workspace, "identity.c", flags=flags), "--imports '*tick'")
    assert (profile.calls["is_tick"], profile.calls["tick"]) == (1, 1)


@pytest.mark.parametrize("options", ["--imports tick --imports run",
                                     "--exports libvendor.so --exports plugin"])
def test_libraries_that_are_loaded_later_are_followed(workspace, options):
    build(workspace, "identity.c")
    workspace.add(PROGRAMS / "plugin.c")
    workspace.check(f"gcc -O2 -fPIC -shared plugin.c -o libplugin.so -Wl,-z,lazy {LINK}")
    profile = workspace.record(workspace.build(PROGRAMS / "host.c", "-ldl", "gcc"), options)
    assert (profile.calls["run"], profile.edges["run", "tick"]) == (2, 4)


def test_what_cannot_work_is_explained(workspace):
    program = build(workspace, "identity.c")
    assert "no call" in workspace.check(f"ticktree run --imports nothing {program}").stderr
    assert workspace.run(f"ticktree run --imports '' {program}").status == 2
    workspace.check(f"ticktree run -o twin.ticks {program}", TICKTREE_IMPORTS="tick;is_*")
    assert workspace.report("twin.ticks").calls["is_tick"] == 1
    static = workspace.build("calls.c", "-static", "gcc")
    for option in ("--memory", "--leaks", "--waits", "--imports '*'", "--exports c"):
        result = workspace.run(f"ticktree run {option} {static}")
        assert result.status == 2 and "dynamically" in result.stderr


def test_each_pattern_that_chose_nothing_is_named(workspace):
    program = build(workspace, "identity.c", "ticktree cc gcc")
    options = "--imports tick --imports tock --exports vendor --exports nowhere"
    [row] = workspace.record(program, options).rows("unmatched_choices", "diagnostics")
    assert row["message"].splitlines()[1:] == ["`--exports nowhere`", "`--imports tock`"]
    [row] = workspace.record(program, "--imports tock").rows("unmatched_choices", "diagnostics")
    assert row["message"].startswith("1 pattern of")


def test_cpp_names_vectors_large_arguments_and_cancellation(workspace):
    flags = "-mavx" if " avx " in Path("/proc/cpuinfo").read_text() else ""
    workspace.add(PROGRAMS / "shapes.cpp")
    workspace.check(f"g++ -O2 {flags} -fPIC -shared -DLIBRARY shapes.cpp -o libvendor.so")
    program = workspace.build(PROGRAMS / "shapes.cpp", f"{flags} {LINK}")
    patterns = ["geo::blend", "geo::ends", "geo::twice", "geo::Box::name", "geo::Box::operator()",
                "geo::area(int)", "operator new[]", "pause"]
    profile = workspace.record(program, " ".join(f"--imports '{each}'" for each in patterns))
    assert not profile.rows("unmatched_choices", "diagnostics")
    called = ["geo::blend", "geo::ends", "geo::twice<int>", "geo::Box::name", "geo::area",
              "geo::Box::operator()", "operator new[]"]
    assert [profile.edges["main", name] for name in called] == [1] * len(called)
    assert profile.edges["idle", "pause"] == profile.edges["idle", "clean_up"] == 1
