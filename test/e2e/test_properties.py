"""Seeded random programs: every way of recording gives what really happened."""
import random

import pytest

COMPILERS = ["ticktree cc g++", "ticktree cc clang++", "ticktree cc --every-function clang++"]


def counts(profile):
    """All that does not depend on the clock."""
    edges = {pair: count for pair, count in profile.edges.items() if count}
    values = [(row["name"], row["count"], row["min"], row["max"], row["mean"])
              for row in profile.json["values"]]
    markers = [(row["name"], row["count"]) for row in profile.json["markers"]]
    return +profile.calls, edges, values, markers


def random_rules(generator):
    rules = [f"--{generator.choice(['collect', 'skip'])} {name}"
             for name in generator.sample(["f0", "f1", "f2", "f3", "f4", "Game", "walk"], 3)]
    return " ".join(rules + generator.choice([[], ["--default on"], ["--default off"]]))


@pytest.mark.parametrize("compiler", COMPILERS)
def test_edges_are_those_that_the_program_counted(workspace, compiler):
    program = workspace.build("random_calls.cpp", compiler=compiler)
    for seed, options in enumerate(["", "--clock os", "--mode summary"]):
        printed = workspace.check(f"ticktree run {options} {program} {seed} 150000").stdout
        profile = workspace.report()
        for caller, callee, count in map(str.split, printed.splitlines()):
            assert profile.edges[caller, callee] == int(count), (options, caller, callee)


def test_counts_hold_when_the_tree_overflows(workspace):
    command = workspace.build("random_calls.cpp") + " 1 150000"
    capped = workspace.record(command, "--max-size 2M")
    assert "tree_overflow" in [row["name"] for row in capped.diagnostics]
    assert +capped.calls == +workspace.record(command).calls


@pytest.mark.parametrize("compiler", COMPILERS)
def test_rules_give_the_same_while_recording_and_while_reporting(workspace, compiler):
    command = workspace.build("random_calls.cpp", compiler=compiler) + " 7 20000"
    workspace.check(f"ticktree run -o full.ticks {command}")
    generator = random.Random(compiler)
    for _ in range(8):
        rules = random_rules(generator)
        expected = counts(workspace.report(f"{rules} full.ticks"))
        mode = generator.choice(["trace", "summary"])
        assert counts(workspace.record(command, f"--mode {mode} {rules}")) == expected, rules


def test_rules_without_the_launcher_give_the_same(workspace):
    command = workspace.build("random_calls.cpp") + " 3 20000"
    workspace.check(f"ticktree run -o full.ticks {command}")
    workspace.check(command, TICKTREE_OUTPUT="t.ticks",
                    TICKTREE_COLLECT="f1;f3", TICKTREE_SKIP="f0")
    expected = workspace.report("--collect f1 --collect f3 --skip f0 full.ticks")
    assert counts(workspace.report("t.ticks")) == counts(expected)


@pytest.mark.parametrize("seed", range(3))
def test_summary_equals_the_folded_trace(workspace, seed):
    command = f"{workspace.build('random_calls.cpp')} {seed} 100000"
    workspace.check(f"ticktree run -o full.ticks {command}")
    workspace.check(f"ticktree run -o summary.ticks --mode summary {command}")
    for rules in ("", random_rules(random.Random(seed))):
        assert (counts(workspace.report(f"{rules} summary.ticks"))
                == counts(workspace.report(f"{rules} full.ticks")))


@pytest.mark.parametrize("compiler", ["ticktree cc gcc", "ticktree cc clang"])
@pytest.mark.parametrize("argument", ["", "jump"])
@pytest.mark.parametrize("rseq", [0, 1])
def test_handler_may_interrupt_any_instruction_of_a_hook(workspace, compiler, argument, rseq):
    program = workspace.build("single_step.c", compiler=compiler)
    handler_calls = int(workspace.check(
        f"GLIBC_TUNABLES=glibc.pthread.rseq={rseq} ticktree run {program} {argument}").stdout)
    profile = workspace.report()
    assert profile.calls["in_handler"] == handler_calls
    assert profile.edges["stepped", "after"] == profile.edges["main", "stepped"] == 500
    assert profile.edges["stepped", "leaf"] == profile.calls["leaf"]
    assert profile.calls["leaf"] == 1000 or argument
    assert profile.edges["leaf", "in_handler"] > 0
    assert not [row for row in profile.diagnostics if row["severity"] == "warning"]
