"""Slowdown, and time in the wrong phase, with and without --adaptive, on workloads/mix."""
import json
from collections.abc import Iterator
from functools import partial

from lab import Lab, Run
from table import Row, ratio

Phases = dict[str, float]
SYSTEM_EXCLUDED = "-finstrument-functions -finstrument-functions-exclude-file-list=/usr/include"


def own_times(run: Run) -> Phases:
    lines = [line.split() for line in run.stderr.splitlines() if line.startswith("phase_")]
    return {name: float(seconds) for name, seconds in lines}


def misplaced(truth: Phases, reported: Phases) -> float:
    """Half the sum of the differences between each phase's shares, in percent."""
    return 50 * sum(abs(truth[name] / sum(truth.values()) - reported[name] / sum(reported.values()))
                    for name in truth)


def measure(lab: Lab) -> Iterator[Row]:
    def native(program: str) -> tuple[Phases, Phases]:
        times = own_times(lab.run(program))
        return times, times

    def recorded(program: str, options: str) -> tuple[Phases, Phases]:
        times = own_times(lab.run(f"ticktree run -q -o t.ticks {options} {program}"))
        rows = json.loads(lab.run("ticktree report --format json t.ticks").stdout)["functions"]
        return times, {row["name"]: row["total_ns"] for row in rows if row["name"] in times}

    for cc, cxx in (("clang", "clang++"), ("gcc", "g++")):
        plain = lab.build_mix(cc, cxx)
        hooked = lab.build_mix(f"ticktree cc {cc}", f"ticktree cc {cxx}")
        contenders = {"native": partial(native, plain), "native again": partial(native, plain),
                      "every call timed": partial(recorded, hooked, ""),
                      "--adaptive-exact": partial(recorded, hooked, "--adaptive-exact"),
                      "--adaptive": partial(recorded, hooked, "--adaptive")}
        if cc == "gcc":
            contenders["--adaptive on -finstrument-functions"] = partial(
                recorded, lab.build_mix(cc, cxx, SYSTEM_EXCLUDED), "--adaptive")
        runs = lab.interleave(contenders)
        truths = [times for times, _ in runs.pop("native")]
        slowdowns = {"--adaptive": (1.15, 1.03),
                     "--adaptive on -finstrument-functions": (1.35, 1.2)}
        errors = {"--adaptive": (4, 1), "every call timed": (12, 5)}
        for name, results in runs.items():
            yield ratio(f"{cc}, {name}: slowdown", [sum(times.values()) for times, _ in results],
                        [sum(truth.values()) for truth in truths], "s",
                        *slowdowns.get(name, (None, None)))
            must, aim = errors.get(name, (None, None))
            yield Row(f"{cc}, {name}: time in the wrong phase",
                      [misplaced(truth, reported) for truth, (_, reported) in zip(truths, results)],
                      must=must, aim=aim, unit="%")
