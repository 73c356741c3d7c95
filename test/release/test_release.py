"""Whatever a release offered keeps working. A later build may add, but never drop or change.

Each folder here was saved by one release, through harness/release.py, and is never edited.
"""
import json
import shutil
import signal

import pytest

from harness import release
from harness.workspace import wait_until

VERSIONS = sorted(path.parent for path in release.RELEASES.glob("*/surface.json"))
TRACES = sorted(release.RELEASES.glob("*/*.ticks"))
each_version = pytest.mark.parametrize("version", VERSIONS, ids=lambda path: path.name)


def saved(path):
    return json.loads(path.read_text())


def differences(found, wanted, place=""):
    """Where `found` lacks or changes something of `wanted`. It may have more fields."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        for key, value in wanted.items():
            yield from differences(found.get(key, "nothing"), value, f"{place}.{key}")
    elif isinstance(wanted, list) and isinstance(found, list) and len(found) == len(wanted):
        for index, pair in enumerate(zip(found, wanted)):
            yield from differences(*pair, f"{place}[{index}]")
    elif found != wanted:
        yield f"{place} is {str(found)[:200]}, not {str(wanted)[:200]}"


def field_paths(value, place=""):
    if isinstance(value, list):
        return {path for item in value for path in field_paths(item, place)}
    if isinstance(value, dict):
        return {path for key, item in value.items() if key != "diagnostics"
                for path in field_paths(item, f"{place}.{key}")}
    return {place}


def test_comparison_allows_additions_and_nothing_else():
    wanted = {"rows": [{"calls": 1}]}
    assert not list(differences({"rows": [{"calls": 1, "samples": 2}], "new": 0}, wanted))
    for changed in ({}, {"rows": []}, {"rows": [{}]}, {"rows": [{"calls": 2}]}):
        assert list(differences(changed, wanted))


@each_version
def test_no_command_option_macro_symbol_or_file_is_gone(workspace, installation, version):
    then, now = saved(version / "surface.json"), release.surface(workspace, installation.prefix)
    for command, options in then["commands"].items():
        for name, choices in options.items():
            found = now["commands"][command][name]
            assert (found is None) == (choices is None), f"{command} {name}: flag or value"
            assert set(found or []) >= set(choices or []), f"{command} {name}"
    for table in ("macros", "symbols"):
        for key, names in then[table].items():
            # A name that ends in an underscore and is not the header's joins our own libraries.
            header = (version / "ticktree.h.txt").read_text()
            public = {name for name in names
                      if not (bare := name.split("@")[0]).startswith("ticktree_") or bare in header}
            assert public - set(now[table][key]) == set(), key
    assert set(then["files"]) - set(now["files"]) == set()


@pytest.mark.parametrize("trace", TRACES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_saved_trace_reads_as_it_did(workspace, trace):
    wanted = saved(trace.with_suffix(".json"))
    assert list(differences(release.readings(workspace, trace), wanted)) == []


@each_version
def test_saved_traces_compare_as_they_did(workspace, version):
    wanted = saved(version / "diff.json")
    assert list(differences(release.comparison(workspace, version), wanted)) == []


@each_version
@pytest.mark.parametrize("name", release.RECORDINGS)
def test_new_recording_has_every_field_that_the_releases_had(workspace, version, name):
    release.build_tour(workspace)
    release.record_tour(workspace, name)
    # Whether a function is muted depends on how long its first calls happen to take.
    by_chance = {f".functions.{field}" for field in
                 ("muted", "timed_calls", "calls_are_lower_bound", "durations_are_rough")}
    then = field_paths(saved(version / f"{name}.json")["--no-fold"]) - by_chance
    assert then - field_paths(workspace.report(f"{name}.ticks").json) == set()


def install_stand_in(workspace, version):
    """The release's header, and libraries with its names and versions but no code, to link with."""
    symbols = saved(version / "surface.json")["symbols"]["libticktree.so.1"]
    defaults = [symbol.split("@@") for symbol in symbols if "@@" in symbol]
    folder = workspace / "old/lib/ticktree"
    (folder / "include").mkdir(parents=True)
    (folder.parent / "pkgconfig").mkdir()
    shutil.copy(version / "ticktree.h.txt", folder / "include/ticktree.h")
    (workspace / "empty.c").write_text("".join(f"void {name}() {{}}\n" for name, _ in defaults))
    (workspace / "versions").write_text("".join(
        f"{wanted} {{ {' '.join(f'{name};' for name, own in defaults if own == wanted)} }};\n"
        for wanted in {own for _, own in defaults}))
    hooks = ("__cyg_profile_func_enter", "__cyg_profile_func_exit", "__fentry__", "__return__")
    for hook in hooks:
        (workspace / f"{hook}.s").write_text(
            f".globl __wrap_{hook}\n__wrap_{hook}: jmp *__real_{hook}@GOTPCREL(%rip)\n"
            '.section .note.GNU-stack,"",@progbits\n')
    workspace.check(
        f"gcc -w -shared -fPIC empty.c -Wl,--version-script=versions,-soname,libticktree.so.1"
        f" -o '{folder}/libticktree.so' && gcc -c __*.s"
        f" && ar rcs '{folder}/libticktree_stubs.a' __*.o")


