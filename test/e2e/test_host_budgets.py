"""The runtime spends next to none of what the system rations: mappings and locked memory."""
import os

import pytest

# Root is exempt from the limit on locked memory.
LIMITED = ("ulimit -l 8192; MALLOC_ARENA_MAX=1 "
           + ("setpriv --bounding-set -ipc_lock --inh-caps -ipc_lock" if os.geteuid() == 0 else ""))


def extra_use(workspace, what, options=""):
    native = workspace.check(f"{LIMITED} {workspace.build('budgets.c', compiler='gcc')} {what}")
    recorded = workspace.check(f"{LIMITED} ticktree run {options} {workspace.build('budgets.c')}"
                               f" {what}")
    return int(recorded.stdout) - int(native.stdout)


@pytest.mark.parametrize("what, function", [("fibers", "yield"), ("threads", "park")])
def test_a_thousand_of_them_cost_few_mappings(workspace, what, function):
    assert extra_use(workspace, what) < 100
    assert workspace.report().calls[function] == 1000


@pytest.mark.parametrize("options", ["", "--mode flight", "--leaks"])
def test_our_mappings_are_not_locked_with_the_hosts(workspace, options):
    assert extra_use(workspace, "locked", options) < 64
    assert workspace.report().calls["park"] == 4


@pytest.mark.parametrize("options", ["", "--mode summary", "--mode flight", "--memory", "--leaks"])
def test_program_that_locks_all_its_pages_runs_and_is_recorded(workspace, options):
    program = workspace.build("locks_its_pages.c")
    result = workspace.check(f"{LIMITED} ticktree run -q {options} {program}")
    assert (result.stdout, result.stderr) == ("ok\n", "")
    assert workspace.report().edges["audio_thread", "mix"] == 1000
