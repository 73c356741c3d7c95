"""Preloading, linking, pkg-config and `ticktree cc` all end in the same profile."""
import pytest

COMPILERS = ["gcc", "clang"]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_run_preloads_the_runtime_into_a_program_that_links_nothing(workspace, compiler):
    program = workspace.build("calls.c", "-finstrument-functions", compiler)
    assert workspace.record(program).edges["work", "leaf"] == 1000


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flags", ["", "-static", "-flto", "-Wl,--as-needed", "-fuse-ld=lld"])
def test_program_linked_through_pkg_config_records_without_a_launcher(workspace, compiler, flags):
    program = workspace.build("calls.c", f"-finstrument-functions {flags} $LIBS", compiler)
    job = workspace.start(f"exec {program}")
    assert job.wait().stdout == "ok\n"
    assert workspace.report(f"calls.{job.pid}.ticks").edges["work", "leaf"] == 1000


def test_pkg_config_gives_the_header_and_no_instrumentation(workspace):
    assert "instrument" not in workspace.environment["INCLUDES"]
    workspace.add("inlined.c")
    workspace.check("gcc -std=c99 -Wall -Wextra -pedantic -Werror $INCLUDES -c inlined.c")


def test_nothing_else_in_the_prefix_takes_part_in_a_build(workspace, installation):
    workspace.check(f"cp -a '{installation.prefix}' prefix")
    (workspace / "prefix/include/errno.h").write_text("#error mine\n")
    assert "mine" in workspace.run(
        "echo '#include <errno.h>' | prefix/bin/ticktree cc gcc -I$PWD/prefix/include -E -").stderr
    workspace.check("echo junk | tee $(dirname $(find prefix -type f -name libticktree.a))/libm.so")
    workspace.check(workspace.build("calls.c", "-lm", "prefix/bin/ticktree cc gcc"))


@pytest.mark.parametrize("flags", ["-static", "-static-pie", "", "-fuse-ld=lld"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_an_instrumented_ifunc_resolver_does_no_harm(workspace, compiler, flags):
    program = workspace.build("resolver.c", flags, f"ticktree cc {compiler}")
    assert workspace.record(program).calls["chosen"] == 2


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize("compiler", [*COMPILERS, "--every-function gcc"])
def test_an_instrumented_ifunc_resolver_does_no_harm_in_a_library(workspace, compiler, linker):
    workspace.build("resolver.c", f"-shared -fPIC -Wl,-z,now -fuse-ld={linker} -o libmain.so",
                    f"ticktree cc {compiler}")
    workspace.check("gcc -L. -lmain -Wl,-rpath,. -o host")
    assert workspace.record("./host").calls["chosen"] == 2


@pytest.mark.parametrize("compiler", COMPILERS)
def test_linking_through_cc_alone_is_not_taken_for_instrumenting(workspace, compiler):
    workspace.add("calls.c")
    workspace.check(f"{compiler} -c calls.c && ticktree cc {compiler} calls.o -o calls")
    assert "is not instrumented" in workspace.check("ticktree run ./calls").stderr
    assert workspace.run("ticktree doctor ./calls").status == 1


def test_output_variable_names_the_trace(workspace):
    workspace.check(workspace.build("calls.c"), TICKTREE_OUTPUT="chosen.ticks")
    assert workspace.report("chosen.ticks").calls["leaf"] == 1000


def test_command_works_from_the_build_tree(workspace, build_dir):
    program = workspace.build("calls.c", compiler=f"'{build_dir}/bin/ticktree' cc gcc")
    workspace.check(f"'{build_dir}/bin/ticktree' run {program}")
    assert workspace.report().calls["leaf"] == 1000


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("option, tiny", [("", 0), ("--every-function", 5)])
def test_cc_instruments_after_inlining_unless_asked(workspace, compiler, option, tiny):
    program = workspace.build("inlined.c", compiler=f"ticktree cc {option} {compiler}")
    calls = workspace.record(program).calls
    assert (calls["tiny"], calls["twin_a"], calls["twin_b"]) == (tiny, 1, 2)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("flags", ["-finstrument-functions", "-nodefaultlibs -lc", "-static-pie",
                                   "-flto -static"])
def test_cc_counts_each_call_once_whatever_the_users_flags(workspace, compiler, flags):
    workspace.check(workspace.build("calls.c", flags, f"ticktree cc {compiler}"))
    assert workspace.report().edges["work", "leaf"] == 1000


@pytest.mark.parametrize("compiler", COMPILERS)
def test_cc_adds_no_warning_to_any_step_of_a_build(workspace, compiler):
    workspace.add("calls.c")
    (workspace / "link.rsp").write_text('"both.o"\r\n-o prog\r\n')
    (workspace / "all.h").write_text("#include <ticktree.h>\n")
    (workspace / "macros.S").write_text('.section .note.GNU-stack,"",%progbits\n')
    workspace.check(f"ln -s $(command -v {compiler}) mystery")
    for step in ("-E calls.c -o calls.i", "-MM all.h", "all.h -o all.gch", "-fsyntax-only calls.c",
                 "-S calls.i", "-c calls.s", "-c macros.S", "-x c -c - -o piped.o < calls.c",
                 "-r calls.o macros.o -o both.o", "@link.rsp"):
        assert workspace.check(f"ticktree cc ./mystery -Wall -Werror {step}").stderr == ""
    assert workspace.record("./prog").calls["leaf"] == 1000


@pytest.mark.parametrize("query", ["--version", "-v", "-dumpmachine", "-print-prog-name=ld",
                                   "-qversion", "absent.c"])
def test_cc_answers_as_the_compiler_does(workspace, query):
    wrapped, bare = workspace.run(f"ticktree cc gcc {query}"), workspace.run(f"gcc {query}")
    assert wrapped == bare


def test_make_builds_through_cc(workspace):
    workspace.add("calls.c")
    workspace.check("make calls.o calls", CC="ticktree cc gcc")
    assert workspace.record("./calls").calls["leaf"] == 1000
