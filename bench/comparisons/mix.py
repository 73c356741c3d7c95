"""Recording and reading real code: workloads/mix, instrumented by clang after inlining.

With TICKTREE_BENCH_RELEASE=PREFIX, replay is also set against the 0.1.0 that is installed there.
"""
import os
import shlex
from collections.abc import Callable, Iterator

from lab import UFTRACE_RECORD, Lab, MeasurementError
from table import Row, added_ratio, ratio

# Not the script phase, whose longjmp stops uftrace from recording.
PHASES = "json image routes matrix"


def replay_rates(lab: Lab, hooked: str, calls: int) -> Iterator[Row]:
    """By the processor's time, and so for each core. Each version reads its own recording."""
    commands = {"now": "ticktree top --replay mix.ticks"}
    if prefix := os.environ.get("TICKTREE_BENCH_RELEASE"):
        release = shlex.quote(f"{prefix}/bin/ticktree")
        lab.run_afresh(f"{release} run -o release.ticks {hooked} {PHASES}", "release.ticks")
        if lab.calls("release.ticks") != calls:
            raise MeasurementError("the release has recorded other calls")
        commands["release"] = f"{release} top --replay release.ticks"

    def rate_of(command: str) -> Callable[[], float]:
        return lambda: calls / 1e6 / lab.usage(command)[0]

    rates = lab.interleave({name: rate_of(command) for name, command in commands.items()})
    yield Row("calls that a core replays in a second", rates["now"], unit=" million",
              higher_is_better=True, best=max(rates["now"]))
    if prefix:
        row = ratio("the same, against release 0.1.0", rates["now"], rates["release"], "million",
                    must=2, aim=4, higher_is_better=True)
        row.best = max(rates["now"]) / max(rates["release"])
        yield row


def measure(lab: Lab) -> Iterator[Row]:
    plain = lab.build_mix("clang", "clang++")
    hooked = lab.build_mix("clang", "clang++", "-finstrument-functions-after-inlining")

    runs = lab.interleave({
        "native": lambda: lab.run(f"{plain} {PHASES}"),
        "ticktree": lambda: lab.run_afresh(f"ticktree run {hooked} {PHASES}", "mix.ticks"),
        "uftrace": lambda: lab.run_afresh(f"{UFTRACE_RECORD} {hooked} {PHASES}", "uftrace.data"),
    })
    if len({run.stdout for results in runs.values() for run in results}) != 1:
        raise MeasurementError("the mix's checksums differ between runs")

    own = {name: [sum(run.phases.values()) for run in results] for name, results in runs.items()}
    yield added_ratio("time added to the mix, against uftrace", (own["ticktree"], own["native"]),
                      (own["uftrace"], own["native"]), must=0.4, aim=0.25)
    yield ratio("all of `run`, against `uftrace record`", [run.seconds for run in runs["ticktree"]],
                [run.seconds for run in runs["uftrace"]], "s", must=1.0, aim=0.5)
    calls = lab.calls("mix.ticks")
    size = (lab.folder / "mix.ticks").stat().st_size
    yield Row("sealed bytes a call", [size / calls], f"{calls:,} calls", must=2, aim=0.5, unit=" B")

    seconds = lab.interleave({
        "top": lambda: lab.run("ticktree top mix.ticks").seconds,
        "top --replay": lambda: lab.run("ticktree top --replay mix.ticks").seconds,
        "uftrace": lambda: lab.run("uftrace report --no-pager -d uftrace.data").seconds,
    })
    for reader in ("top", "top --replay"):
        yield ratio(f"speed of `{reader}`, against `uftrace report`", seconds["uftrace"],
                    seconds[reader], "s", must=15, aim=50, higher_is_better=True)
    yield from replay_rates(lab, hooked, calls)
