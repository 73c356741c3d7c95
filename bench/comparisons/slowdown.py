"""The processor time of real programs while they are recorded, against a plain build's.

PROGRAMS=lua,redis and COMPILERS=gcc narrow it down.
"""
import os
from collections.abc import Iterator

from lab import Lab
from real_programs import BUILDERS, build, cpu_seconds_side_by_side
from table import Row, ratio

UNSAMPLED = "--adaptive --sampler off"
SAMPLED = ("--adaptive --sampler timer", "--adaptive --sampler perf")


def measure_program(lab: Lab, name: str, compiler: str) -> Iterator[Row]:
    plain, hooked = build(lab, name, compiler, False), build(lab, name, compiler, True)
    runs = cpu_seconds_side_by_side(lab, {"plain": (plain, "")} | {
        options: (hooked, f"ticktree run -q -o t.ticks {options} --")
        for options in (UNSAMPLED, *SAMPLED, "")})
    label = f"{name} ({compiler})"
    for options in SAMPLED:
        yield ratio(f"{label}, {options}", runs[options], runs["plain"], "s", 1.2, 1.05)
        yield ratio(f"{label}, {options}, against no samples", runs[options], runs[UNSAMPLED], "s",
                    1.03, 1.01)
    yield ratio(f"{label}, every call timed", runs[""], runs["plain"], "s")


def measure(lab: Lab) -> Iterator[Row]:
    for name in os.environ.get("PROGRAMS", ",".join(BUILDERS)).split(","):
        for compiler in os.environ.get("COMPILERS", "gcc,clang").split(","):
            yield from measure_program(lab, name, compiler)
