"""ticktree.exe under wine, once scripts/build-for-windows has built it."""
import json
import re
import shutil
from pathlib import PureWindowsPath

import pytest

from harness.installation import Installation
from harness.ports import MINGW, gcc_folder
from harness.profile import Profile
from harness.viewer import Viewer
from harness.windows import EXE, INSTALLED, NEEDS_COMMAND, PROGRAMS, build
from harness.workspace import wait_until

pytestmark = NEEDS_COMMAND


@pytest.fixture(autouse=True)
def installed(workspace, windows):
    windows(runtime=Installation(INSTALLED))
    # The command has to make its runtime found.
    workspace.environment["WINEPATH"] = workspace.environment["WINEPATH"].split(";", 1)[1]


def report(workspace, arguments=""):
    result = workspace.check(f"{EXE} report --format json --no-fold {arguments}")
    return Profile(json.loads(result.stdout))


def unwrapped(text):
    return " ".join(text.split())


def names(profile):
    return {row["name"] for row in profile.diagnostics}


def test_a_run_in_a_unicode_folder_is_sealed_and_reported_in_every_form(workspace):
    workspace.folder = workspace / "日本語 é 🌲"
    workspace.folder.mkdir()
    build(workspace, "calls.c")
    (workspace / "prog.exe").rename(workspace / "été.exe")
    assert re.search(r"1,000,000 .*leaf", workspace.check(f"{EXE} run été.exe").stderr)
    assert {path.name for path in workspace.folder.iterdir()} == {"calls.c", "été.exe", "été.ticks"}
    workspace.check(f"{EXE} run -q été && test -f été.ticks.old")
    workspace.check(f"{EXE} merge -o 🌲.ticks été.ticks && rm 🌲.ticks")
    profile = report(workspace)
    assert profile.edges["main", "leaf"] == 1000000 and not names(profile)
    leaf = profile.function("leaf")
    assert (PureWindowsPath(leaf["file"]).name, leaf["line"]) == ("calls.c", 3)
    assert workspace.report("été.ticks").edges == profile.edges
    for view in ("top", "tree", "report", "callers leaf"):
        assert "leaf" in workspace.check(f"{EXE} {view}").stdout
    workspace.check(f"{EXE} report -o отчёт.html && {EXE} report -o отчёт.html")
    assert "</html>" in (workspace / "отчёт.html").read_text()
    (workspace / "правила").write_text("hide leaf\r\n")
    assert not report(workspace, "--rules правила").calls["leaf"]


def test_names_come_from_a_pdb_and_another_builds_is_refused(workspace):
    workspace.add(PROGRAMS / "calls.c")
    link = (f"clang --target={MINGW} -finstrument-functions -O2 -g -gcodeview -fuse-ld=lld calls.c "
            f"-L{gcc_folder()} -Wl,--pdb=prog.pdb,-s $LIBS")
    workspace.check(f"{link} -o prog.exe && {EXE} run -q prog")
    assert report(workspace).edges["main", "leaf"] == 1000000
    workspace.check(f"{link} -O0 -o other.exe")
    assert "another build" in unwrapped(workspace.check(f"{EXE} run -q prog").stderr)
    assert not report(workspace).calls["leaf"]


def test_raw_traces_are_sealed_and_merged_by_wildcard(workspace):
    build(workspace, "server.c")
    shutil.copy(INSTALLED / "bin" / "ticktree.dll", workspace.folder)
    workspace.check("TICKTREE_OUTPUT=a1.ticks $WINE prog.exe 10")
    workspace.check("TICKTREE_OUTPUT=a2.ticks TICKTREE_MODE=summary $WINE prog.exe 20")
    workspace.check(f"{EXE} seal a1.ticks && {EXE} merge -o all.ticks 'a?.ticks'")
    (workspace / "prog.exe").unlink()
    assert report(workspace, "a1.ticks").calls["handle"] == 10
    assert report(workspace, "all.ticks").calls["handle"] == 30


def test_cc_gives_cl_and_clang_cl_their_flags(workspace):
    workspace.add(PROGRAMS / "echo.c")
    workspace.check("$CC echo.c -o cl.exe && cp cl.exe clang-cl.exe && cp cl.exe gcc-13.2.exe")
    awkward = 'a "b\\" c\\'
    words = workspace.check(f"{EXE} cc cl /O2 app.c '/DX={awkward}' /link /DEBUG").stdout
    words = words.splitlines()
    assert words[:3] == ["/O2", "app.c", f"/DX={awkward}"] and words[4:6] == ["/Gh", "/GH"]
    assert words[6:8] == ["/link", "/DEBUG"]
    assert (INSTALLED / "lib" / PureWindowsPath(words[8]).name).exists()
    assert "-finstrument-functions" in workspace.check(f"{EXE} cc clang-cl /c app.c").stdout
    words = workspace.check(f"{EXE} cc gcc-13.2 app.c").stdout.splitlines()
    assert "-lticktree" in words and not [word for word in words if "rpath" in word]


def test_svg_goes_through_dot(workspace):
    build(workspace, "calls.c")
    workspace.check(f"{EXE} run -q prog")
    assert "Install Graphviz" in workspace.run(f"{EXE} report -o graph.svg").stderr
    workspace.add(PROGRAMS / "echo.c")
    workspace.check("mkdir tools && $CC echo.c -o tools/dot.exe")
    workspace.check(f"{EXE} report -o graph.svg", WINEPATH=str(workspace / "tools"))
    assert (workspace / "graph.svg").read_bytes().startswith(b"-Tsvg\n")


