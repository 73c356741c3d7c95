"""What --args and TICKTREE_TEXT put into a trace, and what keeps it out again."""
import json
import re
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"


def recorded_calls(workspace, options=""):
    """The calls that have data, in the order in which they began."""
    report = json.loads(workspace.check(f"ticktree report --format json {options}").stdout)
    return sorted(report.get("slowest_calls", []), key=lambda call: call["begin_ns"])


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_slowest_call_is_shown_with_its_arguments_and_result(workspace, compiler):
    program = workspace.build(PROGRAMS / "slow_key.cpp", "-std=c++17", f"ticktree cc {compiler}")
    workspace.check(f"ticktree run -q --args lookup {program}")
    assert """
  verb = kScan
  table = "orders"
  key = "a key too long to be inline:617"
  client = "client-1"
  weight = 617.25
  limit = -1,851
  result = -1,084
""" in workspace.check("ticktree why lookup").stdout


def test_each_call_has_its_own_values_among_signals_threads_and_forks(workspace):
    program = workspace.build(PROGRAMS / "interrupted.c")
    workspace.check(f"ticktree run -q --args echo {program}")
    table = workspace.check("ticktree calls --slowest echo -n 0").stdout
    rows = table.replace(",", "").splitlines()
    whole = re.compile(r'number = (\d+) digits = "\1" -> -\1$')
    assert [row for row in rows if "(thread" in row and not whole.search(row)] == []
    assert sum("(thread" in row for row in rows) >= 60000


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_members_and_bad_pointers_are_read_without_harm(workspace, compiler):
    program = workspace.build(PROGRAMS / "kinds.cpp", "-std=c++17", f"ticktree cc {compiler}")
    requests = ("--args 'serve(request->id, request->path, request->peer->name,"
                " request->peer->port, word = request->words[1]: text)'"
                " --args show --args survive --args fail --args 'store(bytes: text[size], size)'")
    for threads in ("", "threads"):
        result = workspace.check(f"ticktree run -q {requests} {program} {threads}")
        assert result.stdout == "33 -7\n"
        main, served, empty, *shown, stored, survived, failed = recorded_calls(workspace)
        assert (main["texts"], main["unknown"]) == ({"logged": "secret-text"}, ["wild"])
        assert served["arguments"] == {
            "request->id": 42, "request->path": "/index", "request->peer->name": "12345678",
            "request->peer->port": 443, "word": "secret-word"}
        assert (len(empty["unknown"]), empty["results"]) == (5, {"result": -1})
        assert [call["arguments"].get("text", "?") for call in shown] == [
            None, "?", "?", "?", "?", "xxx", "x" * 512, '\x1b[2J"</script>\n\ufffd']
        assert [index for index, call in enumerate(shown) if "cut" in call] == [5, 6]
        assert stored["arguments"] == {"bytes": "xxxx", "size": 4}
        assert (survived["arguments"], survived["results"]) == ({"code": 7}, {"result": -7})
        assert failed["arguments"] == {"code": 7} and "results" not in failed


def test_data_stays_text_and_can_be_left_out(workspace):
    program = workspace.build(PROGRAMS / "kinds.cpp", "-std=c++17")
    requests = "--args show --args 'serve(request->words[1]: text)'"
    said = workspace.check(f"ticktree run {requests} {program}")
    assert "holds the program's own data" in said.stderr
    for command in ("calls", "calls --last 30", "calls --slowest show",
                    "calls --slowest show --by text", "why show --where 'which == 7'",
                    "calls --slowest show --where which=7 --call 1"):
        text = workspace.check(f"ticktree {command}").stdout
        assert "\x1b" not in text and r'"\x1b[2J\"</script>\n\xff"' in text, command
    workspace.check("ticktree merge --no-args -o shared.ticks kinds.ticks")
    for name in ("a.json", "a.pftrace"):
        for options, is_there in (("kinds.ticks", True), ("--no-args kinds.ticks", False),
                                  ("shared.ticks", False)):
            workspace.check(f"ticktree report -o {name} {options}")
            data = (workspace / name).read_bytes()
            assert (b"secret-word" in data, b"secret-text" in data) == (is_there, is_there)
    assert workspace.check("ticktree calls shared.ticks").stdout == workspace.check(
        "ticktree calls --no-args kinds.ticks").stdout


