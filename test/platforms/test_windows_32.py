"""The runtime for 32-bit Windows under wine, with its traces reported here."""
import pytest

from harness.windows import CASES, PROGRAMS, build, check_heap, check_scenario, check_win32

TOOLCHAINS = ["mingw32", "clang-mingw32"]
BUILDS = [(toolchain, shape) for toolchain in TOOLCHAINS for shape in ("cyg", "Gh-GH")]


@pytest.mark.parametrize("toolchain, shape, name", [
    (*pair, name) for pair in BUILDS for name in CASES[::1 if pair[0] == "mingw32" else 3]])
def test_profile_is_right(workspace, windows, toolchain, shape, name):
    windows(toolchain, shape)
    check_scenario(workspace, name)


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
@pytest.mark.parametrize("setting", ["TICKTREE_CLOCK=os", "TICKTREE_MODE=summary"])
def test_hooks_keep_every_register_and_flag_and_the_x87_stack(
        workspace, windows, toolchain, setting):
    windows(toolchain)
    workspace.add(PROGRAMS / "registers.c", PROGRAMS / "registers32.S")
    workspace.check("$CC -O2 -g registers.c registers32.S -o prog.exe $LIBS")
    assert workspace.check(f"{setting} $WINE prog.exe").stdout.strip() == "intact"
    profile = workspace.report("*.ticks")
    assert (profile.calls["leaf"], profile.calls["framed"]) == (50000, 50000)
    assert "repaired_frames" not in str(profile.diagnostics)


@pytest.mark.parametrize("shape", ["cyg", "Gh-GH"])
def test_fibers_plugins_and_structured_exceptions_survive_termination(workspace, windows, shape):
    windows("mingw32", shape)
    check_win32(workspace)


def test_muted_calls_are_counted(workspace, windows):
    windows("mingw32")
    build(workspace, "calls.c")
    workspace.check("TICKTREE_OUTPUT=t.ticks $WINE prog.exe", TICKTREE_ADAPTIVE="1")
    leaf = workspace.report("t.ticks").function("leaf")
    assert leaf["muted"] and leaf["calls"] == 1000000


def test_the_heap_is_followed(workspace, windows):
    windows("mingw32")
    check_heap(workspace)


def test_what_needs_x64_is_refused(workspace, windows):
    windows("mingw32", "Gh")
    build(workspace, "calls.c")
    messages = workspace.check("$WINE prog.exe", TICKTREE_IMPORTS="*").stderr
    assert "Build with /Gh /GH" in messages and "needs an x86-64 program" in messages
    profile = workspace.report("*.ticks")
    assert not profile.calls and "refused_hooks" in str(profile.diagnostics)
