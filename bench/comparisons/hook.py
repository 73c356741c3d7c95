"""What one recorded call costs, draining included."""
import re
from collections.abc import Iterator
from functools import partial

from lab import UFTRACE_RECORD, Lab, MeasurementError
from table import Row, ratio

CALLS = 10_000_000
# Fewer for the peers, which write 32 and 64 bytes a call.
UFTRACE_CALLS = 5_000_000
XRAY_CALLS = 1_000_000
XRAY = ("XRAY_OPTIONS='patch_premain=true xray_mode=xray-basic xray_logfile_base=peer.'"
        " XRAY_BASIC_OPTIONS=func_duration_threshold_us=0")


def instructions(lab: Lab, kind: str) -> int:
    """Of an entry hook and its exit hook. Their common case runs straight to the first `ret`."""
    library = '"$(dirname "$(command -v ticktree)")"/../lib*/libticktree.so.1'
    symbols = lab.run(f"nm {library}").stdout
    count = 0
    for start in re.findall(rf"^(\w+) t ticktree_(?:enter|leave)_{kind}_stub$", symbols, re.M):
        code = lab.run(f"objdump -d --no-show-raw-insn --start-address=0x{start} {library}").stdout
        count += re.findall(r"^ +\w+:\t(\w+)", code, re.M).index("ret") + 1
    if not count:
        raise MeasurementError("the runtime has no symbols: give an unstripped installation")
    return count


def measure(lab: Lab) -> Iterator[Row]:
    floor = lab.build_call_loop("floor", "clang -DFLOOR")
    hooked = lab.build_call_loop("hooked", "clang -finstrument-functions-after-inlining")
    xray = lab.build_call_loop("xray", "clang -fxray-instrument -fxray-instruction-threshold=1")
    clang = lab.build_call_loop("with-clang", "ticktree cc clang")
    gcc = lab.build_call_loop("with-gcc", "ticktree cc gcc")

    def bare(threads: int) -> float:
        return float(lab.run(f"{floor} {CALLS} {threads}").stdout)

    def ticktree(program: str, threads: int) -> float:
        cost = float(lab.run(f"{program} {CALLS} {threads}", TICKTREE_OUTPUT="t.ticks").stdout)
        lab.expect_calls("t.ticks", "leaf", CALLS * threads)
        lab.run("rm t.ticks")
        return cost

    def peer(command: str, calls: int, output: str) -> float:
        cost = float(lab.run(f"{command} {calls}").stdout)
        size = int(lab.run(f"du -bc {output} | tail -1 && rm -r {output}").stdout.split()[0])
        if size < 16 * calls:
            raise MeasurementError(f"{command} wrote {size} bytes: it did not keep every call")
        return cost

    ns = lab.interleave({
        "floor": partial(bare, 1),
        "clang": partial(ticktree, clang, 1),
        "gcc": partial(ticktree, gcc, 1),
        "two threads": partial(ticktree, clang, 2),
        "two floors": partial(bare, 2),
        "uftrace": partial(peer, f"{UFTRACE_RECORD} {hooked}", UFTRACE_CALLS, "uftrace.data"),
        "XRay": partial(peer, f"{XRAY} {xray}", XRAY_CALLS, "peer.*"),
    })
    for compiler, kind in (("clang", "portable"), ("gcc", "bare")):
        yield Row(f"instructions in the hooks of a call ({compiler})", [instructions(lab, kind)],
                  unit="")
        yield ratio(f"a recorded call ({compiler}), against two rdtsc",
                    ns[compiler], ns["floor"], "ns", must=1.25, aim=1.1)
    yield ratio("a recorded call, against uftrace", ns["clang"], ns["uftrace"], "ns",
                must=0.5, aim=0.333)
    yield ratio("a recorded call, against XRay", ns["clang"], ns["XRay"], "ns")
    yield ratio("a call with two busy threads, against one", ns["two threads"], ns["clang"], "ns",
                must=1.15, aim=1.0)
    yield ratio("the same for two bare rdtsc (the machine's share)", ns["two floors"], ns["floor"],
                "ns")
