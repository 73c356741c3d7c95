"""Answers that could mislead: which call ranks, what a name means, and what reaches a terminal."""
import re
import shutil
from xml.dom import minidom

import pytest


def test_a_frame_that_a_child_inherits_is_not_a_slow_call(workspace):
    workspace.record(workspace.build("forked_request.c"))
    listed = workspace.check("ticktree calls --slowest handle -n 0").stdout
    assert len(re.findall(r"^ +\d+ .*\(thread \d+", listed, re.M)) == 100
    assert "handle > save" not in workspace.check("ticktree why handle").stdout


def test_a_regions_exact_name_wins_over_its_class_except_in_rules(workspace):
    workspace.record(workspace.build("region_classes.cpp"))
    workspace.check("ticktree check --budget 'calls Frame == 100' --budget 'calls Frame:* == 200'")
    assert ": 100 timed calls" in workspace.check("ticktree calls --slowest Frame").stdout
    assert "Frame:Input" not in workspace.check("ticktree top --hide Frame").stdout


def test_answers_name_the_function_that_matters(workspace):
    program = workspace.build("commands.cpp")
    workspace.record(program)
    assert "... > delete_command > ... > free_entry" in workspace.check(
        "ticktree why Server::dispatch").stdout
    assert "delete_command" in workspace.check("ticktree calls --slowest '*_command' -n 100").stdout
    assert workspace.report("--collect Store::open").calls["app::Store::open"] == 1
    assert workspace.record(program, "--collect Store::open").calls["app::Store::open"] == 1
    assert not workspace.report("--collect ::Store::open").rows("app::Store::open")


def test_why_tells_the_methods_of_two_classes_apart(workspace):
    workspace.record(workspace.build("comparators.cpp"))
    why = workspace.check("ticktree why get").stdout
    classes = re.findall(r"get > (\w{8}).*Compare$", why, re.M)
    assert sorted(classes) == ["Bytewise", "Internal"]


def test_a_note_follows_only_the_answers_that_it_bears_on(workspace):
    program = workspace.build("forked_request.c")
    note = "had not returned"
    assert note in workspace.check(f"ticktree run {program}").stderr
    for command in ("report", "top", "tree", "callers handle", "calls", "calls --slowest handle"):
        assert (note in workspace.check(f"ticktree {command}").stdout) == (command == "report")


def test_a_negative_moment_is_counted_back_from_the_end(workspace):
    whole = workspace.record(workspace.build("region_classes.cpp")).json
    last = workspace.report("--from -50ms").json
    assert 0 < last["calls"] < whole["calls"] / 3
    assert abs(last["duration_ns"] - 50e6) < 0.1 * whole["duration_ns"]
    assert workspace.report("--from -1h").json["calls"] == whole["calls"]
    assert workspace.report("--to -50ms").json["calls"] + last["calls"] == whole["calls"]


def test_an_inverted_tree_is_as_long_however_deep_the_recursion(workspace):
    program = workspace.build("nesting.c")

    def lines(depth):
        workspace.record(f"{program} {depth}")
        return workspace.check("ticktree tree --inverted --min-share 0").stdout.splitlines()

    shallow = lines(10)
    assert len(lines(1000)) == len(shallow) < 50
    assert any("expression (recursive" in line for line in shallow)


def test_callgrind_annotate_counts_recursion_once_in_the_sources_folder(workspace):
    workspace.record(f"{workspace.build('nesting.c')} 10")
    workspace.check("ticktree report -o out.callgrind")
    text = workspace.check("callgrind_annotate --inclusive=yes --threshold=100 --auto=no "
                           "out.callgrind").stdout
    assert len(re.findall(r":expression\b", text)) == 1
    assert max(map(float, re.findall(r"\( *([\d.]+)%\)", text))) == 100
    assert "expression(depth - 1)" in workspace.check("callgrind_annotate out.callgrind").stdout


def test_odd_characters_reach_neither_the_terminal_nor_an_svg(workspace):
    workspace.check(f"ticktree run -o a.ticks --leaks --waits {workspace.build('odd_characters.c')}"
                    " 2> said")
    for command in ("report", "top --by-thread", "tree --inverted", "callers 'region*'", "calls",
                    "calls --last 2", "calls --slowest 'region*' --call 1", "why 'region*'",
                    "calls --slowest 'region*'", "memory", "memory --by tag", "leaks", "waits",
                    "advise", "diff a.ticks a.ticks", "diff --format markdown a.ticks a.ticks",
                    "top --thread none", "callers regoin", "top --from markr"):
        workspace.run(f"ticktree {command} >> said 2>&1")
    said = (workspace / "said").read_bytes().decode()
    assert r"region \u009b31m \u202e \ufffe \x9b \x1b" in said
    assert not re.search("[\x1b\x80-\x9f\u202e\ufffe]", said)
    workspace.check("ticktree report -o out.svg")
    assert r"\u202e \ufffe" in minidom.parse(str(workspace / "out.svg")).toxml()


@pytest.mark.skipif(not shutil.which("rustc"), reason="rustc is not installed")
@pytest.mark.parametrize("mangling", ["", "-Csymbol-mangling-version=v0"])
def test_rusts_frames_have_readable_names_and_stay_apart(workspace, mangling):
    workspace.add("ledger.rs")
    workspace.check(f"{shutil.which('rustc')} --crate-type staticlib -g -Copt-level=1 {mangling} "
                    "ledger.rs")
    workspace.record(workspace.build("ledger.c", "libledger.a"), "--leaks")
    text = workspace.check("ticktree leaks").stdout
    assert "ledger::Ledger::record" in text and "ledger::Journal::record" in text
    assert not re.search(r"\$LT\$|\b_R[A-Z]|::h[0-9a-f]{16}", text)
