"""Programs that suspend or terminate a thread while it is inside the runtime."""
import pytest

from harness.windows import build

SETTINGS = {"lock": {}, "slot": {"TICKTREE_MODE": "flight", "TICKTREE_MAX_SIZE": "1M"}}
TOOLCHAINS = ["mingw", "clang-mingw", "mingw32", "clang-mingw32"]


def record(workspace, way, route, held):
    build(workspace, "stopper.c")
    messages = workspace.check(f"$WINE prog.exe {way} {route} {held}", **SETTINGS[held]).stderr
    profile = workspace.report("*.ticks")
    return profile, {row["name"] for row in profile.diagnostics}, messages


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
@pytest.mark.parametrize("way", ["suspend", "terminate"])
def test_a_thread_leaves_the_runtime_before_it_is_stopped(workspace, windows, toolchain, way):
    windows(toolchain, "cyg")
    profile, diagnostics, messages = record(workspace, way, "imported", "lock")
    assert profile.calls["meanwhile"] == 100000
    assert diagnostics <= {"open_frames", "guessed_frames", "os_clock", "not_sampled"}
    assert not messages


@pytest.mark.parametrize("toolchain, way, held", [
    ("mingw", "suspend", "slot"), ("mingw", "terminate", "lock"),
    *((toolchain, "suspend", "lock") for toolchain in TOOLCHAINS[1:])])
def test_a_thread_stopped_inside_ends_the_recording_and_not_the_program(
        workspace, windows, toolchain, way, held):
    windows(toolchain, "cyg")
    profile, diagnostics, messages = record(workspace, way, "looked-up", held)
    assert profile.calls["before"] == 100 and profile.calls["meanwhile"] < 100000
    assert "stopped_thread" in diagnostics and messages.count("The recording ends here") == 1
