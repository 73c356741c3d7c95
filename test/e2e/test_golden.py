"""Traces of every released format version still open, whole."""
import json

import pytest

from harness.installation import REPOSITORY

GOLDEN = sorted((REPOSITORY / "test/golden").glob("*.ticks"))


def contains(found, expected):
    """Later releases may add fields."""
    if isinstance(expected, dict):
        return all(key in found and contains(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(contains, found, expected))
    return found == expected


@pytest.mark.parametrize("trace", GOLDEN, ids=lambda path: path.stem)
def test_trace_gives_the_report_that_it_always_did(workspace, trace):
    expected = json.loads(trace.with_suffix(".json").read_text())
    assert expected["functions"]
    for options in ("", "--replay"):
        assert contains(workspace.report(f"--raw {options} '{trace}'").json, expected)
