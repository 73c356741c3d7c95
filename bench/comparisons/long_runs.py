"""The bounded modes: their cost, their space over a billion calls, and merging 1,000 summaries."""
from collections.abc import Iterator
from functools import partial

from lab import Lab
from table import Row, ratio

CALLS = 10_000_000


def measure(lab: Lab) -> Iterator[Row]:
    floor = lab.build_call_loop("floor", "clang -DFLOOR")
    loop = lab.build_call_loop("loop", "ticktree cc clang")

    def cost(command: str) -> float:
        return float(lab.run(f"{command} {CALLS} && rm -f t.ticks*").stdout)

    ns = lab.interleave({"floor": partial(cost, floor)} | {
        name: partial(cost, f"ticktree run -q -o t.ticks {options} {loop}") for name, options in (
            ("trace", ""), ("summary", "--mode summary"), ("flight", "--mode flight"),
            ("uncollected", "--skip loop"))})
    yield ratio("a call in flight mode, against two rdtsc", ns["flight"], ns["floor"], "ns",
                must=1.15, aim=1.0)
    yield ratio("a call in summary mode, against two rdtsc", ns["summary"], ns["floor"], "ns",
                must=1.4, aim=1.2)
    yield ratio("an uncollected call, against a recorded one", ns["uncollected"], ns["trace"], "ns",
                must=0.25)

    for mode in ("summary", "flight"):
        memory, disk = [], []
        for calls in (100_000_000, 1_000_000_000):
            settings = f"env TICKTREE_MODE={mode} TICKTREE_OUTPUT=t.ticks"
            memory.append(lab.peak_megabytes(f"{settings} {loop} {calls}"))
            disk.append((lab.folder / "t.ticks").stat().st_size / 1e6)
        for name, (short, long) in (("memory", memory), ("disk", disk)):
            yield ratio(f"{mode}: {name} at a billion calls, against 100 million",
                        [long], [short], "MB")

    lab.run("mkdir ranks && for i in $(seq -w 0 999); do"
            f" ticktree run -q -o ranks/$i.ticks --mode summary {loop} 10000 4 || exit; done")
    merge = "ticktree merge -o all.ticks ranks/"
    seconds = lab.interleave({count: partial(lambda glob: lab.run(merge + glob).seconds, glob)
                              for count, glob in (("100", "0*"), ("1000", "*"))})
    yield ratio("time to merge 1,000 summaries, against 100", seconds["1000"], seconds["100"], "s")
    yield ratio("memory for that", [lab.peak_megabytes(merge + "*")],
                [lab.peak_megabytes(merge + "0*")], "MB")
    lab.expect_calls("all.ticks", "leaf", 100 * 4 * 10000)