def test_doctor_checks_the_installation_and_a_program(workspace):
    build(workspace, "calls.c")
    assert "names, files and" in unwrapped(workspace.check(f"{EXE} doctor prog.exe").stdout)
    workspace.check("$CC calls.c -o plain.exe")
    result = workspace.run(f"{EXE} doctor plain.exe")
    assert result.status == 1 and "not instrumented" in result.stdout
    assert "not instrumented" in workspace.check(f"{EXE} run plain").stderr
    assert workspace.run(f"{EXE} run absent").status == 127


def test_a_crash_keeps_its_trace_and_is_named(workspace):
    build(workspace, "server.c")
    result = workspace.run(f"{EXE} run --mode flight prog 99", CRASH="50")
    assert result.status and "access violation" in result.stderr
    threads = workspace.check(f"{EXE} calls --last 3").stdout.split("\n\n")
    assert "crash();  // still open" in threads[0]


def start_server(workspace, options, **variables):
    build(workspace, "server.c")
    job = workspace.start(f"{EXE} run {options} prog", **variables)
    wait_until((workspace / "serving").exists)
    return job, (workspace / "serving").read_text()


def stop(workspace, job):
    (workspace / "stop").touch()
    assert job.wait().status == 0


@pytest.mark.parametrize("mode", ["trace", "summary", "flight"])
def test_a_running_program_can_be_read_and_snapshot(workspace, mode):
    # A flight recording that moves on may be cut within a request at its start too, or have gaps.
    rests = mode == "flight"
    job, pid = start_server(workspace, f"--mode {mode}", LAST="1000" if rests else "-1")
    workspace.check(f"{EXE} snapshot -o snap.ticks {pid}")
    assert "another run" in workspace.check(f"{EXE} run prog 1").stderr
    for profile in (report(workspace, "snap.ticks"), report(workspace, "prog.ticks.raw")):
        assert profile.calls["handle"] > 1000 and "still_recording" in names(profile)
        assert abs(profile.calls["leaf"] - 100 * profile.calls["handle"]) <= (0 if rests else 100)
    stop(workspace, job)


def test_collection_can_be_switched_from_outside(workspace):
    job, pid = start_server(workspace, "--paused")

    def calls(trace="prog.ticks.raw"):
        return report(workspace, trace).calls["handle"]

    assert calls() == 0
    workspace.check(f"{EXE} resume {pid}")
    wait_until(calls)
    workspace.check(f"{EXE} pause {pid}")
    paused_at = calls()
    stop(workspace, job)
    assert calls("prog.ticks") - paused_at in (0, 1)
    assert "not recording" in workspace.run(f"{EXE} pause 99996").stderr


def test_view_follows_a_run_until_that_is_sealed_and_starts_a_browser(workspace):
    job, _ = start_server(workspace, "--mode flight", LAST="1000")
    (workspace / "browser.c").write_text(
        '#include <stdio.h>\nint main(int count, char** words) {\n'
        '  FILE* file = fopen("opening", "w");\n'
        '  return fputs(words[1], file) < 0 || fclose(file) || rename("opening", "opened");\n}\n')
    workspace.check("$CC browser.c -o browser.exe")
    viewer = Viewer(workspace, "prog.ticks", EXE, BROWSER="./browser.exe")
    wait_until((workspace / "opened").exists)
    assert (workspace / "opened").read_text() == viewer.address
    status, page = viewer.request(viewer.prefix)
    assert status == 200 and b"</html>" in page
    assert viewer.request("/report")[0] == 403
    assert viewer.ask("report")["running"]
    taken = workspace.run(f"{EXE} view --no-open --port {viewer.port} prog.ticks")
    assert taken.status == 1 and "Choose another with --port" in unwrapped(taken.stderr)

    stop(workspace, job)
    last = viewer.ask("report")
    assert not last["mayChange"] and not (workspace / "prog.ticks.raw").exists()
    handle = [each["name"] for each in last["functions"]].index("handle")
    assert len(viewer.ask(f"series?func={handle}")["begin"]) == report(workspace).calls["handle"]
    assert viewer.ask("picture?pixels=100")["tracks"]


def test_keep_slowest_keeps_totals_and_the_slow_call(workspace):
    build(workspace, "server.c")
    workspace.check(f"{EXE} run --keep-slowest handle:2 PROG.EXE 30000", STALL="700")
    assert report(workspace).calls["handle"] == 30000
    assert re.search(r"id = 700\n.*stall\(\)", workspace.check(f"{EXE} calls --hide leaf").stdout)


def test_rules_save_work_while_recording(workspace):
    build(workspace, "server.c")
    workspace.check(f"{EXE} run --max-size 2M --default off --collect handle --hide leaf prog 9000")
    profile = report(workspace)
    assert +profile.calls == {"handle": 9000} and "timeline_stopped" not in names(profile)


def test_a_program_that_was_not_rebuilt_shows_its_imports_and_its_heap(workspace):
    workspace.add(PROGRAMS / "vendor.cpp", PROGRAMS / "importer.cpp")
    workspace.check("$CXX -O2 -shared vendor.cpp -o vendor.dll && "
                    "$CXX -O2 -g importer.cpp vendor.dll -o prog.exe")
    output = workspace.check("$WINE prog.exe").stdout
    for options in ("--exports vendor.dll", "--imports '*' --memory"):
        assert workspace.check(f"{EXE} run {options} prog").stdout == output
        profile = report(workspace)
        assert (profile.calls["swap_error"], profile.calls["for_each"]) == (50000, 2)
    assert profile.json["memory"]["allocations"] > 0


@pytest.mark.parametrize("option", ["--waits", "--leaks", "--snapshot-signal USR2"])
def test_what_windows_lacks_is_refused(workspace, option):
    result = workspace.run(f"{EXE} run {option} cmd")
    assert result.status == 2 and "does not work on Windows" in result.stderr
