"""Small programs whose right profile is known. docs/testing.md describes case.json.

Every GROUP/CASE/case.json below this folder is a test, once for each toolchain.
"""
import os
import platform
import random
import shutil
from pathlib import Path

import pytest

from harness.ports import checked_build
from harness.scenario import assert_right, load

CASES = Path(__file__).parent
TOOLCHAINS = {
    "gcc": ("gcc", "g++", "-finstrument-functions"),
    "clang": ("clang", "clang++", "-finstrument-functions"),
    "clang-after-inlining": ("clang", "clang++", "-finstrument-functions-after-inlining"),
    "wrapped-gcc": ("gcc", "g++", ""),
}
# One for each shape of hook: without inlining, the other two add little.
UNOPTIMISED_TOOLCHAINS = ("clang", "wrapped-gcc")
HARD_CASES = ["daemonize", "exception-destructors", "fibers", "fork", "longjmp", "pthread-cancel",
              "signal-timer", "vfork"]
COMBINATIONS = ["--adaptive-exact --leaks --sampler timer", "--adaptive --sampler perf",
                "--mode summary --clock os --default on --skip absent --sampler off",
                "--mode flight --memory"]
if platform.machine() == "x86_64":
    COMBINATIONS[-1] += " --waits --imports '*'"
SEEDS = int(os.environ.get("TICKTREE_TEST_SEEDS", "0")) or 2
# One of each row is drawn.
CHOICES = [["", "", "--mode summary", "--mode flight", "--max-size 2M", "--keep-slowest main:1",
            "--leaks", "--leaks", "--mode off"],
           ["", "--adaptive", "--adaptive-exact"],
           ["", "--sampler perf", "--sampler timer", "--sampler off", "--sample-event page-faults"],
           ["", "--memory"], ["", "", "--clock os"], ["", "", "--snapshot-signal USR2"],
           ["", "--default on --skip absent"], ["", "", "--no-children"]]
if platform.machine() == "x86_64":
    CHOICES[0].append("--mode standby")
    CHOICES += [["", "--waits"], ["", "--imports '*'"], ["", "--args '*'"]]
SEVERAL_PROCESSES = ["daemonize", "fork", "vfork"]


@pytest.fixture(scope="module")
def checked_runtime(installation, build_dir):
    return checked_build(installation, build_dir)


def variants():
    for folder in sorted(path.parent for path in CASES.glob("*/*/case.json")):
        case = load(folder)
        for toolchain in case.get("compilers", TOOLCHAINS):
            both = toolchain in UNOPTIMISED_TOOLCHAINS and not case.get("optimised_only")
            for level in ("-O2", "-O0") if both else ("-O2",):
                yield pytest.param(folder, toolchain, level,
                                   id=f"{folder.parent.name}/{folder.name}-{toolchain}{level}")


def build(workspace, case, toolchain, level, native):
    cc, cxx, hooks = TOOLCHAINS[toolchain]
    includes = workspace.environment["INCLUDES"]
    plain = {"CC": cc, "CXX": cxx, "FLAGS": f"{hooks} {includes}"}
    if native:
        plain |= {"FLAGS": f"-DTICKTREE_DISABLE {includes}", "LIBS": ""}
    wrapped = {"CC": f"ticktree cc {cc}", "CXX": f"ticktree cc {cxx}", "FLAGS": "", "LIBS": ""}
    for line in case["build"]:
        wrap = toolchain == "wrapped-gcc" and not native and ("$FLAGS" in line or "$LIBS" in line)
        workspace.check(line.replace("-O2", level), **(wrapped if wrap else plain))


@pytest.mark.parametrize("folder, toolchain, level", list(variants()))
def test_profile_is_right(workspace, pytestconfig, folder, toolchain, level):
    check_case(workspace, pytestconfig, folder, toolchain, level, pytestconfig.option.run_options)


@pytest.mark.parametrize("options", COMBINATIONS)
@pytest.mark.parametrize("name", HARD_CASES)
def test_options_combine_on_the_hard_programs(workspace, pytestconfig, name, options):
    check_case(workspace, pytestconfig, CASES / "programs" / name, "wrapped-gcc", "-O2", options)


@pytest.mark.parametrize("options", ["--sampler perf", "--adaptive --sampler timer"])
@pytest.mark.parametrize("folder", [path.parent for path in sorted(CASES.glob("*/*/case.json"))],
                         ids=lambda folder: folder.name)
def test_checked_runtime_finds_nothing_amiss(workspace, pytestconfig, checked_runtime, folder,
                                             options):
    toolchain = [*load(folder).get("compilers", TOOLCHAINS)][-1]
    workspace.environment |= checked_runtime.environment
    check_case(workspace, pytestconfig, folder, toolchain, "-O2", options)


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("name", HARD_CASES)
def test_random_options_combine_in_the_checked_runtime(workspace, pytestconfig, checked_runtime,
                                                       name, seed):
    """TICKTREE_TEST_SEEDS=50 tries more."""
    generator = random.Random(f"{name} {seed}")
    options = " ".join(generator.choice(row) for row in CHOICES)
    if "--mode summary" in options:  # It keeps no single calls, and refuses this.
        options = options.replace("--args '*'", "")
    toolchain = generator.choice([*load(CASES / "programs" / name).get("compilers", TOOLCHAINS)])
    print(toolchain, options)
    workspace.environment |= checked_runtime.environment
    check_case(workspace, pytestconfig, CASES / "programs" / name, toolchain, "-O2", options)


def check_case(workspace, pytestconfig, folder, toolchain, level, run_options):
    case = load(folder)
    if "cpu" in case and case["cpu"] not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"this processor has no {case['cpu']}")
    native = pytestconfig.option.native
    shutil.copytree(folder, workspace.folder, dirs_exist_ok=True)
    build(workspace, case, toolchain, level, native)

    options = f"{run_options} {case.get('options', '')}"
    launcher = "" if native else f"ticktree run -o case.ticks {options} --"
    result = workspace.run(f"exec {launcher} {case['run']}")
    assert (result.status, result.stdout) == (case["exit"], case["stdout"]), result.stderr
    if native:
        return
    if "--mode off" in options or "--mode standby" in options:
        assert not list(workspace.folder.glob("*.ticks*"))
        return

    profile = workspace.report(f"{case.get('report', '')} case.ticks")
    if "--no-children" in options and folder.name in SEVERAL_PROCESSES:
        assert len(profile.json["processes"]) == profile.calls["main"] == 1
    else:
        assert_right(case, profile)
