"""Hooks are patched while other threads run them, on 64-bit Arm and on Windows x64."""
import re
import signal

import pytest

from harness.installation import Installation
from harness.ports import QEMU, use_aarch64
from harness.windows import EXE, INSTALLED, NEEDS_COMMAND, PROGRAMS, build

EDGES = {("work", "left"): 300000, ("work", "right"): 300000, ("work", "tail"): 300000,
         ("left", "leaf"): 600000, ("right", "leaf"): 900000, ("wanted", "leaf"): 300}


def run(workspace, command, **variables):
    """What patched.c has computed, and the functions whose code has changed."""
    result, changed = workspace.check(command, TICKTREE_OUTPUT="t.ticks",
                                      **variables).stdout.splitlines()
    return result, changed.split()


def build_for_arm(workspace, build_dir, flags=""):
    use_aarch64(workspace, build_dir)
    workspace.add(PROGRAMS / "patched.c")
    workspace.check(f"$CC $FLAGS -O2 -g patched.c -o prog {flags} $LIBS")
    return f"{QEMU} ./prog"


def check_off_and_adaptive(workspace, command):
    result, changed = run(workspace, command, TICKTREE_MODE="off", TICKTREE_ADAPTIVE_EXACT="1")
    assert not changed
    assert run(workspace, command, TICKTREE_MODE="off") == (result, ["leaf", "tail"])
    assert run(workspace, command, TICKTREE_ADAPTIVE="1") == (result, ["leaf", "tail"])
    profile = workspace.report("t.ticks")
    assert {edge: profile.edges[edge] for edge in EDGES} == EDGES
    assert not re.search("unpatched_hooks|code_not_writable|open_frames", str(profile.diagnostics))


@pytest.mark.parametrize("flags", ["", "-mbranch-protection=standard -fno-pie -no-pie", "-static"])
def test_arm_keeps_its_results_and_its_counts(workspace, build_dir, flags):
    check_off_and_adaptive(workspace, build_for_arm(workspace, build_dir, flags))


@pytest.mark.parametrize("toolchain, shape", [("mingw", "cyg"), ("mingw", "Gh-GH"),
                                              ("clang-mingw", "Gh-GH")])
def test_windows_keeps_its_results_and_its_counts(workspace, windows, toolchain, shape):
    windows(toolchain, shape)
    build(workspace, "patched.c", "-pthread")
    check_off_and_adaptive(workspace, "$WINE prog.exe")


def field(value):
    """As trace/format/fields.h has it."""
    if isinstance(value, bytes):
        return field(len(value)) + value
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + field(value >> 7)


def test_arm_follows_rules_in_its_stubs(workspace, build_dir):
    command = build_for_arm(workspace, build_dir)
    result, _ = run(workspace, command, TICKTREE_MODE="off")
    # The plan of trace/format/plan.h, since `ticktree run` would make one for qemu.
    notes = workspace.check("readelf -n prog").stdout
    symbols = [line.split() for line in workspace.check("nm -S prog").stdout.splitlines()]
    effects = {"wanted": 1, "tail": 8}
    ranges = b"".join(field(int(row[0], 16)) + field(int(row[1], 16)) + field(effects[row[-1]])
                      for row in symbols if row[-1] in effects)
    build_id = bytes.fromhex(notes.split("Build ID:")[1].split()[0])
    (workspace / "plan").write_bytes(b"".join(map(field, [1, 0, 0, 1, build_id, b"", ranges, b""])))
    assert run(workspace, command, TICKTREE_PLAN="plan", TICKTREE_DEFAULT="off",
               TICKTREE_COLLECT="wanted", TICKTREE_HIDE="tail") == (result, ["leaf"])
    assert +workspace.report("t.ticks").calls == {"wanted": 300, "leaf": 300}
    assert (workspace / "t.ticks").stat().st_size < 4 << 20


def test_a_patched_page_keeps_its_branch_protection(workspace, build_dir):
    use_aarch64(workspace, build_dir)
    workspace.add(PROGRAMS / "guarded.c")
    workspace.check("$CC $FLAGS -O2 -mbranch-protection=standard -DLIBRARY -shared -fPIC "
                    "-nostartfiles guarded.c -o guarded.so $LIBS && "
                    "$CC -O2 guarded.c ./guarded.so -o prog")
    result = workspace.run(f"{QEMU} -cpu max ./prog", TICKTREE_MODE="off")
    assert (result.stdout, result.status) == ("patched\n", 128 + signal.SIGILL)


@pytest.mark.parametrize("variables", [{"TICKTREE_MODE": "off"}, {"TICKTREE_ADAPTIVE": "1"}])
def test_a_skipped_call_of_msvcs_hooks_keeps_every_register_and_flag(workspace, windows, variables):
    windows()
    workspace.add(PROGRAMS / "registers.c", PROGRAMS / "registers.S")
    workspace.check("$CC -O2 -g -DEXITS=1 registers.c registers.S -o prog.exe $LIBS")
    assert workspace.check("$WINE prog.exe", **variables).stdout.strip() == "intact"


@NEEDS_COMMAND
@pytest.mark.parametrize("shape", ["Gh-GH", "Gh"])
def test_a_hidden_leaf_loses_its_hooks_on_windows(workspace, windows, shape):
    windows(shape=shape, runtime=Installation(INSTALLED))
    build(workspace, "patched.c", "-pthread")
    assert "leaf" in run(workspace, f"{EXE} run -q --adaptive --hide leaf prog")[1]
    profile = workspace.report("t.ticks")
    assert not profile.calls["leaf"] and profile.calls["tail"] == profile.calls["left"] == 300000
    assert "repaired_frames" not in str(profile.diagnostics)
