"""`ticktree attach`, on a program that is on standby."""
import os
import random
import re
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from harness.server import PROGRAMS, STANDBY, Server, attached, begin_attach, has_trace_open
from harness.workspace import wait_until

COMPILERS = ["ticktree cc gcc", "ticktree cc clang", "ticktree cc --every-function gcc",
             "ticktree cc gcc -static"]
OPTIONS = ["", "--mode summary", "--mode flight", "--adaptive", "--adaptive-exact", "--sampler off",
           "--clock os", "--adaptive --keep-slowest batch:2"]


def names(profile):
    return {row["name"] for row in profile.diagnostics}


def assert_exact(profile, requests):
    assert profile.edges["batch", "handle"] == profile.calls["handle"] == requests
    assert profile.edges["handle", "parse"] == profile.calls["parse"] == 2 * requests
    assert profile.edges["serve", "obey"] == profile.calls["obey"] > 0
    assert ("main", "serve") in profile.edges and profile.calls["serve"] == 0
    assert not [row for row in profile.diagnostics if row["severity"] == "warning"]
    assert "repaired_frames" not in names(profile)


def build_plugin(workspace):
    workspace.add(PROGRAMS / "plugin.c")
    workspace.check("ticktree cc gcc -O2 -g -shared -fPIC plugin.c -o plugin.so")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_each_attachment_has_its_own_calls_under_the_true_callers(workspace, compiler):
    server = Server(workspace, compiler=compiler)
    for round_, options in enumerate(OPTIONS):
        skipped = server.do("batch")
        assert skipped != server.first_code
        with attached(workspace, server.pid, options):
            assert server.do("batch", 1) == server.first_code
            server.do("batch", 50000 + round_)
        assert_exact(workspace.report("attached.ticks"), 50001 + round_)
        assert server.do("batch") == skipped and not has_trace_open(server.pid)
    server.quit()
    assert not list(workspace.folder.glob("*.raw"))


def test_rules_hold_for_one_attachment_and_see_open_calls(workspace):
    server = Server(workspace)
    for options, handles, parses in [("--default off --collect parse", 0, 2000),
                                     ("--skip handle", 0, 0), ("--hide handle", 0, 2000),
                                     ("--default off --collect serve", 1000, 2000),
                                     ("", 1000, 2000)]:
        with attached(workspace, server.pid, options):
            server.do("batch")
        calls = workspace.report("attached.ticks").calls
        assert (calls["handle"], calls["parse"]) == (handles, parses), options


def test_arguments_are_recorded_by_the_attachment_that_asks(workspace):
    server = Server(workspace)
    for options, requests in [("--args batch", 4321), ("", 55), ("--adaptive --args batch", 987)]:
        with attached(workspace, server.pid, options):
            server.do("batch", requests)
        said = workspace.check("ticktree calls --slowest batch attached.ticks").stdout
        assert bool(re.search(rf"requests ?= ?{requests}", said.replace(",", ""))) == bool(options)


def test_plugin_that_was_patched_on_standby_is_counted(workspace):
    build_plugin(workspace)
    server = Server(workspace)
    for options in ["", "--adaptive", ""]:
        server.do("plugin")
        with attached(workspace, server.pid, options):
            for _ in range(40):
                server.do("plugin")
        assert workspace.report("attached.ticks").edges["plugged", "step"] == 40000


def test_thread_stuck_in_a_loop_is_found_and_an_idle_one_is_counted(workspace):
    server = Server(workspace)
    server.do("spin")
    server.do("sleep")
    with attached(workspace, server.pid):
        wait_until(lambda: workspace.report("attached.ticks.raw").rows("spin"))
    profile = workspace.report("attached.ticks")
    assert ("spinner", "spin") in profile.edges and profile.function("spin")["self_ns"] > 0
    assert [row["count"] for row in profile.diagnostics if row["name"] == "idle_threads"] == [1]


def test_cancelling_a_thread_does_not_take_the_signal_away(workspace):
    server = Server(workspace)
    server.do("cancel")
    with attached(workspace, server.pid):
        server.do("batch")
        server.do("cancel")
    assert workspace.report("attached.ticks").calls["handle"] == 1000


@pytest.mark.parametrize("options, handles", [("", 1500), ("--no-children", 1000)])
def test_children_are_recorded_unless_unwanted(workspace, options, handles):
    server = Server(workspace)
    server.do("fork")
    with attached(workspace, server.pid, options):
        server.do("fork", 500)
        server.do("batch")
    assert workspace.report("attached.ticks").calls["handle"] == handles


def test_for_ends_by_itself_and_the_programs_end_ends_it_sooner(workspace):
    server = Server(workspace)
    said = workspace.check(f"ticktree attach {server.pid} --for 20ms").stderr
    assert "Saved server.ticks" in said
    job = begin_attach(workspace, server.pid, "--for 1h")
    server.do("batch")
    server.quit()
    assert job.wait().status == 0
    assert workspace.report("attached.ticks").calls["handle"] == 1000


@pytest.mark.parametrize("is_busy", [False, True])
def test_program_outlives_a_killed_attach(workspace, is_busy):
    server = Server(workspace)
    skipped = server.do("batch")
    job = begin_attach(workspace, server.pid)
    server.do("batch", 777)
    job.stop()
    if is_busy:
        wait_until(lambda: server.do("batch", 100000) == skipped)
        assert not has_trace_open(server.pid)
    with attached(workspace, server.pid):
        server.do("batch")
    assert_exact(workspace.report("attached.ticks"), 1000)
    assert workspace.report("attached.ticks.old").calls["handle"] >= 777


