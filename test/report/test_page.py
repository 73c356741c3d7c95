"""Makes the pages that the scripts beside it open, and checks what they give away."""
import base64
import gzip
import json
import os
import platform
import re
import shutil
from itertools import accumulate, pairwise
from pathlib import Path

import pytest

from harness.viewer import Viewer

# Most of it is Chromium's, which takes a minute, and several on a loaded machine.
BROWSER_SECONDS = 900
PROGRAMS = Path(__file__).with_name("programs")
CASES = Path(__file__).with_name("page_cases.c")


def data_of(page: Path, name: str = "report-data"):
    block = re.search(rf'id="{name}">([^<]*)<', page.read_text())
    return json.loads(gzip.decompress(base64.b64decode(block[1])))


def make_muted_page(workspace):
    """A function that was once stopped for long is never muted, so such a run is made again."""
    program = workspace.build("calls.c")
    for _ in range(5):
        workspace.check(f"ticktree run --adaptive {program} 1000000")
        report = json.loads(workspace.check("ticktree report --format json").stdout)
        if any(each["name"] == "leaf" and each.get("muted") for each in report["functions"]):
            break
    workspace.check("ticktree report -o muted.html")


def run_script(workspace, name, **variables):
    job = workspace.start(f"node '{Path(__file__).with_name(name)}'", **variables)
    result = job.wait(BROWSER_SECONDS)
    assert result.status == 0, result.stdout + result.stderr


needs_chromium = pytest.mark.skipif(
    not any(map(shutil.which, [os.environ.get("CHROMIUM", "chromium"), "chromium-browser",
                               "google-chrome"])),
    reason="needs a browser, which Ubuntu has only as a snap: install one, or set CHROMIUM")
FIREFOX = shutil.which("firefox-esr")
needs_firefox = pytest.mark.skipif(not FIREFOX, reason="needs firefox-esr")


@pytest.mark.parametrize("firefox", [pytest.param("", marks=needs_chromium, id="chromium"),
                                     pytest.param(FIREFOX, marks=needs_firefox, id="firefox")])
def test_the_main_paths_work_from_a_file_and_from_a_server(workspace, firefox):
    workspace.check(f"ticktree run --memory {workspace.build(PROGRAMS / 'frames.cpp')}")
    workspace.check("ticktree report -o frames.html")
    live = data_of(workspace / "frames.html")["memory"]["plots"][0]["value"]
    assert max(live) >= 50 << 20 and live[-1] < 1 << 20, "a dead child's heap is gone"
    [late] = workspace.report("frames.ticks").json["slowest_calls"]
    run_script(workspace, "main_paths.test.mjs", VIEWER=Viewer(workspace, "--no-open").address,
               LATE_FRAME=f"{late['begin_ns']}_{late['begin_ns'] + late['duration_ns']}",
               FIREFOX=firefox)


def test_the_page_agrees_with_the_terminal_above_every_limit(workspace):
    program = workspace.build(PROGRAMS / "beyond.c")
    workspace.check(f"ticktree run -q --memory --sampler off -o beyond.ticks {program}")
    workspace.check("ticktree report -o beyond.html")
    run_script(workspace, "terminal.test.mjs", VIEWER=Viewer(workspace, "--no-open").address)


@needs_chromium
def test_the_page_works_in_chromium(workspace):
    program = workspace.build("stages.cpp")
    for name, command in {"small": program, "large": f"{program} 1000000 60000",
                          "summary": f"--mode summary {program}",
                          "heap": f"--leaks {program}"}.items():
        workspace.check(f"ticktree run -o {name}.ticks {command}")
        workspace.check(f"ticktree report -o {name}.html {name}.ticks")
        workspace.check(f"ticktree report -o {name}.json {name}.ticks")
    workspace.check("ticktree report -o nothing.html --skip '*' small.ticks")
    workspace.check("ticktree report -o collected.html --collect load small.ticks")
    workspace.check(f"ticktree run {workspace.build('stages.cpp', '-O0')}")
    workspace.check("ticktree report -o unfolded.html --no-fold")
    make_muted_page(workspace)
    if platform.machine() == "x86_64":
        workspace.check(f"ticktree run --adaptive {workspace.build(PROGRAMS / 'sampled.c')}")
        workspace.check("ticktree report -o sampled.html && ticktree report -o sampled.json")
        workspace.check("ticktree tree --min-share 0 > sampled.txt")
    workspace.check(f"ticktree run --max-size 2M {workspace.build(CASES)}")
    workspace.check("ticktree report -o capped.html")
    if platform.machine() == "x86_64":
        waits = workspace.build(Path(__file__).parents[1] / "waits/programs/waits.cpp")
        workspace.check(f"ticktree run --waits sh -c '{waits} files; {waits} contend'")
        workspace.check("ticktree report -o waits.html && ticktree report -o waits.json")
    assert (workspace / "large.html").stat().st_size < 10_000_000
    run_script(workspace, "page.test.mjs")


