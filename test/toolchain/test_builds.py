"""A build that works with the bare compiler works through `ticktree cc`, with the right counts."""
import platform
import shutil
from pathlib import Path

import pytest

from harness.installation import REPOSITORY

PROGRAMS = Path(__file__).parent / "programs"
FLAGS = (Path(__file__).parent / "flags.txt").read_text().splitlines()


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", FLAGS)
def test_the_projects_own_flags_change_no_count(workspace, compiler, flags):
    workspace.add(PROGRAMS / "batch.c", PROGRAMS / "scale.c")
    build = f"{compiler} -g {flags} batch.c scale.c -o prog"
    if workspace.run(f"{build} && ./prog").stdout != "1350\n":
        pytest.skip("the bare compiler does not take these")
    workspace.check(f"ticktree cc {build}")
    edges = workspace.record("./prog").edges
    assert (edges["main", "batch"], edges["batch", "scale"]) == (10, 100)


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-static"])
def test_cxx20_strings_link_with_every_function(workspace, flags):
    program = workspace.build(PROGRAMS / "strings.cpp", f"-std=c++20 {flags}",
                              "ticktree cc --every-function clang++")
    assert workspace.check(program).stdout == "100\n"
    assert workspace.report().edges["main", "underline"] == 1


@pytest.mark.parametrize("configure, make", [("", "$TOOLS"), ("$TOOLS", "")])
def test_libtool_library_that_forbids_undefined_symbols(workspace, configure, make):
    shutil.copytree(PROGRAMS / "libtool", workspace.folder, dirs_exist_ok=True)
    workspace.check(f'unset LIBS; autoreconf -i && eval "./configure {configure} && make {make}"',
                    TOOLS="CC='ticktree cc gcc' CXX='ticktree cc g++'")
    assert workspace.record("./prog").edges["main", "to_inches"] == 5
    has_quick_hooks = "__return__" in workspace.check("nm -D .libs/libunits.so").stdout
    assert has_quick_hooks == bool(configure) or platform.machine() != "x86_64"


@pytest.mark.parametrize("flags", ["", "-fno-pie -no-pie", "-fuse-ld=mold"])
def test_entry_hook_of_an_ifunc_resolver_avoids_the_plt(workspace, flags):
    """gcc 14 calls it through the PLT, as every gcc does without -fpie."""
    program = workspace.build("resolver.c", flags)
    assert "__fentry__@plt" not in workspace.check(f"objdump -d {program}").stdout
    assert workspace.record(program).calls["chosen"] == 2


def test_doctor_sees_that_pg_has_displaced_clangs_entry_hooks(workspace):
    program = workspace.build("calls.c", "-pg -finstrument-functions-after-inlining", "clang")
    result = workspace.run(f"ticktree doctor {program}")
    assert result.status == 1 and "-pg" in result.stdout


def test_doctor_accepts_a_program_that_only_links_the_heap_library(workspace):
    program = workspace.build(REPOSITORY / "examples/word_count.cpp",
                              "$(pkg-config --libs ticktree-heap)", "g++")
    assert "would be recorded" in workspace.check(f"ticktree doctor {program}").stdout


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs a compiler that takes -m32")
def test_32_bit_linux_is_refused_at_every_door(workspace):
    (workspace / "start.c").write_text('void _start(void) { __asm__("int $0x80" :: "a"(1)); }')
    workspace.check("gcc -m32 -nostdlib -static start.c -o prog")
    for command in ("ticktree cc gcc -m32 -c start.c", "ticktree doctor ./prog",
                    f"cmake -S '{REPOSITORY}' -B runtime -DTICKTREE_RUNTIME_ONLY=ON"
                    " -DCMAKE_C_FLAGS=-m32 -DCMAKE_CXX_FLAGS=-m32"
                    " -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY"):
        result = workspace.run(command)
        assert result.status == 1 and "not support" in " ".join(
            (result.stdout + result.stderr).split()), command


def test_the_script_that_hosted_windows_runs_passes_here_too(workspace):
    workspace.check(f"'{REPOSITORY}/test/platforms/first_steps.py' 'g++ -O2 -g' 'clang++ -O0 -g'")
