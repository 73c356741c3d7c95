"""Calls into DLLs that were not rebuilt, timed through the import table."""
import pytest

from harness.windows import PROGRAMS, build

CALLS = {"mix": 1, "sum": 2, "swap_error": 50000, "for_each": 2, "found_later": 1, "geo::area": 2}


def prepare(workspace, vendor_flags="", vendor_libraries=""):
    """Returns what the program prints when no import is timed."""
    workspace.add(PROGRAMS / "vendor.cpp", PROGRAMS / "importer.cpp")
    workspace.check(f"$CXX {vendor_flags} -O2 -g -shared vendor.cpp -o vendor.dll "
                    f"{vendor_libraries}")
    build(workspace, "importer.cpp", "vendor.dll -lstdc++")
    output = workspace.check("$WINE prog.exe", TICKTREE_OUTPUT="plain.ticks").stdout
    assert output.split()[-3:] == ["50000", "3", "1"]
    return output


def record(workspace, output, **variables):
    assert workspace.check("TICKTREE_OUTPUT=t.ticks $WINE prog.exe", **variables).stdout == output
    return workspace.report("t.ticks")


@pytest.mark.parametrize("toolchain, shape", [("mingw", "Gh-GH"), ("clang-mingw", "Gh")])
def test_calls_are_timed_and_nothing_else_changes(workspace, windows, toolchain, shape):
    windows(toolchain, shape)
    output = prepare(workspace)
    for variables in ({"TICKTREE_IMPORTS": "*", "TICKTREE_MEMORY": "1"},
                      {"TICKTREE_EXPORTS": "*", "TICKTREE_CLOCK": "os"},
                      {"TICKTREE_EXPORTS": "Vendor"}):
        profile = record(workspace, output, **variables)
        assert {name: profile.calls[name] for name in CALLS} == CALLS
        assert (profile.edges["for_each", "throws"], profile.edges["for_each", "jumps"]) == (3, 2)
        assert profile.edges["escape", "geo::area"] == 2
        assert profile.function("mix")["module"] == "vendor.dll"
        assert "Vendor" not in str(profile.diagnostics)
        has_all = "*" in variables.values()
        assert bool(profile.calls["SetLastError"]) == has_all
        assert ("setjmp" in str(profile.diagnostics)) == has_all
    profile = record(workspace, output, TICKTREE_IMPORTS="geo::*;m?x")
    assert {name for name in CALLS if profile.calls[name]} == {"geo::area", "mix"}


@pytest.mark.parametrize("shape", ["cyg", "Gh-GH"])
def test_an_instrumented_function_is_not_counted_twice(workspace, windows, shape):
    windows(shape=shape)
    profile = record(workspace, prepare(workspace, "$FLAGS", "$LIBS"), TICKTREE_EXPORTS="vendor")
    assert {name: profile.calls[name] for name in CALLS} == CALLS
