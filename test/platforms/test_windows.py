"""The Windows runtime under wine, with its traces reported here."""
import re
import shutil
from pathlib import Path

import pytest

from harness.installation import REPOSITORY
from harness.ports import MINGW, cross_build, gcc_folder, wine
from harness.scenario import assert_right, load

HERE = Path(__file__).parent
PROGRAMS = HERE / "programs"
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
# clang builds the runtime from the same sources as MSVC does.
BUILDS = [("mingw", shape) for shape in SHAPES] + [("clang-mingw", "cyg"), ("clang-mingw", "Gh")]


@pytest.fixture(scope="session")
def wine_variables(build_dir):
    with wine(build_dir) as variables:
        yield variables


@pytest.fixture(scope="session")
def runtimes(build_dir):
    return {name: cross_build(name, build_dir) for name in ("mingw", "clang-mingw")}


@pytest.fixture
def windows(workspace, runtimes, wine_variables):
    """Returns a function that points the workspace's $CC, $FLAGS, $LIBS and $WINE at a build."""
    def choose(toolchain="mingw", shape="Gh-GH"):
        runtime = runtimes[toolchain]
        workspace.environment |= wine_variables | {
            "CC": f"{MINGW}-gcc-posix", "CXX": f"{MINGW}-g++-posix",
            "FLAGS": f"{SHAPES[shape]} {runtime.environment['INCLUDES']}",
            "LIBS": runtime.environment["LIBS"],
            "WINEPATH": f"{runtime.prefix / 'bin'};{gcc_folder()};/usr/{MINGW}/lib"}
        return runtime
    return choose


def build(workspace, source, more=""):
    workspace.add(PROGRAMS / source)
    workspace.check(f"$CC $FLAGS -O2 -g {Path(source).name} -o prog.exe {more} $LIBS")


@pytest.mark.parametrize("toolchain, shape, name", [
    (*pair, name) for pair in BUILDS for name in CASES[::1 if pair[0] == "mingw" else 3]])
def test_profile_is_right(workspace, windows, toolchain, shape, name):
    windows(toolchain, shape)
    folder = REPOSITORY / "test" / "scenarios" / name
    case = load(folder)
    shutil.copytree(folder, workspace.folder, dirs_exist_ok=True)
    for line in case["build"]:
        workspace.check(line + (" -Wl,--stack,268435456" if "$LIBS" in line else ""))
    result = workspace.run("$WINE prog.exe")
    assert (result.status, result.stdout.replace("\r", "")) == (case["exit"], case["stdout"])
    assert_right(case, workspace.report(f"{case.get('report', '')} *.ticks"))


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
    workspace.add(PROGRAMS / "plugin.c")
    for name in ("alpha", "omega"):
        workspace.check(f"$CC $FLAGS -O2 -g -shared -DWORK={name} plugin.c -o {name}.dll $LIBS "
                        "-Wl,--image-base,0x7000000000,--disable-dynamicbase")
    build(workspace, "win32.c")
    assert workspace.run("$WINE prog.exe").status == 7
    profile = workspace.report("*.ticks")
    assert {edge: count for edge, count in profile.edges.items()
            if edge[1] in ("alpha", "omega", "step", "fault", "sized", "last")} == {
        ("run", "alpha"): 30, ("run", "omega"): 20, ("fiber", "step"): 100, ("main", "step"): 100,
        ("worker", "step"): 1, ("main", "fault"): 3, ("main", "sized"): 50, ("sized", "step"): 50,
        ("main", "last"): 1}
    assert "wörker" in [thread["name"] for thread in profile.json["threads"]]


@pytest.mark.parametrize("toolchain, shape", BUILDS)
def test_the_heap_is_followed(workspace, windows, toolchain, shape):
    windows(toolchain, shape)
    folder = REPOSITORY / "test" / "scenarios" / "memory" / "tags"
    case = load(folder)
    shutil.copytree(folder, workspace.folder, dirs_exist_ok=True)
    workspace.check(f"{case['build'][0]} && $WINE prog.exe", TICKTREE_MEMORY="1")
    profile = workspace.report("*.ticks")
    assert_right(case, profile)
    assert "frees" not in str(profile.diagnostics)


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


def test_the_masm_stubs_are_the_ones_that_run_here():
    def instructions(name):
        text = (REPOSITORY / "runtime" / "arch" / name).read_text()
        text = re.sub(r"xmmword ptr |\\", "", text).replace("stackalloc", "allocstack")
        return re.findall(r"^\t(?:[a-z]|HOOK|\.pushreg|\.allocstack|\.setframe).*",
                          text.replace(".seh_", "."), re.MULTILINE)
    assert len(instructions("x86_64_windows.S")) > 70
    assert instructions("x86_64_windows.asm") == instructions("x86_64_windows.S")
