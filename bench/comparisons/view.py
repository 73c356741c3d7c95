"""`ticktree view` on a billion calls, in Chromium. Needs 10 GB of disk."""
import json
import statistics
from collections.abc import Iterator

from lab import BENCH, Lab, quoted
from table import Row


def measure(lab: Lab) -> Iterator[Row]:
    lab.run(quoted(BENCH.parent / "scripts/install-node-packages"))
    lab.run(f"ticktree cc gcc -O2 -g {quoted(BENCH / 'programs/frame_loop.c')} -o frame_loop")
    lab.run("ticktree run --max-size 16G -o billion.ticks ./frame_loop 1000")
    lab.expect_calls("billion.ticks", "leaf", 990_000_000)

    runs = [json.loads(lab.run(f"node {quoted(BENCH / 'view.mjs')} billion.ticks").stdout)
            for _ in range(lab.rounds)]
    yield Row("from the command to the first picture", [run["first"] / 1000 for run in runs],
              f"{lab.calls('billion.ticks'):,} calls", must=2, unit=" s")
    for label, percent in (("median", 50), ("95th percentile", 95)):
        yield Row(f"a zoom, until its picture is drawn, {label}",
                  [statistics.quantiles(run["zooms"], n=100)[percent - 1] for run in runs],
                  must=100, unit=" ms")
    for key, label in (("frames", "the chart of 1,000 long calls"),
                       ("range", "the profile of a tenth of the run"),
                       ("leaves", "the chart of its 99 million short calls")):
        yield Row(label, [run[key] / 1000 for run in runs], unit=" s")
    yield Row("the server's memory after all that",
              [run["kilobytes"] * 1024 / 1e6 for run in runs], must=500, unit=" MB")
