"""What holds on each port alike: --mode off, and the exact counts of --adaptive."""
import platform

import pytest

from harness.ports import cross_build


@pytest.fixture(params=["aarch64-linux", "musl", "mingw"])
def program(request, workspace, build_dir):
    """Builds calls.c, and returns the command that runs it."""
    workspace.add("calls.c")
    if request.param == "mingw":
        request.getfixturevalue("windows")()
        workspace.check("$CC $FLAGS -O2 -g calls.c -o prog.exe $LIBS")
        return "$WINE prog.exe"
    is_arm = request.param == "aarch64-linux"
    compiler = "aarch64-linux-gnu-gcc" if is_arm else f"{platform.machine()}-linux-musl-gcc"
    flags = cross_build(request.param, build_dir).environment
    workspace.check(f"{compiler} -finstrument-functions -O2 -g calls.c -o prog {flags['LIBS']}")
    return "qemu-aarch64 -L /usr/aarch64-linux-gnu ./prog" if is_arm else "./prog"


def test_off_writes_nothing_and_adaptive_counts_exactly(workspace, program):
    result = workspace.check(f"{program} 300000", TICKTREE_MODE="off")
    assert result.stdout.strip() == "ok" and "ticktree" not in result.stderr
    assert not list(workspace.folder.glob("*.ticks"))
    workspace.check(f"{program} 300000", TICKTREE_ADAPTIVE="1", TICKTREE_OUTPUT="t.ticks")
    profile = workspace.report("t.ticks")
    assert profile.edges["work", "leaf"] == 300000 and profile.function("leaf")["muted"]
