"""Scenarios on 64-bit Arm, under qemu, reported here."""
import shutil

import pytest

from harness.installation import REPOSITORY
from harness.ports import QEMU, cross_build, use_aarch64
from harness.sampled import build_sampled, check_hookless, check_muted
from harness.scenario import assert_right, load

CASES = """markup/regions-and-values memory/tags programs/abort programs/deep-recursion
programs/dlopen-address-reuse programs/dynamic-frames programs/errno-and-float-state
programs/exception-destructors programs/exception-rethrow programs/fibers programs/fibers-migrating
programs/fork programs/longjmp programs/mutual-tail-calls programs/nested-signals
programs/pthread-exit programs/qsort-callback programs/short-lived-threads programs/sigkill
programs/siglongjmp-from-timer programs/signal-altstack programs/signal-timer
programs/static-executable""".split()


@pytest.fixture(scope="session")
def runtime(build_dir):
    return cross_build("aarch64-linux", build_dir)


@pytest.mark.parametrize("name", CASES)
def test_profile_is_right(workspace, runtime, name):
    folder = REPOSITORY / "test" / "scenarios" / name
    case = load(folder)
    shutil.copytree(folder, workspace.folder, dirs_exist_ok=True)
    follows_heap = case.get("options") == "--memory"
    libraries = runtime.environment["LIBS"] + (" -lticktree_heap" if follows_heap else "")
    for line in case["build"]:
        workspace.check(line, CC="aarch64-linux-gnu-gcc", CXX="aarch64-linux-gnu-g++",
                        FLAGS=f"-finstrument-functions {runtime.environment['INCLUDES']}",
                        LIBS=libraries)
    result = workspace.run(f"exec qemu-aarch64 -L /usr/aarch64-linux-gnu {case['run']}",
                           TICKTREE_CLOCK="tsc", TICKTREE_MEMORY=str(int(follows_heap)))
    assert (result.status, result.stdout) == (case["exit"], case["stdout"]), result.stderr
    assert_right(case, workspace.report(f"{case.get('report', '')} *.ticks"))


def test_every_object_that_users_link_keeps_branch_protection(workspace, runtime):
    for archive in ("libticktree.a", "libticktree_stubs.a"):
        members = workspace.check(f"readelf -n {runtime.prefix}/lib/{archive}").stdout
        assert members.count("BTI, PAC") == members.count("File: ") > 0


@pytest.mark.parametrize("way", ["valloc", "pages"])
def test_leak_scan_goes_by_the_real_page_size(workspace, runtime, way):
    workspace.build(REPOSITORY / "test/heap/programs/hard_hosts.c",
                    f"-finstrument-functions {runtime.environment['LIBS']} -lticktree_heap",
                    "aarch64-linux-gnu-gcc")
    workspace.check(f"qemu-aarch64 -L /usr/aarch64-linux-gnu ./hard_hosts {way}",
                    TICKTREE_LEAKS="1")
    memory = workspace.report().json["memory"]
    assert memory["lost_bytes"] in (0, 777)  # qemu's own copy of the registers may hide it.
    assert way != "valloc" or memory["allocated_bytes"] == 777 + 4096 + 100


@pytest.mark.parametrize("kind, check, flags", [
    ("muted", check_muted, ""), ("hookless", check_hookless, "-mbranch-protection=standard")])
def test_samples_give_time_to_what_has_no_frame(workspace, build_dir, kind, check, flags):
    use_aarch64(workspace, build_dir)
    workspace.environment["CC"] += f" {flags}"
    build_sampled(workspace, "prog")
    workspace.check(f"{QEMU} ./prog {kind}", TICKTREE_ADAPTIVE="1", TICKTREE_OUTPUT="t.ticks")
    check(workspace)


@pytest.mark.parametrize("trap", ["resets_handlers", "has_signal_stack", "cancels"])
def test_program_is_sampled_and_sees_nothing(workspace, build_dir, trap):
    use_aarch64(workspace, build_dir)
    workspace.build(REPOSITORY / "test/sampling/programs/host.c", "$FLAGS $LIBS", "$CC")
    workspace.check(f"{QEMU} ./host {trap}", TICKTREE_OUTPUT="t.ticks")
    profile = workspace.report("t.ticks")
    assert sum(row.get("samples", 0) for row in profile.json["functions"]) >= 3
    assert "unsampled_threads" not in str(profile.diagnostics)
