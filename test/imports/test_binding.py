"""A redirected call reaches the definition that the loader alone would have given it."""
import platform

import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs Linux on x86-64")
LAZY = "-Wl,-z,lazy,--no-as-needed,-rpath,'$ORIGIN' -L."
ASK = "const char* which(void); const char* ask(void) { return which(); }\n"
MAIN = "int puts(const char*); const char* ask(void); int main(void) { puts(ask()); }\n"
TWO_VERSIONS = """
const char* first(void) { return "old"; } __asm__(".symver first,which@V1");
const char* second(void) { return "new"; } __asm__(".symver second,which@@V2");
"""


def which(answer):
    return f'const char* which(void) {{ return "{answer}"; }}\n'


def library(workspace, name, source, versions=(), flags=""):
    (workspace / f"{name}.c").write_text(source)
    if versions:
        (workspace / "map").write_text("".join(f"{v} {{ which; }};" for v in versions))
        flags += " -Wl,--version-script=map"
    workspace.check(f"gcc -shared -fPIC {name}.c -o lib{name}.so {LAZY} {flags}")


def program(workspace, source, flags):
    (workspace / "main.c").write_text(source)
    workspace.check(f"gcc main.c -o main {LAZY} {flags}")


def expect(workspace, answer, calls=1, options="--imports which", **variables):
    assert workspace.check("./main", **variables).stdout == f"{answer}\n"
    command = f"ticktree run -o b.ticks --imports puts {options} ./main"
    assert workspace.check(command, **variables).stdout == f"{answer}\n"
    profile = workspace.report("b.ticks")
    assert profile.calls["which"] == calls
    return "".join(row["message"] for row in profile.rows("left_alone", "diagnostics"))


@pytest.mark.parametrize("hashes", ["gnu", "sysv"])
def test_another_librarys_version_of_a_name_is_passed_over(workspace, hashes):
    library(workspace, "one", which("one"), ["ONE"], f"-Wl,--hash-style={hashes}")
    library(workspace, "two", which("two"), ["TWO"], f"-Wl,--hash-style={hashes}")
    library(workspace, "ask", ASK, flags="-ltwo")
    program(workspace, MAIN, "-lone -lask")
    expect(workspace, "two")

    library(workspace, "plain", which("plain"))
    expect(workspace, "plain", LD_PRELOAD="./libplain.so")


def test_a_librarys_call_to_its_own_export_keeps_its_version(workspace):
    library(workspace, "one", which("one"), ["ONE"])
    library(workspace, "two", which("two") + ASK, ["TWO"])
    program(workspace, MAIN, "-lone -ltwo")
    expect(workspace, "two", calls=0)


def test_a_reference_without_a_version_gets_the_oldest(workspace):
    library(workspace, "one", which("plain"))
    program(workspace, ASK + MAIN, "-lone")
    library(workspace, "one", TWO_VERSIONS, ["V1", "V2"])
    expect(workspace, "old")


def test_a_programs_own_plt_entry_is_no_definition(workspace):
    library(workspace, "one", which("one"))
    library(workspace, "plain", which("plain"))
    program(workspace, ASK + MAIN + "void* address(void) { return which; }",
            "-fno-pie -no-pie -lone")
    expect(workspace, "one")
    expect(workspace, "plain", LD_PRELOAD="./libplain.so")


def test_an_order_that_cannot_be_told_is_left_to_the_loader_and_listed(workspace):
    library(workspace, "one", which("one"), ["ONE"])
    library(workspace, "plain", which("plain") + "int getpid(); int id() { return getpid(); }")
    library(workspace, "two", which("two"), ["TWO"])
    library(workspace, "ask", ASK, flags="-ltwo")
    program(workspace, MAIN, "-lone -lplain -lask")
    assert "which" in expect(workspace, "plain", calls=0)
    assert "which" in expect(workspace, "plain", calls=0, options="--exports plain")
    expect(workspace, "plain", LD_BIND_NOW="1")


@pytest.mark.parametrize("first, second, answer", [
    ("RTLD_LOCAL", "0", "two"), ("RTLD_GLOBAL", "0", "one"),
    ("RTLD_GLOBAL", "RTLD_DEEPBIND", "two")])
def test_a_plugin_searches_its_own_scope(workspace, first, second, answer):
    library(workspace, "one", which("one"))
    library(workspace, "two", which("two"))
    library(workspace, "ask", ASK, flags="-ltwo")
    program(workspace, f"""#include <dlfcn.h>
        int puts(const char*);
        int main(void) {{
          dlopen("./libone.so", RTLD_LAZY | {first});
          const char* (*ask)(void) = dlsym(dlopen("./libask.so", RTLD_LAZY | {second}), "ask");
          puts(ask());
        }}""", "-ldl")
    expect(workspace, answer)
