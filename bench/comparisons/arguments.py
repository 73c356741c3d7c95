"""What --args adds to a call with two integers and a short string, and to other calls."""
from collections.abc import Callable, Iterator
from functools import partial

from lab import BENCH, UFTRACE_RECORD, Lab, MeasurementError, quoted
from table import Row, ratio

CALLS = 2_000_000
SHARED_CALLS = 300_000
KEY = "user:0001234"
UFTRACE = f"{UFTRACE_RECORD} -A lookup@arg1/i32,arg2/i64,arg3/s"


def measure(lab: Lab) -> Iterator[Row]:
    source = quoted(BENCH / "programs/keyed_loop.c")
    for name, compiler in (("gcc", "ticktree cc gcc"), ("clang", "ticktree cc clang"),
                           ("peer", "gcc -pg")):
        lab.run(f"{compiler} -O2 -g -pthread {source} -o with-{name}")

    def ticktree(compiler: str, function: str, place: str = "stack") -> float:
        calls = SHARED_CALLS if place == "shared" else CALLS
        options = f"--args {function}" if function else ""
        run = lab.run(f"ticktree run -q -o t.ticks {options} ./with-{compiler} {calls} {place}")
        if function == "lookup" and KEY not in lab.run("ticktree calls --last 1 t.ticks").stdout:
            raise MeasurementError("the trace lacks the key")
        return float(run.stdout)

    def uftrace() -> float:
        cost = float(lab.run(f"rm -rf uftrace.data*; {UFTRACE} ./with-peer {CALLS} stack").stdout)
        if KEY not in lab.run("uftrace replay -d uftrace.data | head -5").stdout:
            raise MeasurementError("uftrace did not record the key")
        return cost

    contenders: dict[str, Callable[[], float]] = {
        "gcc plain": partial(ticktree, "gcc", ""),
        "gcc": partial(ticktree, "gcc", "lookup"),
        "clang plain": partial(ticktree, "clang", ""),
        "clang": partial(ticktree, "clang", "lookup"),
        "other": partial(ticktree, "gcc", "main"),
        "heap": partial(ticktree, "gcc", "lookup", "heap"),
        "shared": partial(ticktree, "gcc", "lookup", "shared"),
        "uftrace": uftrace,
    }
    ns = lab.interleave(contenders)
    for compiler in ("gcc", "clang"):
        yield ratio(f"a call with its arguments ({compiler}), against a plain one",
                    ns[compiler], ns[f"{compiler} plain"], "ns", must=2)
    yield ratio("the same with the string on the heap", ns["heap"], ns["gcc plain"], "ns", must=2)
    yield ratio("the same on the heap of a process with threads", ns["shared"], ns["gcc plain"],
                "ns", aim=2)
    yield ratio("a call with its arguments, against uftrace", ns["gcc"], ns["uftrace"], "ns",
                must=1)
    yield ratio("a call of another function, against one without --args", ns["other"],
                ns["gcc plain"], "ns", must=1.1, aim=1.0)