@each_version
@pytest.mark.parametrize("way", ["gcc", "clang", "--every-function gcc", "pkg-config"])
def test_program_built_against_the_release_records_after_an_upgrade(
        workspace, installation, version, way):
    install_stand_in(workspace, version)
    workspace.add(release.TOUR)
    workspace.check(saved(version / "surface.json")["builds"][way], PREFIX=str(workspace / "old"))
    workspace.check(f"rm -r old && ln -s '{installation.prefix}' old && ./tour")
    for profile in (workspace.report("tour.*.ticks"), workspace.record("./tour", "--leaks")):
        assert profile.edges["Request", "tiny"] + profile.edges["Server:Request", "tiny"] == 20000
        assert (profile.calls["in_child"], profile.calls["while_paused"]) == (1, 0)
        assert profile.rows("size", "values")[0]["count"] == 4
        assert profile.rows("pool", "memory_heaps")[0]["allocations"] == 4


def calls(name):
    return lambda profile: profile.calls[name]


def mode(profile):
    return profile.json["processes"][0]["mode"]


# A setting, what to look at, and what that then is. Without the setting it is something else.
VARIABLES = [
    ("TICKTREE_MODE=summary", mode, "summary"),
    ("TICKTREE_MODE=flight", mode, "flight"),
    ("TICKTREE_PAUSED=1", calls("handle"), 0),
    ("TICKTREE_DEFAULT=off", calls("handle"), 0),
    ("TICKTREE_DEFAULT=off TICKTREE_COLLECT=handle",
     lambda profile: (profile.calls["handle"], profile.calls["save"]), (4, 0)),
    ("TICKTREE_SKIP=handle", calls("tiny"), 0),
    ("TICKTREE_HIDE=handle", calls("handle"), 0),
    ("TICKTREE_RULES=tour.rules", calls("tiny"), 0),
]
NEED_THE_LAUNCHER = [
    ("TICKTREE_KEEP_SLOWEST=handle:1", mode, "summary"),
    ("TICKTREE_MEMORY=1", lambda profile: profile.function("lose")["allocations"], 6),
    ("TICKTREE_LEAKS=1", lambda profile: "lost_bytes" in profile.function("lose"), True),
    ("TICKTREE_WAITS=1", lambda profile: "contention" in profile.json, True),
    ("TICKTREE_IMPORTS=getppid", calls("getppid"), 1),
    ("TICKTREE_EXPORTS=libc.so.6", calls("getppid"), 1),
]


@pytest.mark.parametrize("launcher, settings", [("", VARIABLES),
                                                ("ticktree run", VARIABLES + NEED_THE_LAUNCHER)],
                         ids=["alone", "run"])
def test_each_variable_has_its_effect(workspace, launcher, settings):
    release.build_tour(workspace)
    (workspace / "tour.rules").write_text("skip handle\n")

    def record(setting):
        workspace.check(f"rm -f *.ticks; TICKTREE_OUTPUT=named.ticks {setting} {launcher} ./tour")
        return workspace.report("named.ticks")

    plain = record("")
    for setting, observe, wanted in settings:
        assert observe(record(setting)) == wanted != observe(plain), setting


@pytest.mark.parametrize("name", ["MAX_SIZE", "CLOCK", "ADAPTIVE", "ADAPTIVE_EXACT",
                                  "SNAPSHOT_SIGNAL"])
def test_variable_whose_effect_depends_on_timing_is_still_read(workspace, name):
    program = workspace.build("calls.c")
    for launcher in ("", "ticktree run"):
        result = workspace.run(f"TICKTREE_{name}=nonsense {launcher} {program}")
        assert "nonsense" in result.stderr


def test_snapshot_signal_variable_saves_a_snapshot(workspace):
    job = workspace.start(f"exec {workspace.build('calls.c')}", GATE="gate",
                          TICKTREE_SNAPSHOT_SIGNAL="USR2")
    wait_until((workspace / "gate.waiting").exists)
    job.signal_group(signal.SIGUSR2)
    (workspace / "gate").touch()
    assert job.wait().status == 0
    assert workspace.report(f"calls.{job.pid}.snapshot.ticks").calls["leaf"] == 500


def test_cmake_and_pkg_config_names_work(workspace):
    workspace.add(release.TOUR)
    (workspace / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.22)
        project(user C)
        find_package(ticktree 0.1 REQUIRED)
        foreach(name marked heap every)
          add_executable(${name} tour.c)
        endforeach()
        target_link_libraries(marked ticktree::ticktree)
        target_link_libraries(heap ticktree::heap)
        ticktree_instrument(heap LINES tour.c)
        ticktree_instrument(every EVERY_FUNCTION)""")
    workspace.check("cmake -G Ninja -DCMAKE_C_FLAGS=-g . && cmake --build . && gcc tour.c -o pc"
                    " -finstrument-functions $(pkg-config --cflags --libs ticktree-heap)")
    assert workspace.record("./marked").rows("size", "values")
    assert workspace.record("./every").calls["tiny"] == 20000
    assert workspace.record("./heap").json["lines"]
    for program in ("heap", "pc"):
        workspace.check(f"TICKTREE_OUTPUT={program}.ticks ./{program}")
        assert workspace.report(f"{program}.ticks").function("lose")["allocations"] == 6
    for variable in ("prefix", "libdir", "includedir"):
        workspace.check(f'test -d "$(pkg-config --variable={variable} ticktree)"')


@pytest.mark.parametrize("option", ["BUILD_TESTING", "TICKTREE_RUNTIME_ONLY", "TICKTREE_WERROR",
                                    "TICKTREE_UNITY", "TICKTREE_CCACHE", "TICKTREE_SANITIZE"])
def test_build_option_exists(build_dir, option):
    assert f"\n{option}:BOOL=" in (build_dir / "CMakeCache.txt").read_text()
