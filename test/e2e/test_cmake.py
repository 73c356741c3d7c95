"""The CMake package, FetchContent and the runtime-only build, from a user's own project."""
import json
import shutil

import pytest

from harness.installation import REPOSITORY, Installation

CONFIGURE = "cmake -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
NO_DEPENDENCIES = " ".join(f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON"
                           for name in ("fmt", "CLI11", "nlohmann_json", "GTest", "benchmark"))
FIND = "find_package(ticktree 0.1 REQUIRED)"
APP = "add_executable(app calls.c)\nticktree_instrument(app)"


def build_project(workspace, *lines, options="", **variables):
    workspace.add("calls.c", "inlined.c", "resolver.c")
    (workspace / "CMakeLists.txt").write_text(
        "\n".join(["cmake_minimum_required(VERSION 3.22)", "project(user C)", *lines, ""]))
    workspace.check(f"{CONFIGURE} -B build {options} && cmake --build build", **variables)


def recorded_calls(workspace, program):
    workspace.check(f"rm -f *.ticks && build/{program}")
    return workspace.report().calls


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_find_package_instruments_every_kind_of_target(workspace, compiler):
    build_project(workspace, FIND, """
        add_executable(after inlined.c)
        target_link_libraries(after m)
        ticktree_instrument(after)
        add_executable(every inlined.c)
        target_link_libraries(every PRIVATE m)
        ticktree_instrument(every EVERY_FUNCTION)
        foreach(kind STATIC SHARED OBJECT)
          add_library(${kind}_library ${kind} calls.c)
          target_compile_definitions(${kind}_library PRIVATE main=library_main)
          ticktree_instrument(${kind}_library)
          file(WRITE ${CMAKE_BINARY_DIR}/host.c
               "int library_main(int, char**); int main(void) { return library_main(0, 0); }")
          add_executable(${kind} ${CMAKE_BINARY_DIR}/host.c)
          target_link_libraries(${kind} PRIVATE ${kind}_library)
        endforeach()
        foreach(flag static static-pie flto)
          add_executable(${flag} calls.c)
          ticktree_instrument(${flag})
          target_link_options(${flag} PRIVATE -${flag})
        endforeach()
        target_compile_options(flto PRIVATE -flto)
        add_executable(resolver resolver.c)
        ticktree_instrument(resolver)
        set_target_properties(resolver PROPERTIES POSITION_INDEPENDENT_CODE ON)""", CC=compiler)
    after, every = recorded_calls(workspace, "after"), recorded_calls(workspace, "every")
    assert (after["tiny"], after["twin_b"], every["tiny"]) == (0, 2, 5)
    for program in ("STATIC", "SHARED", "OBJECT", "static", "static-pie", "flto"):
        assert recorded_calls(workspace, program)["leaf"] == 1000, program
    assert recorded_calls(workspace, "resolver")["chosen"] == 2


OWN_FLAGS = "target_compile_options(app PRIVATE $FLAG)"
INHERITED_FLAGS = """add_library(options INTERFACE)
    target_compile_options(options INTERFACE $<$<COMPILE_LANGUAGE:C>:$FLAG>)
    target_link_libraries(app PRIVATE options)"""


@pytest.mark.parametrize("compiler, flag, lines", [
    ("gcc", "-O1", OWN_FLAGS), ("clang", "-O1", OWN_FLAGS), ("gcc", "-masm=intel", OWN_FLAGS),
    ("gcc", "-fsplit-stack", INHERITED_FLAGS), ("clang", "-pg", "set(CMAKE_C_FLAGS $FLAG)"),
    ("gcc", "-finstrument-functions -pg", OWN_FLAGS),
    ("gcc", "-foptimize-sibling-calls", OWN_FLAGS),
], ids=lambda value: value.split("(")[0])
def test_ticktree_instrument_uses_the_flags_of_cc(workspace, compiler, flag, lines):
    build_project(workspace, FIND, APP, lines.replace("$FLAG", flag), CC=compiler)
    spy = workspace / "spy"
    spy.write_text(f'#!/bin/sh\necho "$@" > spied\nexec {compiler} "$@"\n')
    spy.chmod(0o755)
    workspace.check(f"ticktree cc ./spy {flag} -c calls.c")

    def hook_flags(command):
        return sorted(word for word in command.split() if word.startswith(("-f", "-m")))

    commands = json.loads((workspace / "build/compile_commands.json").read_text())
    assert hook_flags(commands[0]["command"]) == hook_flags((workspace / "spied").read_text()) != []


def test_cmake_accepts_cc_as_its_compiler(workspace):
    build_project(workspace, "add_executable(app calls.c)", CC="ticktree cc gcc")
    assert recorded_calls(workspace, "app")["leaf"] == 1000


def test_fetch_content_needs_no_dependency_and_builds_no_test(workspace):
    shutil.copytree(REPOSITORY, workspace / "upstream", ignore=shutil.ignore_patterns(
        ".*", "build", "node_modules", "*.ticks*"))
    workspace.check("cd upstream && git init -q -b main && git add -A"
                    " && git -c user.name=test -c user.email=test@example.org commit -qm Import")
    build_project(workspace, "include(CTest)", "include(FetchContent)",
                  f'FetchContent_Declare(ticktree GIT_REPOSITORY "{workspace / "upstream"}"'
                  " GIT_TAG main)", "FetchContent_MakeAvailable(ticktree)", APP,
                  options=NO_DEPENDENCIES)
    assert "Total Tests: 0" in workspace.check("ctest --test-dir build -N").stdout
    assert recorded_calls(workspace, "app")["leaf"] == 1000


def test_runtime_only_build_installs_a_working_runtime_and_no_command(workspace):
    workspace.check(f"{CONFIGURE} -S '{REPOSITORY}' -B runtime -DTICKTREE_RUNTIME_ONLY=ON"
                    f" {NO_DEPENDENCIES} && cmake --build runtime"
                    " && cmake --install runtime --prefix prefix && rm -r runtime")
    assert not (workspace / "prefix/bin").exists()
    libraries = Installation(workspace / "prefix").environment["LIBS"]
    workspace.check(workspace.build("calls.c", f"-finstrument-functions {libraries}", "gcc"))
    assert workspace.report().calls["leaf"] == 1000


def test_examples_build_on_their_own_and_are_recorded(workspace):
    workspace.check(f"{CONFIGURE} -S '{REPOSITORY}/examples' -B build && cmake --build build")
    calls = workspace.record("build/sorts 300").calls
    assert [calls[f"{name}_sort"] > 0 for name in ("quick", "comb", "heap", "merge", "bubble")] == [
        True] * 5
    assert workspace.record("build/threads").calls["count_primes"] == 200
