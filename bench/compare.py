#!/usr/bin/env python3
"""Measures Ticktree against its targets, uftrace and clang's XRay, and prints a Markdown table.

Each module of comparisons/ is one group of rows. It has a docstring and a function
`measure(lab)` that yields them. Needs `scripts/install-packages bench` and about 4 GB of disk.
"""
import argparse
import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

import comparisons
from lab import BENCH, Lab, MeasurementError
from table import Row, render


def main() -> int:
    modules = {module.name: importlib.import_module(f"comparisons.{module.name}")
               for module in pkgutil.iter_modules(comparisons.__path__)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="\n".join(f"{name:16}{module.__doc__}" for name, module in modules.items()))
    parser.add_argument("names", nargs="*", metavar="COMPARISON", help="default: all")
    parser.add_argument("--prefix", type=Path, default=BENCH.parent / "build/release",
                        help="an installation or a build tree")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each contender")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(modules):
        parser.error(f"no comparison called {', '.join(unknown)}; choose from {', '.join(modules)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not (arguments.prefix / "bin/ticktree").exists():
        parser.error(f"{arguments.prefix} has no bin/ticktree: build it, or give --prefix")

    rows: list[Row] = []
    status = 0
    for name in arguments.names or modules:
        print(f"Measuring {name}...", file=sys.stderr)
        with tempfile.TemporaryDirectory(prefix="ticktree-bench-") as scratch:
            lab = Lab(arguments.prefix.resolve(), Path(scratch), arguments.rounds)
            try:
                for row in modules[name].measure(lab):
                    rows.append(row)
            except MeasurementError as error:
                print(f"{name} failed: {error}", file=sys.stderr)
                status = 1
    print(f"{arguments.rounds} interleaved rounds. \"quiet\" compares each contender's best one;"
          f" targets are judged on the median.\n\n{render(rows)}")
    return status


if __name__ == "__main__":
    sys.exit(main())
