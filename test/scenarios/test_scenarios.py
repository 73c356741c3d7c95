"""Small programs whose right profile is known. docs/testing.md describes case.json.

Every GROUP/CASE/case.json below this folder is a test, once for each toolchain.
"""
import json
import shutil
from pathlib import Path

import pytest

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
COMBINATIONS = ["--adaptive-exact --leaks", "--mode summary --clock os --default on --skip absent",
                "--mode flight --memory"]
FIELD_TABLES = ("functions", "values", "markers", "memory_tags")


def load(folder):
    return json.loads((folder / "case.json").read_text(encoding="utf-8"))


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


def graph_faults(case, profile):
    for name, count in case.get("calls", {}).items():
        if profile.calls[name] != count:
            yield f"{name}: {profile.calls[name]} calls, not {count}"
    absent = [[*pair, 0] for pair in case.get("absent", [])]
    for caller, callee, count in case.get("edges", []) + absent:
        if profile.edges[caller, callee] != count:
            yield f"{caller} -> {callee}: {profile.edges[caller, callee]} calls, not {count}"


def field_faults(case, profile):
    for table in FIELD_TABLES:
        for name, fields in case.get(table, {}).items():
            for field, wanted in fields.items():
                low, high = wanted if isinstance(wanted, list) else (wanted, wanted)
                found = [row[field] for row in profile.rows(name, table) if field in row]
                if not found or not low <= sum(found) <= high:
                    yield f"{name}: {field} is {sum(found) if found else 'missing'}, not {wanted}"


@pytest.mark.parametrize("folder, toolchain, level", list(variants()))
def test_profile_is_right(workspace, pytestconfig, folder, toolchain, level):
    check_case(workspace, pytestconfig, folder, toolchain, level, pytestconfig.option.run_options)


@pytest.mark.parametrize("options", COMBINATIONS)
@pytest.mark.parametrize("name", HARD_CASES)
def test_options_combine_on_the_hard_programs(workspace, pytestconfig, name, options):
    check_case(workspace, pytestconfig, CASES / "programs" / name, "wrapped-gcc", "-O2", options)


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

    profile = workspace.report(f"{case.get('report', '')} case.ticks")
    faults = [*graph_faults(case, profile), *field_faults(case, profile)]
    if faults:
        edges = ", ".join(f"{caller[:40]} -> {callee[:40]} {count}"
                          for (caller, callee), count in profile.edges.most_common(30))
        pytest.fail("\n".join([case["about"], *faults, f"Edges: {edges}",
                               f"Diagnostics: {profile.diagnostics}"]), pytrace=False)
