"""The ways in which tests give Windows programs their hooks."""
import shutil
from pathlib import Path

import pytest

from harness.installation import REPOSITORY
from harness.scenario import assert_right, load
from harness.workspace import Workspace

HERE = REPOSITORY / "test" / "platforms"
PROGRAMS = HERE / "programs"
INSTALLED = REPOSITORY / "build" / "windows" / "installed"
EXE = f"$WINE {INSTALLED}/bin/ticktree.exe"
NEEDS_COMMAND = pytest.mark.skipif(not (INSTALLED / "bin" / "ticktree.exe").exists(),
                                   reason="scripts/build-for-windows has not built ticktree.exe")
# The options keep each epilogue in one piece, for the assembler to find.
PENTER = (f"-wrapper {HERE / 'msvc_hooks.py'} -fno-optimize-sibling-calls -fno-schedule-insns2 "
          "-fno-shrink-wrap -fno-partial-inlining -fno-ipa-icf -fno-reorder-blocks-and-partition")
SHAPES = {
    "cyg": "-finstrument-functions",
    "Gh-GH": f"{PENTER} -Wa,--pexit",
    "Gh": PENTER,
}
CASES = """
markup/regions-and-values programs/deep-recursion programs/exception-caught-uninstrumented
programs/exception-destructors programs/exception-during-unwinding programs/exception-recursion
programs/exception-rethrow programs/exit-deep programs/longjmp programs/mutual-tail-calls
programs/qsort-callback programs/register-arguments programs/short-lived-threads""".split()


def build(workspace: Workspace, source: str | Path, more: str = "") -> None:
    workspace.add(PROGRAMS / source)
    workspace.check(f"$CC $FLAGS -O2 -g {Path(source).name} -o prog.exe {more} $LIBS")


def check_scenario(workspace: Workspace, name: str) -> None:
    folder = REPOSITORY / "test" / "scenarios" / name
    case = load(folder)
    shutil.copytree(folder, workspace.folder, dirs_exist_ok=True)
    for line in case["build"]:
        is_deep = "deep" in name and "$LIBS" in line
        workspace.check(line + (" -Wl,--stack,268435456" if is_deep else ""))
    result = workspace.run("$WINE prog.exe")
    assert (result.status, result.stdout.replace("\r", "")) == (case["exit"], case["stdout"])
    assert_right(case, workspace.report(f"{case.get('report', '')} *.ticks"))


def check_win32(workspace: Workspace) -> None:
    workspace.add(PROGRAMS / "plugin.c")
    for name in ("alpha", "omega"):
        workspace.check(f"$CC $FLAGS -O2 -g -shared -DWORK={name} plugin.c -o {name}.dll $LIBS "
                        "-Wl,--image-base,0x50000000,--disable-dynamicbase")
    build(workspace, "win32.c")
    assert workspace.run("$WINE prog.exe").status == 7
    profile = workspace.report("*.ticks")
    assert {edge: count for edge, count in profile.edges.items()
            if edge[1] in ("alpha", "omega", "step", "fault", "sized", "last")} == {
        ("run", "alpha"): 30, ("run", "omega"): 20, ("fiber", "step"): 100, ("main", "step"): 100,
        ("worker", "step"): 1, ("main", "fault"): 3, ("main", "sized"): 50, ("sized", "step"): 50,
        ("main", "last"): 1}
    assert "wörker" in [thread["name"] for thread in profile.json["threads"]]


def check_heap(workspace: Workspace) -> None:
    folder = REPOSITORY / "test" / "scenarios" / "memory" / "tags"
    case = load(folder)
    shutil.copytree(folder, workspace.folder, dirs_exist_ok=True)
    workspace.check(f"{case['build'][0]} && $WINE prog.exe", TICKTREE_MEMORY="1")
    profile = workspace.report("*.ticks")
    assert_right(case, profile)
    assert "frees" not in str(profile.diagnostics)
