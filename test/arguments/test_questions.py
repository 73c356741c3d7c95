"""--by, --where, --over, and what `why` makes of arguments."""
import re
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"


def record(workspace):
    program = workspace.build(PROGRAMS / "queries.c")
    workspace.check(f"ticktree run -q --args get --args execute {program}")
    return lambda command: workspace.check(f"ticktree {command}").stdout


def groups(table):
    rows = re.findall(r"^ +[\d.]+ +\S+ \w+ +([\d,]+)  .*s  (.*)$", table, re.M)
    return {value: calls for calls, value in rows}


def test_calls_are_grouped_filtered_and_counted(workspace):
    ask = record(workspace)
    by_table = groups(ask("calls --slowest get --by table"))
    assert by_table == {'"orders"': "4", '"users"': "100", '"items"': "96"}
    assert groups(ask("calls --slowest get --by result")) == dict.fromkeys("01234", "40")
    assert groups(ask("calls --slowest tiny --by sql")) == {'"items"': "3,000", '"users"': "1"}
    assert groups(ask("calls --slowest Frame --by level")) == {'"cave"': "1", '"yard"': "19"}
    for conditions, count in {"'id < 10'": 10, "'id > 190'": 9, "'table != users'": 100,
                              "'table ~ *ers'": 104,
                              "'table == \"orders\"' --where 'id >= 57'": 3}.items():
        assert f"get: {count} timed calls with" in ask(f"calls --slowest get --where {conditions}")
        assert ask(f"calls --where {conditions}").count("get(") == count
    over = ask("calls --slowest Frame --over 290ms")
    assert "Frame: 1 of 20 timed calls took longer than 290 ms (5.0%)" in over
    assert over.count("level = ") == 1 and 'level = "cave"' in over


def test_why_names_the_argument_that_sets_slow_calls_apart(workspace):
    ask = record(workspace)
    assert re.search(r'Set apart by table = "orders": 4 such calls', ask("why get"))
    assert 'table = "users"' in ask("why get --where 'id == 4'")


def test_a_wrong_question_is_refused_with_its_fix(workspace):
    record(workspace)
    for command, wanted in {
        "calls --slowest get --by tabel": "id, table, result",
        "calls --slowest get --by table --no-args": "--no-args leaves arguments out",
        "calls --by table": "go with --slowest",
        "calls --slowest get --over 16": "such as 16ms",
        "calls --where table": "as in 'size > 100'",
        "why get --where 'id > 500'": "no call of get meets the conditions",
    }.items():
        result = workspace.run(f"ticktree {command}")
        assert result.status != 0 and wanted in result.stderr, command
