"""Names come from the binary that ran, wherever it now is, or not at all."""
import re

import pytest


@pytest.fixture
def raw(workspace):
    """A workspace in which ./calls has run and left the raw trace t.ticks."""
    workspace.check(f"{workspace.build('calls.c')} && mv calls.*.ticks t.ticks")
    return workspace


def test_sealed_trace_reports_the_same_once_the_binary_is_gone(raw):
    raw.check("ticktree seal t.ticks")
    before = raw.report("t.ticks")
    raw.check("rm calls calls.c && mkdir elsewhere && mv t.ticks elsewhere")
    after = raw.report("elsewhere/t.ticks")
    assert after.json["functions"] == before.json["functions"]
    assert after.function("leaf")["file"].endswith("calls.c")


def test_sealing_changes_no_count(raw):
    before = raw.report("t.ticks")
    raw.check("ticktree seal t.ticks")
    assert raw.report("t.ticks").edges == before.edges
    assert before.edges["work", "leaf"] == 1000


def test_rebuilt_binary_lends_no_name_to_a_raw_trace(raw):
    raw.build("calls.c", "-Dleaf=impostor")
    profile = raw.report("t.ticks")
    assert not any("impostor" in name for name in profile.calls)
    assert 1000 in profile.calls.values()
    assert profile.diagnostics


def test_rebuilt_binary_without_a_build_id_lends_no_name_either(workspace):
    workspace.check(workspace.build("calls.c", "-Wl,--build-id=none"))
    workspace.build("calls.c", "-Wl,--build-id=none -Dleaf=impostor")
    profile = workspace.report()
    assert not any("impostor" in name for name in profile.calls)
    assert profile.diagnostics


def test_missing_binary_leaves_counts_and_a_diagnostic(raw):
    (raw / "calls").unlink()
    profile = raw.report("t.ticks")
    assert 1000 in profile.calls.values()
    assert profile.diagnostics


def test_debug_dir_names_a_stripped_program(raw):
    build_id = raw.check("readelf -n calls | awk '/Build ID/ {print $3}'").stdout.strip()
    folder = f"debug/.build-id/{build_id[:2]}"
    raw.check(f"mkdir -p {folder} && objcopy --only-keep-debug calls {folder}/{build_id[2:]}.debug"
              " && strip calls")
    assert raw.report("t.ticks").calls["leaf"] == 0
    assert raw.report("--debug-dir debug t.ticks").calls["leaf"] == 1000
    raw.check("ticktree seal --debug-dir debug t.ticks && rm -r debug")
    assert raw.report("t.ticks").calls["leaf"] == 1000


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_debug_data_that_cannot_be_expanded_is_named(raw, method):
    raw.check(f"cp calls whole && objcopy --compress-debug-sections={method} calls")
    assert "debug_info" not in str(raw.report("t.ticks").diagnostics)
    headers = raw.check("readelf -SW calls").stdout
    start, size = re.search(r"debug_info +\w+ +\w+ (\w+) (\w+)", headers).groups()
    with open(raw / "calls", "r+b") as program:
        program.seek(int(start, 16) + 24)
        program.write(bytes(int(size, 16) - 24))
    raw.check("ticktree seal t.ticks")
    profile = raw.report("t.ticks")
    assert profile.calls["leaf"] == 1000
    assert "compressed .debug_info is damaged" in str(profile.diagnostics)
    raw.check("mv whole calls")
    assert raw.report("t.ticks").function("leaf")["line"] > 0


def test_sysroot_names_a_program_from_another_machine(raw):
    raw.check('mkdir -p "root$(pwd -P)" && mv calls "root$(pwd -P)"')
    assert raw.report("--sysroot root t.ticks").calls["leaf"] == 1000


def test_same_named_statics_have_a_row_each(workspace):
    for name in ("a", "b"):
        (workspace / f"{name}.c").write_text(
            f"static void step(void) {{}}\nvoid run_{name}(void) {{ step(); }}\n")
    (workspace / "main.c").write_text(
        "void run_a(void), run_b(void);\nint main(void) { run_a(); run_b(); run_b(); }\n")
    workspace.check("ticktree cc gcc -g main.c a.c b.c -o prog")
    rows = workspace.record("./prog").rows("step")
    assert sorted((row["file"][-3:], row["calls"]) for row in rows) == [("a.c", 1), ("b.c", 2)]