def test_the_pages_model_works_without_a_browser(workspace):
    names = [f"f{index}" for index in range(80)]
    (workspace / "web.c").write_text(
        "".join(f"void {name}(int);\n" for name in names)
        + "".join(f"void {name}(int depth) {{ if (depth) {names[(7 * i + 1) % 80]}(depth - 1), "
                  f"{names[(3 * i + 2) % 80]}(depth - 1); }}\n" for i, name in enumerate(names))
        + "int main(void) { f0(9); f1(8); }\n")
    workspace.check("ticktree cc gcc -g web.c -o web && ticktree run -q ./web")
    workspace.check("ticktree report -o graph.html && ticktree report -o time.dot"
                    " && ticktree report -o calls.dot --weight calls")
    run_script(workspace, "model.test.mjs")


@pytest.mark.parametrize("options", ["", "--max-size 2M", "--keep-slowest batch:2",
                                     "--mode flight --max-size 1M"])
def test_the_timeline_has_gaps_just_where_it_lacks_calls(workspace, options):
    workspace.check(f"ticktree run {options} {workspace.build(CASES)}")
    workspace.check("ticktree report -o out.html")
    report = data_of(workspace / "out.html")
    tracks = data_of(workspace / "out.html", "timeline-data")["tracks"]
    assert len(tracks) == 2
    for thread, track in zip(report["threads"], tracks, strict=True):
        names = [report["functions"][func]["name"] for func in thread["func"]]
        assert bool(track["gaps"]) == ("main" in names and options != "")
        if "main" not in names:
            continue
        # Main is open throughout, so its stretches and the gaps follow on one another.
        spans = track["spans"]
        parts = sorted(track["gaps"] + [
            [begin, begin + length] for begin, length, depth
            in zip(accumulate(spans["begin"]), spans["length"], spans["depth"], strict=True)
            if depth == 0])
        assert all(abs(after[0] - before[1]) <= 2 for before, after in pairwise(parts)), parts
        if "flight" in options:
            assert track["gaps"][0][0] == report["begin"]


def test_a_page_holds_only_the_source_that_it_should(workspace):
    workspace.check(f"ticktree run {workspace.build('stages.cpp')}")

    def text(options):
        workspace.check(f"ticktree report -o out.html {options}")
        return json.dumps(data_of(workspace / "out.html"))

    whole = text("")
    assert "malloc(1000)" in whole and '"code"' in whole and "#include" not in whole
    assert "malloc(1000)" not in text("--skip load") and '"load"' not in text("--skip load")
    assert '"text"' not in text("--no-source") and '"code"' not in text("--no-source")


def test_a_rebuilt_program_gives_no_machine_code_and_its_source_is_marked(workspace):
    workspace.check(f"ticktree run {workspace.build('stages.cpp')}")
    source = workspace / "stages.cpp"
    source.write_bytes(source.read_bytes().replace(b"10000", b"10001").replace(b"\n", b"\r\n"))
    workspace.check("ticktree cc g++ -O1 -g -pthread stages.cpp -o stages")
    workspace.check("ticktree report -o out.html")
    data = data_of(workspace / "out.html")
    assert not any("code" in function for function in data["functions"])
    [file] = [file for file in data["files"] if "text" in file]
    assert file["changed"] and not any("\r" in line for line in file["text"].values())


@pytest.mark.parametrize("compiler, line", [("gcc", "9"), ("clang", "9"),
                                            ("--every-function gcc", "6")])
def test_a_call_is_on_a_line_of_its_recorded_caller(workspace, compiler, line):
    workspace.record(workspace.build("inlined_caller.c", compiler=f"ticktree cc {compiler}"))
    workspace.check("ticktree report -o out.html")
    data = data_of(workspace / "out.html")
    assert [number for file in data["files"] for number, costs in file["lines"].items()
            for callee in costs["callees"] if data["functions"][callee]["name"] == "leaf"] == [line]


def test_the_page_gives_the_verdict_of_leaks(workspace):
    program = workspace.build("stages.cpp")
    for option in ("--memory", "--leaks"):
        workspace.check(f"ticktree run {option} {program} && ticktree report -o out.html")
        verdict = workspace.check("ticktree leaks").stdout.splitlines()[0]
        assert data_of(workspace / "out.html")["memory"]["verdict"] == verdict
