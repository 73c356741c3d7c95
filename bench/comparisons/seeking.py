"""Reading the last 20 ms of 200 million calls, against a replay of them all."""
from collections.abc import Iterator
from functools import partial

from lab import BENCH, Lab, MeasurementError, quoted
from table import Row, ratio

CALLS = 200_000_000


def measure(lab: Lab) -> Iterator[Row]:
    lab.run(f"ticktree cc gcc -O2 -g {quoted(BENCH / 'programs/marked_loop.c')} -o loop")
    lab.run(f"ticktree run -q -o loop.ticks ./loop {CALLS}")
    lab.expect_calls("loop.ticks", "leaf", CALLS)
    [marker] = lab.report("loop.ticks")["markers"]
    end = lab.report("loop.ticks")["threads"][0]["end_ns"]
    # The markers are evenly spread, so this one comes at least about 20 ms before the end.
    ordinal = marker["count"] - round(marker["count"] * 20e6 / end + 0.5)
    ranges = {"by time": f"--from {end - 20_000_000}ns", "from the end": "--from -20ms",
              "by marker": f"--from 'lap#{ordinal}'"}
    for name, option in ranges.items():
        if not 0 < lab.calls(f"{option} loop.ticks", "leaf") < CALLS / 20:
            raise MeasurementError(f"the range {name} holds the wrong number of calls")

    def seconds(option: str) -> float:
        return lab.usage(f"ticktree top {option} loop.ticks")[0]

    times = lab.interleave({name: partial(seconds, option)
                            for name, option in (ranges | {"all": "--replay"}).items()})
    for name in ranges:
        yield ratio(f"the last 20 ms {name}, against a full replay", times[name], times["all"],
                    "s", must=0.1)
