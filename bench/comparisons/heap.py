"""Following the heap, against heaptrack: the two phases of workloads/mix that allocate most."""
import json
import re
from collections.abc import Iterator

from comparisons.mix import phase_seconds
from lab import Lab, MeasurementError, Run
from table import Row, ratio

PHASES = "json routes"


def measure(lab: Lab) -> Iterator[Row]:
    plain = lab.build_mix("clang", "clang++")
    hooked = lab.build_mix("clang", "clang++", "-finstrument-functions-after-inlining")

    def afresh(command: str, output: str) -> Run:
        lab.run(f"rm -rf {output}")
        run = lab.run(command)
        lab.run("sync --file-system .")
        return run

    def record(options: str, program: str, trace: str) -> Run:
        return afresh(f"ticktree run {options} -o {trace} {program} {PHASES}", trace)

    runs = lab.interleave({
        "native": lambda: lab.run(f"{plain} {PHASES}"),
        "heaptrack": lambda: afresh(f"heaptrack -o heaptrack {plain} {PHASES}", "heaptrack.*"),
        "memory": lambda: record("--memory", plain, "plain.ticks"),
        "leaks": lambda: record("--leaks", plain, "leaks.ticks"),
        "calls": lambda: record("", hooked, "calls.ticks"),
        "both": lambda: record("--memory", hooked, "both.ticks"),
    })

    def added(name: str, base: str = "native") -> list[float]:
        return [phase_seconds(run) - phase_seconds(other)
                for run, other in zip(runs[name], runs[base])]

    theirs = added("heaptrack")
    yield ratio("time that `--memory` adds to a plain build, against heaptrack", added("memory"),
                theirs, "s", must=0.25, aim=0.1)
    yield ratio("the same, on top of recording calls", added("both", "calls"), theirs, "s",
                must=0.25, aim=0.1)
    yield ratio("time that `--leaks` adds, against heaptrack", added("leaks"), theirs, "s")
    yield ratio("all of `run --memory`, against heaptrack", [run.seconds for run in runs["memory"]],
                [run.seconds for run in runs["heaptrack"]], "s")

    stated = re.search(r"\ballocations:\s+(\d+)", runs["heaptrack"][-1].stderr)
    ours = json.loads(lab.run("ticktree report --format json plain.ticks").stdout)["memory"]
    if not stated or abs(ours["allocations"] - int(stated[1])) > 2:
        raise MeasurementError(f"{ours['allocations']} allocations, against heaptrack's {stated}")
    yield Row("sealed bytes an allocation",
              [(lab.folder / "plain.ticks").stat().st_size / ours["allocations"]],
              f"{ours['allocations']:,} allocations; heaptrack counts {int(stated[1]):,}",
              unit=" B")
    yield Row("memory that `memory` takes to read them",
              [lab.peak_megabytes("ticktree memory plain.ticks")], unit=" MB")
