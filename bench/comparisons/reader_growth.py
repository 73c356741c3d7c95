"""Every reader's time and memory at ten times the threads, processes, depth, paths and blocks."""
import os
import sys
from collections.abc import Iterator
from functools import partial

from lab import BENCH, Lab, quoted
from table import Row, ratio

# The larger count of each shape. READER_SHAPES=threads,depth measures only those.
SHAPES = {"threads": 2_000, "processes": 2_000, "depth": 50_000, "paths": 2_000_000,
          "blocks": 3_000_000}
FORMATS = ("text", "json", "csv", "html", "dot", "folded", "callgrind", "pprof", "perfetto")
READERS = ("top", "top --by-thread", "top --from start", "tree", "tree --inverted",
           "tree --by-thread", "callers request", "calls", "calls --last 20",
           "calls --slowest request", "calls --slowest main --call 1", "why request", "waits",
           "memory", "leaks", "advise", "check --budget 'calls <= 1,000,000,000'", "diff TRACE",
           "merge -o merged.ticks",
           *(f"report -o out --format {name}" for name in FORMATS))


def cost(lab: Lab, reader: str, trace: str) -> tuple[float, float]:
    return lab.usage(f"ticktree {reader.replace('TRACE', trace)} {trace}")


def growth(lab: Lab, shape: str, count: int) -> Iterator[Row]:
    """Gives the reader that grows the most, and lists all on the standard error."""
    for trace, size in (("small", count // 10), ("large", count)):
        lab.run(f"ticktree run -q --memory --waits -o {trace}.ticks ./shapes {shape} {size}")
    times: list[Row] = []
    memories: list[Row] = []
    for reader in READERS:
        costs = lab.interleave({name: partial(cost, lab, reader, f"{name}.ticks")
                                for name in ("small", "large")})
        for rows, index, quantity, unit in ((times, 0, "time", "s"), (memories, 1, "memory", "MB")):
            rows.append(ratio(f"{quantity} to {count:,} {shape}, worst reader: `{reader}`",
                              [pair[index] for pair in costs["large"]],
                              [pair[index] for pair in costs["small"]], unit, must=12))
        print(f"  {shape:10}{reader:42}{times[-1].value:5.1f}× {times[-1].detail:22}"
              f"{memories[-1].value:5.1f}× {memories[-1].detail}", file=sys.stderr)
    yield max(times, key=lambda row: row.value)
    yield max(memories, key=lambda row: row.value)


def measure(lab: Lab) -> Iterator[Row]:
    lab.run(f"ticktree cc gcc -O2 -g -pthread {quoted(BENCH / 'programs/shapes.c')} -o shapes")
    for shape in os.environ.get("READER_SHAPES", ",".join(SHAPES)).split(","):
        yield from growth(lab, shape, SHAPES[shape])
