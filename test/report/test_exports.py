"""Each export, read by a program that is not Ticktree, has the totals of the JSON report."""
import ast
import gzip
import json
import platform
import re
import shutil
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness.profile import Profile

REGION = '</script><img src=x onerror="document.title=1">;\\n&amp;\nend'
PROGRAMS = Path(__file__).parent / "programs"
FILTERS = ["", "--skip load", "--thread '<b>helper'"]


@pytest.fixture
def stages(workspace):
    workspace.check(f"ticktree run {workspace.build('stages.cpp')}")
    return workspace


def profile_of(workspace, options=""):
    return Profile(json.loads(workspace.check(f"ticktree report --format json {options}").stdout))


def costs(profile, field, key=lambda row: row["name"]):
    return {key(row): row[field] for row in profile.json["functions"] if row.get(field)}


def read_folded(text):
    self, total = Counter(), Counter()
    for line in text.splitlines():
        stack, amount = line.rsplit(" ", 1)
        self[stack.split(";")[-1]] += int(amount)
        for name in set(stack.split(";")):
            total[name] += int(amount)
    return self, total


def folded_name(row):
    return row["name"].replace(";", ":").replace("\n", " ")


def read_pprof(workspace, sample):
    workspace.start("go tool -n pprof").wait(timeout=900)  # From Go 1.24, first use compiles it.
    text = workspace.check(f"go tool pprof -top -nodefraction=0 -sample_index={sample} "
                           f"-unit={'ns' if sample == 'wall' else 'B'} out.pprof").stdout
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$",
                      text.replace("\nend", " end"), re.M)
    return ({name: int(self) for self, _, name in rows if int(self)},
            {name: int(total) for _, total, name in rows if int(total)})


def one_line(row):
    return row["name"].replace("\n", " ")


def test_folded_stacks_add_up(stages):
    for options in FILTERS:
        profile = profile_of(stages, options)
        self, total = read_folded(stages.check(f"ticktree report --format folded {options}").stdout)
        assert self == costs(profile, "self_ns", folded_name)
        assert total == costs(profile, "total_ns", folded_name)
    calls, _ = read_folded(stages.check("ticktree report --format folded --weight calls").stdout)
    assert (calls["spin"], calls["descend"]) == (116, 5)


def test_deep_recursion_keeps_its_totals_in_a_small_file(workspace):
    workspace.check(f"ticktree run {workspace.build('stages.cpp')} 1 20000")
    text = workspace.check("ticktree report --format folded").stdout
    self, total = read_folded(text)
    assert self == costs(profile_of(workspace), "self_ns", folded_name)
    assert total == costs(profile_of(workspace), "total_ns", folded_name)
    assert len(text) < 5_000_000


def test_pprof_reads_the_same_times_and_calls(stages):
    for options in FILTERS:
        profile = profile_of(stages, options)
        stages.check(f"ticktree report -o out.pprof {options}")
        self, total = read_pprof(stages, "wall")
        assert self == costs(profile, "self_ns", one_line)
        assert total == costs(profile, "total_ns", one_line)
        assert read_pprof(stages, "calls")[0] == costs(profile, "calls", one_line)


def test_callgrind_annotate_reads_the_same_self_and_total_times(stages):
    def key(row):
        return row.get("signature", row["name"]).replace("\n", " ")

    for options in FILTERS:
        profile = profile_of(stages, options)
        stages.check(f"ticktree report -o out.callgrind {options}")
        for inclusive, field in (("no", "self_ns"), ("yes", "total_ns")):
            result = stages.check("callgrind_annotate --auto=no --threshold=100 --show=ns "
                                  f"--inclusive={inclusive} out.callgrind")
            rows = re.findall(r"^ *([\d,]+) \(.{6}\) +[^:\n]*:(.*?)(?: \[.*\])?$",
                              result.stdout, re.M)
            read = {name: int(amount.replace(",", "")) for amount, name in rows}
            assert result.stderr == ""
            assert {name: read.get(name) for name in costs(profile, field, key)} == costs(
                profile, field, key)


