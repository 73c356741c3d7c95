"""--adaptive on Debian's Lua and cmark: slowdown, and each function's share against perf's."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from lab import BENCH, Lab, MeasurementError, quoted
from table import Row, ratio

FETCH = BENCH.parent / "scripts/debian-source"
SOURCES = BENCH.parent / "build/bench/sources"


def build_lua(lab: Lab, name: str, cc: str) -> str:
    lab.run(f"{quoted(FETCH)} lua5.4 {quoted(SOURCES / 'lua')}")
    files = [quoted(path) for path in (SOURCES / "lua/src").glob("*.c") if path.name != "luac.c"]
    lab.run(f"echo '#define DEB_HOST_MULTIARCH \"\"' > lua5.4-deb-multiarch.h"
            f" && {cc} -O2 -g -I. {' '.join(files)} -o {name} -lm")
    return f"./{name} {quoted(BENCH / 'programs/work.lua')}"


def build_cmark(lab: Lab, name: str, cc: str) -> str:
    source = quoted(SOURCES / "cmark")
    lab.run(f"{quoted(FETCH)} cmark {source}")
    lab.run(f"cmake -S {source} -B {name} -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMARK_SHARED=OFF"
            f" -DCMARK_TESTS=OFF && cmake --build {name}", CC=cc)
    lab.run(f"for i in $(seq 200); do cat {source}/test/spec.txt; done > long.md")
    return f"{name}/src/cmark long.md"


def perf_shares(lab: Lab, command: str) -> Counter[str]:
    """Of the samples in the program itself."""
    lab.run(f"perf record -q -e cpu-clock:u -F 10000 -o perf.data {command} > /dev/null")
    module = command.split()[0].rsplit("/")[-1]
    shares: Counter[str] = Counter()
    report = lab.run(f"perf report -i perf.data --stdio -q --dsos {module} -F sample,sym").stdout
    for words in map(str.split, report.splitlines()):
        if words:
            shares[words[-1].split(".")[0]] += int(words[0])
    return shares


def self_times(report: Any, callee_ns: float = 0, caller_ns: float = 0) -> Counter[str]:
    """Of the program's own functions, less so much for each call that one receives and makes."""
    made: Counter[int] = Counter()
    for edge in report["edges"]:
        made[edge["caller"]] += edge["calls"]
    times: Counter[str] = Counter()
    program = next(row["module"] for row in report["functions"] if row["name"] == "main")
    for row in report["functions"]:
        if row.get("module") != program:
            continue
        hooks = callee_ns * row["calls"] + caller_ns * made[row["id"]]
        times[row["name"]] += max(0, round(row["self_ns"] - hooks))
    return times


def models(lab: Lab, trace: str) -> dict[str, Counter[str]]:
    """The reports' own compensation, and the simpler ones that it was chosen over."""
    corrected, raw = lab.report(trace), lab.report(f"--raw {trace}")
    cost = corrected["subtracted_ns"] / sum(row["calls"] for row in raw["functions"])
    return {"as reported": self_times(corrected),
            "nothing subtracted": self_times(raw),
            "all from the callee": self_times(raw, cost, 0),
            "all from the caller": self_times(raw, 0, cost),
            "half the cost, from both": self_times(raw, cost / 4, cost / 4)}


def misplaced(truth: Counter[str], reported: Counter[str]) -> float:
    return 50 * sum(abs(truth[name] / truth.total() - reported[name] / reported.total())
                    for name in truth | reported)


def measure(lab: Lab) -> Iterator[Row]:
    def seconds(launcher: str, command: str) -> float:
        """Of the program alone, which the launcher's sealing is no part of."""
        timed = f"bash -c 'TIMEFORMAT=%R; time \"$@\" > out.txt' - {command}"
        taken = float(lab.run(f"{launcher} {timed}").stderr.split()[0])
        outputs.add(lab.run("sha256sum out.txt").stdout)
        return taken

    for name, build, cc in (("lua", build_lua, "gcc"), ("cmark", build_cmark, "clang")):
        outputs: set[str] = set()
        plain, hooked = build(lab, f"{name}-plain", cc), build(lab, name, f"ticktree cc {cc}")
        runs = lab.interleave({
            "native": partial(seconds, "", plain),
            "timed": partial(seconds, "ticktree run -q -o timed.ticks", hooked),
            "adaptive": partial(seconds, "ticktree run -q -o adaptive.ticks --adaptive", hooked)})
        if len(outputs) != 1:
            raise MeasurementError(f"{name}'s output differs between runs")
        yield ratio(f"{name} ({cc}), every call timed: slowdown",
                    runs["timed"], runs["native"], "s")
        yield ratio(f"{name} ({cc}), --adaptive: slowdown", runs["adaptive"], runs["native"], "s",
                    must=1.15, aim=1.03)
        truth = perf_shares(lab, plain)
        # perf's samples leave out the libraries, so their time is set apart here too.
        lab.run(f"ticktree run -q -o apart.ticks --imports '*' {hooked} > /dev/null")
        for label, times in models(lab, "apart.ticks").items():
            yield Row(f"{name} ({cc}), self time in the wrong function, {label}",
                      [misplaced(truth, times)], unit="%")
