"""Hits and time by line."""
import platform
import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs Linux on x86-64")
SOURCE = Path(__file__).parent / "programs" / "branches.c"
FLAGS = {"gcc": "-fsanitize-coverage=trace-pc",
         "clang": "-fsanitize-coverage=bb,trace-pc,no-prune -fno-sanitize-link-runtime"}


@pytest.mark.parametrize("compiler", FLAGS)
def test_blocks_are_counted_and_timed_by_line(workspace, compiler):
    profile = workspace.record(
        workspace.build(SOURCE, f"-O0 {FLAGS[compiler]}", f"ticktree cc {compiler}"))
    texts = SOURCE.read_text().splitlines()
    lines = {texts[row["line"] - 1].partition("// ")[2]: row for row in profile.json["lines"]}
    assert [lines[name]["hits"] for name in ("tenth", "slow", "call")] == [100, 1, 1]
    assert lines["slow"]["self_ns"] > 19_000_000
    assert lines["call"]["self_ns"] < profile.function("callee")["total_ns"] / 2
    assert re.search(r"100 +10 +sink = 1;", workspace.check("ticktree lines").stdout)


def test_a_trace_without_lines_says_how_to_get_them(workspace):
    profile = workspace.record(workspace.build(SOURCE, FLAGS["gcc"]), "--mode summary")
    assert "lines" not in profile.json and profile.rows("lines_unknown", "diagnostics")
    result = workspace.run("ticktree lines")
    assert result.status == 1 and "trace-pc" in result.stderr
