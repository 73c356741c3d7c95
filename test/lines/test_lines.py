"""Hits and time by line."""
import platform
import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs Linux on x86-64")
SOURCE = Path(__file__).parent / "programs" / "branches.c"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_blocks_are_counted_and_timed_by_line(workspace, compiler):
    profile = workspace.record(
        workspace.build(SOURCE, "-O0", f"ticktree cc --lines 'br*.c' {compiler}"))
    texts = SOURCE.read_text().splitlines()
    lines = {texts[row["line"] - 1].partition("// ")[2]: row for row in profile.json["lines"]}
    assert [lines[name]["hits"] for name in ("tenth", "slow", "call")] == [100, 1, 1]
    assert lines["slow"]["self_ns"] > 19_000_000
    assert lines["call"]["self_ns"] < profile.function("callee")["total_ns"] / 2
    text = workspace.check("ticktree lines").stdout
    assert re.search(r"100 +10 +sink = 1;", text) and "has changed" not in text
    assert "has changed" in workspace.check("touch -d tomorrow branches.c; ticktree lines").stdout


def test_a_trace_without_lines_says_how_to_get_them(workspace):
    profile = workspace.record(workspace.build(SOURCE, "-fsanitize-coverage=trace-pc"),
                               "--mode summary")
    assert "lines" not in profile.json and profile.rows("lines_unknown", "diagnostics")
    result = workspace.run("ticktree lines")
    assert result.status == 1 and "cc --lines" in result.stderr


def test_only_the_chosen_sources_have_line_times(workspace):
    program = workspace.build(SOURCE, "", "ticktree cc --lines ranches.c gcc")
    assert "__sanitizer_cov" not in workspace.check(f"nm {program}").stdout


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_cmake_gives_line_times_to_one_source_of_one_target(workspace, compiler):
    workspace.add(SOURCE)
    (workspace / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.22)
        project(user C)
        find_package(ticktree REQUIRED)
        add_executable(chosen branches.c)
        add_executable(other branches.c)
        ticktree_instrument(chosen LINES branches.c)""")
    workspace.check("cmake -G Ninja -B build && cmake --build build", CC=compiler, CFLAGS="-g")
    assert 100 in [row["hits"] for row in workspace.record("build/chosen").json["lines"]]


def test_what_is_inlined_from_a_system_header_counts_for_the_users_line(workspace):
    profile = workspace.record(workspace.build(SOURCE.with_name("sums.cpp"), "-O1",
                                               "ticktree cc --lines sums.cpp g++"))
    assert {Path(row["file"]).name for row in profile.json["lines"]} == {"sums.cpp"}
    assert max(row["hits"] for row in profile.json["lines"]) >= 1000
