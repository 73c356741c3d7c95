"""The Windows runtime under wine, with its traces reported here."""
import re
from pathlib import Path

import pytest

from harness.installation import REPOSITORY
from harness.ports import MINGW, gcc_folder
from harness.windows import (CASES, PROGRAMS, SHAPES, build, check_heap, check_scenario,
                             check_win32)

# clang builds the runtime from the same sources as MSVC does.
BUILDS = [("mingw", shape) for shape in SHAPES] + [("clang-mingw", "cyg"), ("clang-mingw", "Gh")]


@pytest.mark.parametrize("toolchain, shape, name", [
    (*pair, name) for pair in BUILDS for name in CASES[::1 if pair[0] == "mingw" else 3]])
def test_profile_is_right(workspace, windows, toolchain, shape, name):
    windows(toolchain, shape)
    check_scenario(workspace, name)


@pytest.mark.parametrize("toolchain", ["mingw", "clang-mingw"])
@pytest.mark.parametrize("exits, clock", [(1, "tsc"), (0, "tsc"), (1, "os")])
def test_hooks_keep_every_volatile_register_and_flag(workspace, windows, toolchain, exits, clock):
    windows(toolchain)
    workspace.add(PROGRAMS / "registers.c", PROGRAMS / "registers.S")
    workspace.check(f"$CC -O2 -g -DEXITS={exits} registers.c registers.S -o prog.exe $LIBS")
    assert workspace.check("$WINE prog.exe", TICKTREE_CLOCK=clock).stdout.strip() == "intact"
    profile = workspace.report("*.ticks")
    assert (profile.calls["leaf"], profile.calls["framed"]) == (50000, 50000)
    assert "repaired_frames" not in str(profile.diagnostics)


@pytest.mark.parametrize("toolchain, shape", BUILDS)
def test_fibers_plugins_and_structured_exceptions_survive_termination(
        workspace, windows, toolchain, shape):
    windows(toolchain, shape)
    check_win32(workspace)


@pytest.mark.parametrize("toolchain, shape", BUILDS)
def test_the_heap_is_followed(workspace, windows, toolchain, shape):
    windows(toolchain, shape)
    check_heap(workspace)


def test_a_tail_call_ends_a_redirected_call(workspace, windows):
    windows(shape="Gh")
    build(workspace, REPOSITORY / "test/scenarios/programs/mutual-tail-calls/main.c",
          "-foptimize-sibling-calls")
    workspace.check("$WINE prog.exe")
    profile = workspace.report("*.ticks")
    assert (profile.edges["main", "is_even"], profile.edges["main", "is_odd"]) == (51, 50)
    assert "repaired_frames" not in str(profile.diagnostics)


def test_a_program_in_a_long_unicode_path_records_there(workspace, windows):
    windows()
    build(workspace, "calls.c")
    folder = workspace / "日本語 é"
    output = folder / ("a" * 150) / ("b" * 150) / "пуск.ticks"
    output.parent.mkdir(parents=True)
    (workspace / "prog.exe").rename(output.parent.parent.parent / "été.exe")
    workspace.check(f"cd '{folder}' && $WINE été.exe 'a \"b' c",
                    TICKTREE_OUTPUT=str(output.relative_to(folder)))
    (folder / "été.exe").rename(output.parent / "été.exe")
    profile = workspace.report(f"'{output}'")
    assert profile.edges["main", "leaf"] == 1000000


@pytest.mark.parametrize("mode", ["summary", "flight"])
def test_the_modes_for_long_runs_work(workspace, windows, mode):
    windows()
    build(workspace, "calls.c")
    workspace.check("$WINE prog.exe", TICKTREE_MODE=mode, TICKTREE_MAX_SIZE="2M")
    calls = workspace.report("*.ticks").calls["leaf"]
    assert calls == 1000000 if mode == "summary" else 10000 < calls < 1000000
    assert next(workspace.folder.glob("*.ticks")).stat().st_size <= 2 << 20


def test_clang_with_a_pdb_gives_names_and_lines(workspace, windows):
    windows("clang-mingw", "cyg")
    workspace.add(PROGRAMS / "calls.c")
    workspace.check(f"clang --target={MINGW} $FLAGS -O2 -g -gcodeview -fuse-ld=lld calls.c "
                    f"-L{gcc_folder()} -Wl,--pdb=prog.pdb -o prog.exe $LIBS && $WINE prog.exe")
    leaf = workspace.report("*.ticks").function("leaf")
    assert (leaf["calls"], Path(leaf["file"]).name) == (1000000, "calls.c")