def test_program_that_cannot_write_goes_back_to_standby(workspace):
    server = Server(workspace, f"prlimit --fsize=3000000 {STANDBY}")
    skipped = server.do("batch")
    job = begin_attach(workspace, server.pid)
    wait_until(lambda: server.do("batch", 100000) == skipped)
    assert job.wait().status == 0 and not has_trace_open(server.pid)
    assert "detached_early" in names(workspace.report("attached.ticks"))
    with attached(workspace, server.pid, "--mode summary"):
        server.do("batch")
    assert_exact(workspace.report("attached.ticks"), 1000)


def memory_use(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return (int(re.search(r"RssAnon:\s*(\d+)", status)[1]),
            len(Path(f"/proc/{pid}/maps").read_text().splitlines()),
            len(os.listdir(f"/proc/{pid}/fd")))


def test_many_attachments_under_threads_forks_and_plugins_leave_no_growth(workspace):
    build_plugin(workspace)
    job = workspace.start(f"exec {STANDBY} {workspace.build(PROGRAMS / 'churn.c')}")
    wait_until((workspace / "serving").exists)
    rounds = int(os.environ.get("ATTACHMENTS", "24"))
    choices = OPTIONS[:-1] + ["--adaptive --keep-slowest handle:2", "--skip worker",
                              "--args leaf"]
    chance = random.Random(1)
    uses = []
    for options in choices + [chance.choice(choices) for _ in range(rounds)]:
        workspace.check(f"ticktree attach {job.pid} -q --for 20ms -o t.ticks {options}")
        uses.append(memory_use(job.pid))
        profile = workspace.report("t.ticks")
        assert not [row for row in profile.diagnostics if row["severity"] == "warning"
                    and row["name"] != "unmatched_rules"], options
        assert profile.edges["handle", "leaf"] == profile.calls["leaf"], options
    (workspace / "stop").touch()
    assert job.wait().status == 0
    early, late = uses[len(choices):][:4], uses[-4:]
    for kind, slack in enumerate([1024, 16, 0]):
        assert min(use[kind] for use in late) <= max(use[kind] for use in early) + slack, uses


def refusal(workspace, arguments):
    result = workspace.run(f"ticktree attach {arguments}")
    assert result.status != 0 and not list(workspace.folder.glob("server.ticks*"))
    return result.stderr


def test_what_cannot_be_attached_to_is_left_as_it_is(workspace):
    plain = workspace.start("exec sleep 100")
    wait_until(lambda: "sleep" in os.readlink(f"/proc/{plain.pid}/exe"))
    assert "is not linked with Ticktree" in refusal(workspace, plain.pid)
    assert plain.running()
    assert "there is no process" in refusal(workspace, 4194305)
    server = Server(workspace, "env TICKTREE_MODE=off")
    assert "TICKTREE_MODE=standby" in refusal(workspace, server.pid)
    server.quit()


def test_refusals_name_their_reason(workspace):
    server = Server(workspace)
    for option in ["--memory", "--leaks", "--waits", "--imports malloc", "--exports libc.so.6"]:
        assert "is loaded as the program starts" in refusal(workspace, f"{server.pid} {option}")
    assert "10s" in refusal(workspace, f"{server.pid} --for soon")
    assert "not for `attach`" in refusal(workspace, f"{server.pid} --mode off")
    with attached(workspace, server.pid):
        assert "another `attach`" in refusal(workspace, server.pid)
        server.do("batch")
    assert_exact(workspace.report("attached.ticks"), 1000)
    server.do("sandbox")
    assert "seccomp" in refusal(workspace, server.pid)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be other users")
def test_only_root_and_the_programs_own_user_can_attach(workspace, installation):
    with tempfile.TemporaryDirectory() as folder:
        workspace.folder = Path(folder)
        workspace.folder.chmod(0o777)
        shutil.copytree(installation.prefix, workspace / "prefix", symlinks=True)
        workspace.environment["PATH"] = f"{folder}/prefix/bin:{workspace.environment['PATH']}"
        owner, other = (f"setpriv --reuid={uid} --regid={uid} --clear-groups"
                        for uid in (7001, 7002))
        server = Server(workspace, f"{owner} {STANDBY}")
        attach = f"ticktree attach {server.pid} --for 1ms"
        assert "own user and root" in workspace.run(f"{other} {attach}").stderr
        workspace.check(f"{owner} {attach}")
        with attached(workspace, server.pid):
            server.do("batch")
        assert_exact(workspace.report("attached.ticks"), 1000)
        server.quit()

        for name in ("commands", "replies"):
            (workspace / name).unlink()
        set_uid = f"bash -c 'chown 7002 server && chmod u+s server && exec {owner} $0'"
        server = Server(workspace, set_uid, "ticktree cc --standby gcc")
        assert "set-uid" in workspace.run(f"ticktree attach {server.pid}").stderr
        server.quit()


def test_live_top_attaches_and_lets_go(workspace):
    build_plugin(workspace)
    job = workspace.start(f"exec {STANDBY} {workspace.build(PROGRAMS / 'churn.c')}")
    wait_until((workspace / "serving").exists)
    top = workspace.start(f"exec ticktree top --live {job.pid} > screens")
    wait_until(lambda: (workspace / "screens").exists()
               and (workspace / "screens").read_text().count("calls/s") >= 2)
    top.signal_group(signal.SIGINT)
    assert top.wait().status == 0 and not has_trace_open(job.pid)
    screens = (workspace / "screens").read_text()
    assert re.search(r"p99 +function\n(.*\n)*.* [\d,]{5,} .* leaf", screens)
