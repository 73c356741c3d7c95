"""What cannot be done is refused with the right status, and the message names the culprit."""
import random

import pytest

READERS = ["report", "top", "tree", "callers main", "calls", "seal"]
CONTENTS = {"empty": b"", "text": b"name,calls\r\nmain,1\r\n" * 50,
            "noise": random.Random(1).randbytes(10000)}


def assert_refused(result, culprit):
    assert (result.status, result.stdout) == (1, "")
    assert culprit in result.stderr
    assert len(result.stderr.splitlines()) <= 3


@pytest.mark.parametrize("reader", READERS)
def test_missing_trace_is_refused(workspace, reader):
    assert_refused(workspace.run(f"ticktree {reader} absent.ticks"), "absent.ticks")


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("kind", CONTENTS)
def test_file_that_is_no_trace_is_refused_and_left_alone(workspace, reader, kind):
    (workspace / "other.ticks").write_bytes(CONTENTS[kind])
    assert_refused(workspace.run(f"ticktree {reader} other.ticks"), "other.ticks")
    assert (workspace / "other.ticks").read_bytes() == CONTENTS[kind]


def test_folder_without_traces_points_to_run(workspace):
    assert_refused(workspace.run("ticktree report"), "ticktree run")


def test_run_refuses_an_unwritable_trace_before_the_program_starts(workspace):
    program = workspace.build("calls.c")
    assert_refused(workspace.run(f"ticktree run -o absent/t.ticks {program}"), "absent")


def test_report_that_cannot_be_written_fails(workspace):
    workspace.record(workspace.build("calls.c"))
    assert_refused(workspace.run("ticktree report -o absent/r.json"), "absent")
    assert workspace.run("ticktree report > /dev/full").status == 1


@pytest.mark.parametrize("arguments", ["frobnicate", "run", "cc", "callers", "top --frobnicate",
                                       "report --format xyz", "run --clock sundial true",
                                       "run --max-size lots true"])
def test_wrong_usage_exits_with_2(workspace, arguments):
    result = workspace.run(f"ticktree {arguments}")
    assert result.status == 2
    assert result.stderr


def test_misspelt_function_gets_a_suggestion(workspace):
    workspace.record(workspace.build("calls.c"))
    result = workspace.run("ticktree callers leef")
    assert result.status == 1
    assert "leaf" in result.stderr