def test_the_cmake_package_instruments_a_target(workspace, windows):
    runtime = windows()
    workspace.add(PROGRAMS / "calls.c")
    (workspace / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(p C)\nfind_package(ticktree REQUIRED)\n"
        "add_executable(prog calls.c)\nticktree_instrument(prog)\n")
    workspace.check(f"cmake . -G Ninja --toolchain {REPOSITORY}/cmake/toolchains/mingw.cmake "
                    f"-DCMAKE_PREFIX_PATH={runtime.prefix} && ninja && $WINE prog.exe")
    assert workspace.report("*.ticks").edges["main", "leaf"] == 1000000


def test_clang_in_cl_mode_gets_its_hooks_from_cc(workspace, windows):
    runtime = windows("clang-mingw", "cyg")
    workspace.add(PROGRAMS / "calls.c")
    workspace.check("ticktree cc clang --driver-mode=cl /O2 /Z7 /Zl /GS- /c calls.c && "
                    f"clang --target={MINGW} -fuse-ld=lld calls.obj -L{gcc_folder()} "
                    f"-Wl,--pdb=prog.pdb -o prog.exe {runtime.prefix}/lib/ticktree.lib")
    workspace.check("$WINE prog.exe")
    profile = workspace.report("*.ticks")
    assert profile.edges["main", "leaf"] == 1000000
    assert Path(profile.function("leaf")["file"]).name == "calls.c"


@pytest.mark.parametrize("exits", [1, 0])
def test_a_function_in_two_parts_is_followed_through_chained_unwind_data(workspace, windows, exits):
    windows(shape="Gh-GH" if exits else "Gh")
    workspace.add(PROGRAMS / "chained.c", PROGRAMS / "chained.S")
    workspace.check(f"$CC -c -DEXITS={exits} chained.S -o parts.o")
    build(workspace, "chained.c", "parts.o")
    assert workspace.check("$WINE prog.exe", TICKTREE_MEMORY="1").stdout.strip() == "10 escapes"
    profile = workspace.report("*.ticks")
    assert (profile.edges["main", "split"], profile.edges["split", "rare"]) == (100, 50)
    assert profile.calls["after"] == profile.edges["main", "after"] == 100
    assert "guessed_frames" not in str(profile.diagnostics)
    # The cold part lies after this function, and has no symbol of its own.
    assert profile.function("split")["allocations"] == 50 and not profile.rows("neighbour")


def test_gh_alone_is_refused_under_shadow_stacks(workspace, windows):
    windows(shape="Gh")
    workspace.add(PROGRAMS / "shadow_stack.c", PROGRAMS / "plugin.c")
    plugin = "$CC $FLAGS -O2 -shared -DWORK=work plugin.c -o plugin.dll $LIBS"
    workspace.check(f"$CC shadow_stack.c -o prog.exe && {plugin}")
    result = workspace.check("$WINE prog.exe", TICKTREE_OUTPUT="alone.ticks")
    assert "Build with /Gh /GH" in result.stderr
    profile = workspace.report("alone.ticks")
    assert not profile.calls and "refused_hooks" in str(profile.diagnostics)
    windows(shape="Gh-GH")
    workspace.check(plugin)
    assert not workspace.check("$WINE prog.exe", TICKTREE_OUTPUT="both.ticks").stderr
    assert workspace.report("both.ticks").edges["run", "work"] == 1


@pytest.mark.parametrize("machine, least", [("x86_64", 250), ("x86", 60)])
def test_the_masm_stubs_are_the_ones_that_run_here(machine, least):
    def instructions(name):
        text = (REPOSITORY / "runtime" / "arch" / name).read_text()
        text = re.sub(r"xmmword ptr |rip\+|\\", "", text).replace("stackalloc", "allocstack")
        return re.findall(r"^\t(?:[a-z]|(?!ALIGN)[A-Z]|\.pushreg|\.allocstack|\.setframe).*",
                          text.replace(".seh_", "."), re.MULTILINE)
    assert len(instructions(f"{machine}_windows.S")) > least
    assert instructions(f"{machine}_windows.asm") == instructions(f"{machine}_windows.S")
