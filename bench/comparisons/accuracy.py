"""Slowdown, and time in the wrong phase, with and without --adaptive, on workloads/mix."""
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from lab import Lab
from table import Row, ratio

Phases = dict[str, float]
SYSTEM_EXCLUDED = "-finstrument-functions -finstrument-functions-exclude-file-list=/usr/include"
OLD_HOOKS = "--adaptive on -finstrument-functions"
SLOWDOWNS = {"--adaptive": (1.15, 1.03), OLD_HOOKS: (1.35, 1.2)}
ERRORS = {"--adaptive": (4, 1), "every call timed": (12, 5)}


@dataclass
class Times:
    own: Phases  # As the program measured them.
    reported: Phases


def quietest(rounds: list[Times]) -> Times:
    """Each phase from the round that ran it fastest."""
    best = {name: min(rounds, key=lambda times: times.own[name]) for name in rounds[0].own}
    return Times({name: times.own[name] for name, times in best.items()},
                 {name: times.reported[name] for name, times in best.items()})


def misplaced(truth: Phases, reported: Phases) -> float:
    """Half the sum of the differences between each phase's shares, in percent."""
    return 50 * sum(abs(truth[name] / sum(truth.values()) - reported[name] / sum(reported.values()))
                    for name in truth)


def rows(label: str, name: str, rounds: list[Times], truths: list[Times]) -> Iterator[Row]:
    best, truth = quietest(rounds), quietest(truths).own
    slowdown = ratio(f"{label}: slowdown", [sum(times.own.values()) for times in rounds],
                     [sum(times.own.values()) for times in truths], "s",
                     *SLOWDOWNS.get(name, (None, None)))
    slowdown.best = sum(best.own.values()) / sum(truth.values())
    yield slowdown
    errors = [misplaced(native.own, times.reported) for native, times in zip(truths, rounds)]
    must, aim = ERRORS.get(name, (None, None))
    yield Row(f"{label}: time in the wrong phase", errors, must=must, aim=aim, unit="%",
              detail=f"{misplaced(truth, best.own):.1f}% if nothing were subtracted",
              best=misplaced(truth, best.reported))


def measure(lab: Lab) -> Iterator[Row]:
    def native(program: str) -> Times:
        own = lab.run(program).phases
        return Times(own, own)

    def recorded(program: str, options: str) -> Times:
        own = lab.run(f"ticktree run -q -o t.ticks {options} {program}").phases
        return Times(own, {row["name"]: row["total_ns"]
                           for row in lab.report("t.ticks")["functions"] if row["name"] in own})

    for cc, cxx in (("clang", "clang++"), ("gcc", "g++")):
        plain = lab.build_mix(cc, cxx)
        hooked = lab.build_mix(f"ticktree cc {cc}", f"ticktree cc {cxx}")
        contenders = {"native": partial(native, plain), "native again": partial(native, plain),
                      "--adaptive": partial(recorded, hooked, "--adaptive"),
                      "--adaptive-exact": partial(recorded, hooked, "--adaptive-exact"),
                      "every call timed": partial(recorded, hooked, "")}
        if cc == "gcc":
            contenders[OLD_HOOKS] = partial(recorded, lab.build_mix(cc, cxx, SYSTEM_EXCLUDED),
                                            "--adaptive")
        runs = lab.interleave(contenders)
        truths = runs.pop("native")
        for name, rounds in runs.items():
            yield from rows(f"{cc}, {name}", name, rounds, truths)
