"""What a `ticktree cc` build costs while it records nothing, and redis under `attach`.

PROGRAMS=lua,redis and COMPILERS=gcc narrow it down.
"""
import os
from collections.abc import Iterator

from lab import Lab, MeasurementError, quoted
from real_programs import build, cpu_seconds_side_by_side
from table import Row, ratio

RUN = "ticktree run -q -o t.ticks"
# A launcher, and the most and the aim against a plain build.
WAYS = {"off": ("env TICKTREE_MODE=off", 1.03, 1.01),
        "standby": ("env TICKTREE_MODE=standby", 1.03, 1.01),
        "--paused": (f"{RUN} --paused --", 1.03, 1.01),
        "--default off": (f"{RUN} --default off --", None, None),
        "standby, with no patching": ("env TICKTREE_MODE=standby TICKTREE_ADAPTIVE_EXACT=1",
                                      None, None)}

ASK = "redis-cli -s redis.sock"
LOAD = "redis-benchmark -s redis.sock --csv -n 600000 -P 32 -r 100000 -t set,get"
# Prints requests a second before, while and after it is attached to.
SESSION = f"""
TICKTREE_MODE=standby $SERVER --port 0 --unixsocket redis.sock --save '' > /dev/null & server=$!
for try in $(seq 500); do {ASK} ping &> /dev/null && break; sleep 0.01; done
load() {{ {LOAD} | awk -F'"' 'NR > 1 {{ sum += 1 / $4 }} END {{ print 2 / sum }}'; }}
load > /dev/null; load
ticktree attach $server -o t.ticks --adaptive --keep-slowest call:10 2> said & attach=$!
until grep -q begun said || ! kill -0 $attach; do sleep 0.01; done
load; {ASK} keys 'nothing*' > /dev/null
kill $attach; wait $attach
load; {ASK} shutdown nosave; wait $server
"""


def attach_to_redis(lab: Lab, compiler: str) -> Iterator[Row]:
    server = quoted(build(lab, "redis", compiler, True).executable)
    rounds = []
    for _ in range(lab.rounds):
        rounds.append([float(word) for word in lab.run(SESSION, SERVER=server).stdout.split()])
        if "keysCommand" not in lab.run("ticktree why call t.ticks").stdout:
            raise MeasurementError("`why` did not find the KEYS that was planted")
    before, during, after = zip(*rounds)
    for label, rates in [("while attached", during), ("afterwards", after)]:
        row = ratio(f"redis ({compiler}), requests a second {label}, against before", rates, before,
                    "/s", higher_is_better=True)
        row.best = max(rates) / max(before)
        yield row


def measure(lab: Lab) -> Iterator[Row]:
    for compiler in os.environ.get("COMPILERS", "gcc,clang").split(","):
        for name in os.environ.get("PROGRAMS", "lua,redis,mix").split(","):
            plain = build(lab, name, compiler, False, keeps_functions=False)
            hooked = build(lab, name, compiler, True)
            runs = cpu_seconds_side_by_side(lab, {
                "plain": (plain, ""), "again": (plain, ""),
                **{way: (hooked, WAYS[way][0]) for way in WAYS}})
            label = f"{name} ({compiler})"
            yield ratio(f"{label}, plain against itself", runs["again"], runs["plain"], "s")
            for way, (_, must, aim) in WAYS.items():
                yield ratio(f"{label}, {way}", runs[way], runs["plain"], "s", must, aim)
            if name == "redis":
                yield from attach_to_redis(lab, compiler)
