"""What `--imports` and `--waits` cost."""
from collections.abc import Iterator
from pathlib import Path

from lab import Lab, quoted
from table import Row, ratio

BENCH = Path(__file__).resolve().parents[1]
CALLS = 10_000_000
REQUESTS = 30_000


def measure(lab: Lab) -> Iterator[Row]:
    hooked = lab.build_call_loop("with-clang", "ticktree cc clang")
    loop = quoted(BENCH / "programs" / "call_loop.c")
    lab.run(f"clang -O2 -fPIC -shared -Dmain=unused {loop} -o libleaf.so")
    lab.run(f"clang -O2 -pthread -DIMPORTED {loop} -o importer -L. -lleaf -Wl,-rpath,'$ORIGIN'")
    lab.run(f"ticktree cc g++ -O2 -g -pthread {quoted(BENCH / 'workloads' / 'server.cpp')}"
            " -o server")

    def call(command: str) -> float:
        cost = float(lab.run(f"ticktree run -q -o t.ticks {command} {CALLS}").stdout)
        lab.expect_calls("t.ticks", "leaf", CALLS)
        lab.run("rm t.ticks")
        return cost

    def serve(options: str) -> float:
        # Timed from inside the launcher, so that sealing is left out.
        timer = f"TIMEFORMAT=%R; time ./server {REQUESTS} >/dev/null"
        run = lab.run(f"ticktree run -q -o s.ticks {options} bash -c '{{ {timer}; }} 2>&1'")
        lab.run("rm s.ticks")
        return float(run.stdout)

    runs = lab.interleave({
        "instrumented": lambda: call(hooked),
        "imported": lambda: call("--imports leaf ./importer"),
        "server": lambda: serve(""),
        "waits": lambda: serve("--waits"),
    })
    yield ratio("an imported call, against an instrumented one", runs["imported"],
                runs["instrumented"], "ns", must=2.0)
    yield ratio("the server with `--waits`, against the same run without", runs["waits"],
                runs["server"], "s", must=1.2)
