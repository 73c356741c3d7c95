"""Whether `diff` finds the server's planted regression, and it and `check` raise no false alarm."""
import json
from collections.abc import Iterator
from typing import Any

from lab import BENCH, Lab, quoted
from table import Row

BUDGET = "self parse <= baseline + 20%"  # Short calls that allocate, so among the least steady.


def measure(lab: Lab) -> Iterator[Row]:
    pairs = 6 * lab.rounds
    for name, flags in (("old", ""), ("new", "-DROUNDS=16")):
        source = quoted(BENCH / "workloads/server.cpp")
        lab.run(f"ticktree cc g++ -O2 -g -pthread {flags} {source} -o {name}")

    def changes(before: str, after: str) -> list[dict[str, Any]]:
        lab.run(f"ticktree run -q -o a.ticks ./{before} && ticktree run -q -o b.ticks ./{after}")
        report = json.loads(lab.run("ticktree diff --format json a.ticks b.ticks").stdout)
        return list(report["changes"])

    def fails_unchanged(runs: int) -> bool:
        for run in range(runs):
            lab.run(f"for side in a b; do ticktree run -q -o ${{side}}{run}.ticks ./old; done")
        traces = " ".join(f"--baseline a{run}.ticks b{run}.ticks" for run in range(runs))
        report = lab.run(f"ticktree check --budget '{BUDGET}' {traces} | grep ^Budgets:").stdout
        return "1 exceeded" in report

    firsts = [changes("old", "new")[0] for _ in range(pairs)]
    found = [first for first in firsts if first["name"] == "checksum"]
    confident = sum(row["confident"] for row in found)
    alarms = sum(changes("old", "old")[0]["confident"] for _ in range(pairs))
    for measure, count, must in (("puts checksum first", len(found), 83),
                                 ("is also confident of it", confident, None),
                                 ("is quiet on two runs of one binary", pairs - alarms, 100)):
        yield Row(f"pairs in which diff {measure}", [100 * count / pairs], f"{count} of {pairs}",
                  must=must, unit="%", higher_is_better=True)
    for runs in (1, 3):
        failures = sum(fails_unchanged(runs) for _ in range(pairs))
        yield Row(f"`check` fails an unchanged binary, with {runs} a side",
                  [100 * failures / pairs], f"{failures} of {pairs}", unit="%")
