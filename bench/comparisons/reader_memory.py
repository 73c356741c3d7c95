"""A reader's peak memory as the trace grows tenfold."""
from collections.abc import Iterator

from lab import Lab
from table import Row, ratio

CALLS = 20_000_000


def measure(lab: Lab) -> Iterator[Row]:
    program = lab.build_call_loop("loop", "ticktree cc clang")
    for trace, calls in (("small.ticks", CALLS), ("large.ticks", 10 * CALLS)):
        lab.run(f"{program} {calls}", TICKTREE_OUTPUT=trace)
    for form in ("raw", "sealed"):
        if form == "sealed":
            lab.run("ticktree seal small.ticks && ticktree seal large.ticks")
            lab.expect_calls("large.ticks", "leaf", 10 * CALLS)
        peak = lab.interleave({
            "small": lambda: lab.peak_megabytes("ticktree top --replay small.ticks"),
            "large": lambda: lab.peak_megabytes("ticktree top --replay large.ticks"),
        })
        yield ratio(f"reader memory at ten times the calls, {form}", peak["large"], peak["small"],
                    "MB", must=1.25)
        yield Row(f"reader memory at {10 * CALLS:,} calls, {form}", peak["large"], must=300,
                  unit=" MB")