def test_graphviz_reads_the_same_times_and_edges(stages):
    for options in FILTERS:
        profile = profile_of(stages, options)
        stages.check(f"ticktree report -o out.dot {options}")
        graph = json.loads(stages.check("dot -Tdot_json out.dot").stdout)
        assert sorted((int(node["self"]), int(node["total"])) for node in graph["objects"]) == (
            sorted((row["self_ns"], row["total_ns"]) for row in profile.json["functions"]))
        assert sorted(int(re.sub(r"\D", "", edge["label"])) for edge in graph["edges"]) == (
            sorted(edge["calls"] for edge in profile.json["edges"]))


def test_svg_shows_names_as_text(stages):
    stages.check("ticktree report -o out.svg")
    texts = [node.text for node in ElementTree.parse(stages / "out.svg").findall(".//{*}text")]
    assert {"spin", f"[{REGION}]".replace("\n", " ")} <= set(texts)


def test_svg_without_graphviz_says_what_to_do_and_keeps_the_old_file(stages):
    (stages / "out.svg").write_text("old")
    program = shutil.which("ticktree", path=stages.environment["PATH"])
    result = stages.run(f"PATH=/nonexistent {program} report -o out.svg")
    assert result.status == 1 and "Install Graphviz" in result.stderr
    assert (stages / "out.svg").read_text() == "old"


def read_perfetto(workspace):
    shutil.copy(Path(__file__).with_name("perfetto.proto"), workspace.folder)
    text = workspace.check("protoc --decode=Trace perfetto.proto < out.pftrace").stdout
    for packet in text.split("packet {")[1:]:
        yield {key: value if value.isupper() and value.isalpha() else ast.literal_eval(value)
               for key, value in re.findall(r"^ *(\w+): (.*)$", packet, re.M)}


def test_perfetto_has_every_call_thread_value_and_marker(stages):
    stages.check("ticktree report -o out.pftrace")
    names, stack, calls, times, others = {}, [], Counter(), Counter(), []
    for packet in read_perfetto(stages):
        if "id" in packet:
            names[packet["sequence"], packet["id"]] = packet["name"]
        name = names.get((packet["sequence"], packet.get("name_id")))
        if packet.get("type") == "BEGIN":
            stack.append((name, packet["timestamp"]))
            calls[name] += 1
        elif packet.get("type") == "END":
            name, begin = stack.pop()
            if name not in dict(stack):
                times[name] += packet["timestamp"] - begin
        else:
            others += [name, *map(packet.get, ("thread_name", "counter_name", "value"))]
    raw = profile_of(stages, "--raw")
    assert not stack and calls == costs(raw, "calls")
    for name, total in costs(raw, "total_ns").items():
        assert times[name] == pytest.approx(total, abs=2 * sum(calls.values()))
    assert Counter(filter(None, others)) == Counter(
        ["stages", "<b>helper", "loading", "playing", "free memory", 1000, 700])


def test_a_summary_has_no_timeline_to_export(workspace):
    workspace.check(f"ticktree run --mode summary {workspace.build('stages.cpp')}")
    result = workspace.run("ticktree report -o out.pftrace")
    assert result.status == 1 and "--mode trace" in result.stderr


def test_a_weight_that_is_unknown_or_was_not_measured_is_refused(stages):
    unknown = stages.run("ticktree report --format folded --weight speed")
    assert unknown.status == 2 and "time, calls" in unknown.stderr
    unmeasured = stages.run("ticktree report --format folded --weight allocated")
    assert unmeasured.status == 1 and "--memory" in unmeasured.stderr


def test_a_binary_format_is_not_written_to_a_terminal(stages):
    result = stages.run("script -qec 'ticktree report --format pprof' /dev/null")
    assert result.status == 2 and "-o" in result.stdout


