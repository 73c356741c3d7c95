"""Self time against perf's on a plain build, and the intervals' coverage.

Time in a library or the kernel counts for the innermost function of the executable, on both sides.
The misplaced share is half the sum of the differences between each function's two shares.
PROGRAMS=lua,redis and COMPILERS=gcc narrow it down.
"""
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from lab import Lab
from real_programs import BUILDERS, Program, build
from table import Row

Shares = dict[str, float]
# Options of `ticktree run`, and the most and the aim for misplaced time.
SETTINGS = {"--adaptive": (10, 5), "--adaptive --sampler timer": (14, 9),
            "": (18, 10), "--sampler timer": (22, 14)}


def bare(name: str) -> str:
    """A function's last name, which perf and Ticktree spell alike."""
    name = re.sub(r"operator\s*(\(\)|[^\w\s(]+)", "operator", name)
    while (shorter := re.sub(r"<[^<>]*>|\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}", "", name)) != name:
        name = shorter
    return re.sub(r" const\b|&", "", name).strip().split(".")[0].split("::")[-1].split(" ")[-1]


@dataclass
class Claim:
    """One run's times, and for each function the reach of its interval below and above."""
    times: Counter[str]
    reaches: dict[str, tuple[int, int]]


def by_perf(lab: Lab, program: Program) -> Claim:
    lab.run(program.command(
        "perf record -q -e cpu-clock -F 2000 --call-graph dwarf,4096 -o perf.data"))
    samples: Counter[str] = Counter()
    script = lab.run("perf script -i perf.data --no-inline -F ip,sym,dso").stdout
    for sample in script.split("\n\n"):
        frames = re.findall(r"^\s*[0-9a-f]+ (.*) \((.*)\)$", sample, re.M)
        own = [name for name, module in frames if module.endswith(f"/{program.executable.name}")
               and not re.search(r"@plt|\[unknown", name)]
        samples.update(map(bare, own[:1]))
    return Claim(samples, {})


def by_ticktree(lab: Lab, program: Program, options: str) -> Claim:
    lab.run(program.command(f"ticktree run -q -o t.ticks {options} --"))
    # Standard templates are functions of the executable, while libraries fold into their callers.
    times: Counter[str] = Counter()
    report = lab.report("--cpu --no-fold t.ticks")
    own = {bare(row["name"]) for row in report["functions"]
           if row.get("module") == program.executable.name}
    stacks = lab.run("ticktree report --format folded --cpu --no-fold t.ticks").stdout
    for line in stacks.splitlines():
        stack, weight = line.rsplit(" ", 1)
        names = (bare(frame) for frame in reversed(stack.split(";")))
        times[next((name for name in names if name in own), "(elsewhere)")] += int(weight)
    reaches: dict[str, tuple[int, int]] = defaultdict(lambda: (0, 0))
    for row in lab.report("--cpu t.ticks")["functions"]:
        below, above = reaches[bare(row["name"])]
        reaches[bare(row["name"])] = (below + row["self_ns"] - row["self_low_ns"],
                                      above + row["self_high_ns"] - row["self_ns"])
    return Claim(times, reaches)


def shares(claims: list[Claim]) -> Shares:
    times = sum((claim.times for claim in claims), Counter[str]())
    return {name: time / times.total() for name, time in times.most_common()}


def misplaced(truth: Shares, claimed: Shares) -> float:
    return 50 * sum(abs(truth.get(name, 0) - claimed.get(name, 0)) for name in truth | claimed)


def coverage(truth: Shares, claim: Claim) -> float:
    """Of the 20 heaviest rows, the percentage whose interval holds perf's share."""
    rows = [(name, time) for name, time in claim.times.most_common() if name in claim.reaches][:20]
    return 100 * sum(time - claim.reaches[name][0] <= truth.get(name, 0) * claim.times.total()
                     <= time + claim.reaches[name][1] for name, time in rows) / len(rows)


def measure_program(lab: Lab, name: str, compiler: str) -> Iterator[Row]:
    plain, hooked = build(lab, name, compiler, False), build(lab, name, compiler, True)
    contenders: dict[str, Callable[[], Claim]] = {
        "truth": partial(by_perf, lab, plain), "noise": partial(by_perf, lab, plain),
        **{options: partial(by_ticktree, lab, hooked, options) for options in SETTINGS}}
    runs = lab.interleave(contenders)
    truth = shares(runs["truth"])
    yield Row(f"{name} ({compiler}), perf against itself: misplaced",
              [misplaced(truth, shares(runs["noise"]))], unit="%")
    for options, (must, aim) in SETTINGS.items():
        label = f"{name} ({compiler}), {options or 'every call timed'}"
        claimed = shares(runs[options])
        yield Row(f"{label}: misplaced", [misplaced(truth, claimed)], must=must, aim=aim, unit="%")
        yield Row(f"{label}: perf's top three in our top four",
                  [len(set(list(truth)[:3]) & set(list(claimed)[:4]))], must=3, aim=3, unit="",
                  higher_is_better=True)
        yield Row(f"{label}: intervals that hold perf's figure",
                  [coverage(truth, claim) for claim in runs[options]], must=80, aim=90, unit="%",
                  higher_is_better=True)


def measure(lab: Lab) -> Iterator[Row]:
    for name in os.environ.get("PROGRAMS", ",".join(BUILDERS)).split(","):
        for compiler in os.environ.get("COMPILERS", "gcc,clang").split(","):
            yield from measure_program(lab, name, compiler)
