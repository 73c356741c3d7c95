"""What MSVC's `_penter` and `_pexit` cost, under wine. Needs `install-packages ports`."""
import os
from collections.abc import Iterator
from functools import partial

from lab import BENCH, Lab, quoted
from table import Row, ratio

CALLS = 20_000_000
PORTS = BENCH.parent / "build/bench"
WINE = "/usr/lib/wine/wine64" if os.path.exists("/usr/lib/wine/wine64") else "wine"


def measure(lab: Lab) -> Iterator[Row]:
    runtime = quoted(PORTS / "mingw")
    lab.run(f"cmake -S {quoted(BENCH.parent)} -B {runtime} -G Ninja -DTICKTREE_RUNTIME_ONLY=ON"
            f" --toolchain {quoted(BENCH.parent / 'cmake/toolchains/mingw.cmake')}"
            f" && cmake --build {runtime} && cp {runtime}/bin/ticktree.dll .")
    lab.run(f"x86_64-w64-mingw32-gcc-posix -O2 {quoted(BENCH / 'windows/penter_pair.c')}"
            f" -L{runtime}/lib -lticktree -o pair.exe")

    def pair_and_floor(mode: str) -> list[float]:
        run = lab.run(f"{WINE} pair.exe {CALLS}", WINEPREFIX=str(PORTS / "wine"), WINEDEBUG="-all",
                      WINEDLLOVERRIDES="winedbg.exe,mscoree,mshtml=d", DISPLAY="",
                      TICKTREE_MODE=mode, TICKTREE_OUTPUT="t.ticks")
        if mode != "flight":
            lab.expect_calls("t.ticks", "hooked", CALLS)
        lab.run("rm t.ticks")
        return [float(word) for word in run.stdout.split()]

    pair_and_floor("flight")  # Wine's first start takes many seconds.
    runs = lab.interleave({mode: partial(pair_and_floor, mode) for mode in ("trace", "flight")})
    for mode, rounds in runs.items():
        pairs, floors = zip(*rounds)
        yield ratio(f"`_penter` and `_pexit` under wine ({mode}), against two rdtsc", pairs, floors,
                    "ns", must=2.0)