def test_exports_carry_memory(workspace):
    workspace.check(f"ticktree run --leaks {workspace.build('stages.cpp')}")
    workspace.check("ticktree report -o out.pprof && ticktree report -o out.pftrace")
    profile = profile_of(workspace)
    for sample, field in {"alloc_objects": "allocations", "alloc_space": "allocated_bytes",
                          "inuse_space": "unfreed_bytes", "lost_space": "lost_bytes"}.items():
        read = read_pprof(workspace, sample)[0]
        expected = costs(profile, field, one_line)
        assert "load" in expected and {name: read.get(name) for name in expected} == expected
    assert workspace.check("ticktree report --format folded --weight lost").stdout == (
        "main;load 10000\n")
    counters = [packet.get("counter_name") for packet in read_perfetto(workspace)]
    assert "Live heap (bytes)" in counters


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs Linux on x86-64")
def test_perfetto_has_lines_between_a_call_and_its_callees(workspace):
    source = Path(__file__).parents[1] / "lines/programs/branches.c"
    workspace.record(workspace.build(source, "-O0", "ticktree cc --lines branches.c gcc"))
    workspace.check("ticktree report -o out.pftrace")
    names, stack, paths = {}, [], Counter()
    for packet in read_perfetto(workspace):
        if "id" in packet:
            names[packet["id"]] = packet["name"]
        if packet.get("type") == "BEGIN":
            stack.append(names[packet["name_id"]])
            paths[" ".join(stack)] += 1
        elif packet.get("type") == "END":
            stack.pop()
    assert not stack
    assert (paths["main branches.c:10"], paths["main branches.c:14 callee"]) == (100, 1)


def record_names(workspace, *names, options=""):
    (workspace / "names.txt").write_bytes(b"\0".join(names))
    workspace.check(f"xargs -0 ticktree run {options} {workspace.build(PROGRAMS / 'names.c')} "
                    "< names.txt")


def test_no_folded_name_ends_in_what_reads_as_a_count(workspace):
    names = {"pass 1": "pass_1", "pass 2": "pass_2", "at \t2.5": "at__2.5", "line\n3.": "line_3.",
             "pass 1a": "pass 1a", "v 1.2.3": "v 1.2.3", "a .5": "a .5", "7": "7", "end ": "end "}
    record_names(workspace, *map(str.encode, names))
    calls, _ = read_folded(workspace.check("ticktree report --format folded --weight calls").stdout)
    assert set(calls) == {"main", *names.values()}


def test_svg_tooltips_show_names_as_text(workspace):
    names = ["C:\\new\\Lib\\\\G\\", '"q" &amp; &lt; & <b>']
    record_names(workspace, *map(str.encode, names))
    workspace.check("ticktree report -o out.svg")
    links = ElementTree.parse(workspace / "out.svg").findall(".//{*}a")
    assert {link.get("{http://www.w3.org/1999/xlink}title") for link in links} == {"main", *names}


def test_bytes_that_are_not_utf8_are_replaced(workspace):
    name = b"caf\xe9 \x80 \xc0\xaf \xe0\x80\x80 \xed\xa0\x80 \xf4\x90\x80\x80 " + "é€😀".encode()
    name += b"\xf0\x9f\x98"
    record_names(workspace, name)
    for file, read in ("out.pprof", gzip.decompress), ("out.pftrace", bytes), ("out.dot", bytes):
        workspace.check(f"ticktree report -o {file}")
        content = read((workspace / file).read_bytes())
        assert name.decode(errors="replace").encode() in content and b"caf\xe9" not in content


def test_a_long_name_is_cut_between_characters(workspace):
    names = ["x" * pad + "😀" * 300 for pad in range(4)]
    record_names(workspace, *map(str.encode, names), options="--memory")
    cut = {name.encode()[:1024].decode(errors="ignore") for name in names}
    profile = profile_of(workspace)
    assert set(costs(profile, "calls")) == {"main", *cut}
    assert {tag["name"] for tag in profile.json["memory_tags"]} >= cut


@pytest.mark.parametrize("lines", ["", "--lines deep.c"])
def test_perfetto_gets_no_slice_deeper_than_it_keeps(workspace, lines):
    if lines and platform.machine() != "x86_64":
        pytest.skip("needs Linux on x86-64")
    workspace.record(workspace.build(PROGRAMS / "deep.c", "-O0", f"ticktree cc {lines} gcc"))
    warning = " ".join(workspace.check("ticktree report -o out.pftrace").stderr.split())
    depth, begins, markers = 0, [], []
    for packet in read_perfetto(workspace):
        depth += {"BEGIN": 1, "END": -1}.get(packet.get("type"), 0)
        assert depth >= 0
        {"BEGIN": begins, "INSTANT": markers}.get(packet.get("type"), []).append(depth)
    assert (depth, max(begins), markers) == (0, 511, [511, 4 if lines else 2])
    assert "slices are nested deeper than Perfetto" in warning
    assert lines or (len(begins) == 512 and "90 slices" in warning)
