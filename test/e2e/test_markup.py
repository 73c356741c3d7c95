"""<ticktree.h>, and the readers' filters."""
import pytest

from harness.installation import REPOSITORY

STRICT = ("-Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wdouble-promotion"
          " -Werror")
LANGUAGES = ["gcc -std=c99", "clang -std=c99", "g++ -x c++ -std=c++11 -Wold-style-cast",
             "clang++ -x c++ -std=c++20 -Wold-style-cast"]


def diagnostics(profile):
    return {row["name"]: row["count"] for row in profile.diagnostics}


@pytest.mark.parametrize("language", LANGUAGES)
def test_header_is_clean_and_records_everything(workspace, language):
    profile = workspace.record(workspace.build("markup.c", STRICT, f"ticktree cc {language}"))
    assert profile.edges["Level:0", "leaf"] == profile.edges["main", "Level:1"] == 2
    assert {row["name"]: row["last"] for row in profile.json["values"]} == {
        "signed": -1, "unsigned": 2**64 - 1, "float": 0.25, "double": 1.5, "size": 16}
    assert profile.rows("half", "markers")[0]["color"] == "#010203"
    assert profile.json["threads"][0]["name"] == "a name longer than fifteen"
    assert diagnostics(profile) == {"unclosed_regions": 1, "unmatched_region_ends": 1}


@pytest.mark.parametrize("language", LANGUAGES)
def test_disabled_header_evaluates_nothing_and_needs_no_library(workspace, language):
    flags = f"{STRICT} -DTICKTREE_DISABLE $(pkg-config --cflags ticktree)"
    assert workspace.check(workspace.build("markup.c", flags, language)).stdout == "0\n"


def test_regions_need_no_instrumentation(workspace):
    profile = workspace.record(
        workspace.build("markup.c", "$(pkg-config --cflags --libs ticktree)", "gcc"))
    assert +profile.calls == {"Level:0": 2, "Level:1": 2, "Forgotten": 1}
    assert not profile.diagnostics


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("flags", ["", "-DTICKTREE_DISABLE"])
def test_the_same_code_compiles_with_and_without_the_header(workspace, compiler, flags):
    workspace.check(workspace.build(
        "odd_markup.cpp", f"-std=c++17 -Wall -Wextra -Werror {flags} $INCLUDES $LIBS", compiler))


def test_macros_that_become_jumps_keep_their_kinds(workspace):
    profile = workspace.record(workspace.build("odd_markup.cpp", "$INCLUDES $LIBS", "g++"))
    assert profile.calls["load"] == profile.rows("load", "markers")[0]["count"] == 1
    assert profile.rows("load", "values")[0]["count"] == 1


def test_a_hidden_root_leaves_the_same_tree_while_recording_and_reporting(workspace):
    program = workspace.build("calls.c")
    recorded = workspace.record(program, "--hide main")
    workspace.record(program)
    reported = workspace.report("--hide main")
    assert (reported.calls, reported.edges) == (recorded.calls, recorded.edges)
    assert not reported.rows("(not collected)")


def test_pause_drops_calls_but_keeps_callers_right(workspace):
    profile = workspace.record(workspace.build("markup.c"))
    assert (profile.calls["leaf"], profile.calls["resumes_inside"]) == (6, 0)
    assert profile.edges["resumes_inside", "leaf"] == 1
    assert profile.function("(not collected)")["self_ns"] > 0


def test_readers_cut_between_markers_and_roll_regions_up(workspace):
    workspace.record(workspace.build("markup.c"))
    assert +workspace.report("--from half --to done --roll-up 1").calls == {"Level": 2, "leaf": 2}
    assert "half" in workspace.run("ticktree top --from halve").stderr


def test_values_and_markers_show_where_they_were_logged(workspace):
    workspace.record(workspace.build("markup.c"))
    for view in ("tree --min-share 0", "calls"):
        text = workspace.check(f"ticktree {view}").stdout
        assert "float = 0.25" in text and "! half" in text and "[Level:1]" in text


def test_readers_filter_by_thread_and_process(workspace):
    whole = workspace.record(workspace.build("random_calls.cpp") + " 1 1000")
    parts = [workspace.report(f"--thread {thread['tid']} --process 'random_*'")
             for thread in whole.json["threads"]]
    assert parts[0].calls + parts[1].calls == +whole.calls
    assert parts[0].calls["walk"] == 1
    for wrong in ("--thread nobody", "--process nothing"):
        result = workspace.run(f"ticktree calls {wrong}")
        assert result.status == 1 and "random_calls" in result.stderr


def test_uncollected_calls_take_no_space(workspace):
    workspace.record(f"{workspace.build('calls.c')} 5000000", "--skip work")
    assert (workspace / "recorded.ticks").stat().st_size < 5000


def test_rules_reach_libraries_that_are_loaded_later(workspace):
    case = REPOSITORY / "test/scenarios/programs/dlopen-address-reuse"
    workspace.add(*case.glob("*.c"))
    workspace.check(
        "for l in alpha omega; do ticktree cc gcc -O2 -fPIC -shared $l.c -o lib$l.so; done")
    profile = workspace.record(workspace.build(case / "main.c"), "--collect alpha_run")
    assert +profile.calls == {"alpha_run": 2, "alpha_step": 7}


def test_example_rules_split_the_sorts_between_them(workspace):
    program = workspace.build(REPOSITORY / "examples/sorts.cpp") + " 300"
    whole = workspace.record(program).calls
    only, others = (workspace.record(program, f"--rules '{REPOSITORY}/examples/{name}.rules'").calls
                    for name in ("only-quicksort", "all-but-quicksort"))
    assert only + others == +whole
    assert (only["quick_sort"], only["heap_sort"], others["quick_sort"]) == (1, 0, 0)


@pytest.mark.parametrize("compiler", ["g++", "--every-function g++", "clang++"])
def test_regions_end_with_their_scope_when_nothing_is_inlined(workspace, compiler):
    program = workspace.build("regions_in_a_loop.cpp", "-O0 -w", f"ticktree cc {compiler}")
    profile = workspace.record(program)
    assert dict(profile.edges) == {
        ("main", "Outer"): 100, ("Outer", "Inner"): 100, ("Inner", "inside"): 100,
        ("main", "after"): 101, ("main", "nest"): 1, ("nest", "Nest"): 3, ("Nest", "nest"): 2}
    assert profile.diagnostics == []
