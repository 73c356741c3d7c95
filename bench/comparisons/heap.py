"""Following the heap, against heaptrack: the two phases of workloads/mix that allocate most."""
import re
from collections.abc import Iterator

from lab import Lab, MeasurementError, Run
from table import Row, added_ratio, ratio

PHASES = "json routes"


def measure(lab: Lab) -> Iterator[Row]:
    plain = lab.build_mix("clang", "clang++")
    hooked = lab.build_mix("clang", "clang++", "-finstrument-functions-after-inlining")

    def record(options: str, program: str, trace: str) -> Run:
        return lab.run_afresh(f"ticktree run {options} -o {trace} {program} {PHASES}", trace)

    runs = lab.interleave({
        "native": lambda: lab.run(f"{plain} {PHASES}"),
        "heaptrack": lambda: lab.run_afresh(f"heaptrack -o peer {plain} {PHASES}", "peer.*"),
        "memory": lambda: record("--memory", plain, "plain.ticks"),
        "leaks": lambda: record("--leaks", plain, "leaks.ticks"),
        "calls": lambda: record("", hooked, "calls.ticks"),
        "both": lambda: record("--memory", hooked, "both.ticks"),
    })

    own = {name: [sum(run.phases.values()) for run in results] for name, results in runs.items()}
    theirs = own["heaptrack"], own["native"]
    yield added_ratio("time that `--memory` adds to a plain build, against heaptrack",
                      (own["memory"], own["native"]), theirs, must=0.2, aim=0.1)
    yield added_ratio("the same, on top of recording calls", (own["both"], own["calls"]), theirs,
                      must=0.2, aim=0.1)
    yield added_ratio("time that `--leaks` adds, against heaptrack", (own["leaks"], own["native"]),
                      theirs)
    yield ratio("all of `run --memory`, against heaptrack", [run.seconds for run in runs["memory"]],
                [run.seconds for run in runs["heaptrack"]], "s", must=0.6, aim=0.3)

    stated = re.search(r"\ballocations:\s+(\d+)", runs["heaptrack"][-1].stderr)
    ours = lab.report("plain.ticks")["memory"]
    if not stated or abs(ours["allocations"] - int(stated[1])) > 2:
        raise MeasurementError(f"{ours['allocations']} allocations, against heaptrack's {stated}")
    yield Row("sealed bytes an allocation",
              [(lab.folder / "plain.ticks").stat().st_size / ours["allocations"]],
              f"{ours['allocations']:,} allocations; heaptrack counts {int(stated[1]):,}",
              unit=" B")
    if stated := re.search(r"temporary allocations:\s+(\d+)", runs["heaptrack"][-1].stderr):
        yield ratio("temporaries, against heaptrack's", [ours["temporaries"]], [int(stated[1])], "")
    yield Row("memory that `memory` takes to read them",
              [lab.peak_megabytes("ticktree memory plain.ticks")], unit=" MB")