def test_data_that_is_left_out_is_gone_from_the_file(workspace):
    program = workspace.build(PROGRAMS / "noise.c")
    workspace.check(f"ticktree run -q {program}")
    workspace.check("ticktree merge --no-args -o shared.ticks noise.ticks")
    assert (workspace / "noise.ticks").stat().st_size > 500_000
    assert (workspace / "shared.ticks").stat().st_size < 50_000
    assert workspace.report("--replay shared.ticks").calls["log_noise"] == 1000
    summary = workspace.check(f"ticktree run --mode summary {program}")
    assert "keeps no logged text" in summary.stderr


@pytest.mark.parametrize("options", ["--mode flight --max-size 1M", "--keep-slowest fill:1",
                                     "--adaptive"])
def test_a_call_that_outlasts_its_events_keeps_its_arguments(workspace, options):
    program = workspace.build(PROGRAMS / "queries.c")
    workspace.check(f"ticktree run -q {options} --args fill {program} 1000000")
    assert 'label = "orders"\n  calls = 1,000,000' in workspace.check("ticktree why fill").stdout


def test_a_function_with_arguments_is_never_muted(workspace):
    program = workspace.build(PROGRAMS / "queries.c")
    for options, is_muted in (("--adaptive", True), ("--adaptive --args tiny", False)):
        profile = workspace.record(f"{program} 500000", options)
        assert ("muted" in profile.function("tiny")) == is_muted


def test_the_typed_form_needs_no_debug_data(workspace):
    program = workspace.build(PROGRAMS / "queries.c", "-g0")
    refused = workspace.run(f"ticktree run --args get {program}")
    assert refused.status == 2 and "Compile with -g, or give the types" in refused.stderr
    workspace.check(f"ticktree run -q --args 'get(_, name: text) -> int' {program}")
    assert 'get(name = "orders") -> 2;' in workspace.check("ticktree calls").stdout


def test_a_stock_programs_statements_are_recorded(workspace):
    workspace.check("ticktree run -q --imports sqlite3_prepare_v2"
                    " --args 'sqlite3_prepare_v2(_, sql: text)' sqlite3 :memory: 'select count(*)'")
    calls = workspace.check("ticktree calls").stdout
    assert 'sqlite3_prepare_v2(sql = "select count(*)");' in calls


def test_a_handle_gives_each_step_its_statement(workspace):
    program = workspace.build(PROGRAMS / "statements.c", "-lsqlite3", "gcc")
    workspace.check("ticktree run -q --imports 'sqlite3_*'"
                    " --args 'sqlite3_step(stmt: pointer) -> int'"
                    f" --args 'sqlite3_prepare_v2(_, sql: text, _, stmt: handle)' {program}")
    table = workspace.check("ticktree calls --slowest sqlite3_step --by sql").stdout
    steps = {sql: int(calls) for calls, sql in re.findall(r's +(\d+)  .*?"(.*)"$', table, re.M)}
    assert steps == {"select 1": 2, "values (1), (2), (3)": 4, "values (1), (2)": 3}


def test_a_wrong_request_is_refused_with_its_fix(workspace):
    program = workspace.build(PROGRAMS / "kinds.cpp", "-std=c++17")
    for options, wanted in {
        "--args sevre": "Did you mean serve",
        "--args 'serve(req)'": "Its parameters are (request)",
        "--args 'serve(request->url)'": "Request has no member url. It has path, peer, words, id",
        "--args 'serve(request: string)'": "The types are int,",
        "--args 'serve(request'": "parentheses do not match",
        "--args 'serve(request,)'": "expected a name",
        "--args 'store(bytes: text[count])'": "has to be in the list",
        "--args 'puts(line: text)'": "add --imports puts",
        "--args puts --imports puts": "give the types",
        "--args serve --mode summary": "--mode flight",
    }.items():
        result = workspace.run(f"ticktree run {options} {program}")
        assert (result.status, result.stdout) == (2, "") and wanted in result.stderr, options
