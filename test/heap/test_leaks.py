"""The scan at exit, and the verdict that `leaks` gives."""
import re
from pathlib import Path

import pytest
from harness.installation import REPOSITORY

PROGRAMS = Path(__file__).parent / "programs"
LOST = {"lost_list": 200, "lost_cycle": 400, "lost_large": 132 << 10, "lost_by_ended_thread": 300,
        "lost_at_the_top": 100008}


@pytest.fixture
def leaky(workspace):
    workspace.record(workspace.build(REPOSITORY / "examples/leak.cpp"), "--leaks")
    return workspace


def test_tells_lost_blocks_from_those_held_anywhere(workspace):
    program = workspace.build(PROGRAMS / "roots.c")
    assert workspace.check(f"ticktree run --leaks {program}").stdout == "1\n"
    rows = workspace.report().json["functions"]
    assert {row["name"]: row["lost_bytes"] for row in rows if row["lost_bytes"]} == LOST


@pytest.mark.parametrize("way", ["usable", "unmap", "move", "handler"])
def test_the_scan_harms_no_program_and_blames_none_whatever_it_is_doing(workspace, way):
    program = workspace.build(PROGRAMS / "busy_exit.c")
    for _ in range(1 if way == "usable" else 8):
        profile = workspace.record(f"{program} {way}", "--leaks")
        is_skipped = way == "handler" and profile.rows("scan_skipped", "diagnostics")
        assert is_skipped or profile.json["memory"]["lost_bytes"] == 0


def test_a_block_that_exits_caller_still_holds_is_not_lost(workspace):
    workspace.record(workspace.build(PROGRAMS / "ways.c", compiler="gcc") + " exit", "--leaks")
    assert "reachable at exit: 77 bytes" in workspace.check("ticktree leaks --fail").stdout


@pytest.mark.parametrize("source", [PROGRAMS / "roots.c", REPOSITORY / "bench/workloads/server.cpp",
                                    REPOSITORY / "test/scenarios/memory/leak/main.cpp"],
                         ids=lambda path: path.stem)
def test_agrees_with_valgrind(workspace, source):
    program = workspace.build(source, compiler="gcc" if source.suffix == ".c" else "g++")
    report = workspace.check(f"valgrind --undef-value-errors=no {program}").stderr
    direct, indirect = ([int(number.replace(",", "")) for number in
                         re.search(rf"{kind} lost: (\S+) bytes in (\S+) blocks", report).groups()]
                        for kind in ("definitely", "indirectly"))
    ours = workspace.record(program, "--leaks").json["memory"]
    assert (ours["lost_bytes"], ours["lost_blocks"], ours["indirectly_lost_bytes"]) == (
        direct[0] + indirect[0], direct[1] + indirect[1], indirect[0])


def test_opens_with_the_verdict_and_the_users_line(leaky):
    lines = leaky.check("ticktree leaks").stdout.splitlines()
    assert lines[0] == "10,240 bytes in 10 blocks lost."
    assert lines[3].split() == ["greet", "leak.cpp:10"]


@pytest.mark.parametrize("option", ["--memory", "--leaks"])
def test_the_runtimes_own_blocks_raise_no_alarm(leaky, option):
    leaky.record("./leak fixed", option)
    assert leaky.check("ticktree leaks --fail").stdout.startswith("No leaks")
    assert "_IO_file_doallocate" in leaky.check("ticktree leaks --system --reachable").stdout


def test_without_a_scan_nothing_is_called_lost(leaky):
    leaky.check("TICKTREE_MEMORY=1 ticktree run ./leak")
    result = leaky.run("ticktree leaks --fail")
    assert (result.status, result.stdout.splitlines()[0]) == (
        1, "10,240 bytes in 10 blocks not freed at exit.")
    assert "lost_bytes" not in leaky.report().json["memory"]


@pytest.mark.parametrize("text, status", [
    (b"leak greet\n", 0), (b"leak:greet", 0), (b"leak: file:*leak.cpp", 0), (b"leak:Greet", 1),
    (b"\xef\xbb\xbf# known\r\n\r\nLEAK  gr*  # since 2.0\r\n", 0), (b"", 1),
    ("leak main\r\n".encode("utf-16"), 0),
])
def test_suppressions_decide_whether_it_fails(leaky, text, status):
    (leaky / "known").write_bytes(text)
    result = leaky.run("ticktree leaks --fail --suppressions known")
    assert (result.status, result.stderr) == (status, "")


def test_a_bad_suppression_is_refused_with_its_line(leaky):
    (leaky / "known").write_text("leak greet\nignore main\n")
    result = leaky.run("ticktree leaks --suppressions known")
    assert result.status == 1 and "known:2" in result.stderr and "leak PATTERN" in result.stderr


def test_a_killed_program_gets_no_verdict(workspace):
    workspace.run(f"ticktree run --leaks {workspace.build(PROGRAMS / 'ways.c')} kill")
    result = workspace.run("ticktree leaks --fail")
    assert result.status == 1 and result.stdout.startswith("No verdict")
