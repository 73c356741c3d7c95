"""The HTML report of the whole mix: its size, and its speed in Chromium."""
import json
import statistics
from collections.abc import Iterator

from lab import BENCH, Lab, quoted
from table import Row


def measure(lab: Lab) -> Iterator[Row]:
    lab.run(quoted(BENCH.parent / "scripts/install-node-packages"))
    mix = lab.build_mix("ticktree cc clang", "ticktree cc clang++")
    lab.run(f"ticktree run -o mix.ticks {mix}")
    rounds = range(lab.rounds)
    yield Row("writing the mix's page",
              [lab.run("ticktree report -o mix.html mix.ticks").seconds for _ in rounds],
              f"{lab.calls('mix.ticks'):,} calls", unit=" s")
    yield Row("its size", [(lab.folder / "mix.html").stat().st_size / 1e6], must=10, unit=" MB")

    runs = [json.loads(lab.run(f"node {quoted(BENCH / 'page.mjs')} mix.html").stdout)
            for _ in rounds]
    yield Row("opening it", [run["open"] / 1000 for run in runs], must=2, unit=" s")
    slowest = max(runs[0]["views"], key=runs[0]["views"].get)
    yield Row("first showing its slowest view", [run["views"][slowest] / 1000 for run in runs],
              slowest, must=2, unit=" s")
    for label, percent in (("median", 50), ("95th percentile", 95)):
        yield Row(f"a frame while zooming the timeline, {label}",
                  [statistics.quantiles(run["frames"], n=100)[percent - 1] for run in runs],
                  "16.7 is every frame", must=50, unit=" ms")
