"""Real programs to measure on, built from Debian's sources plainly and through `ticktree cc`."""
import hashlib
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from lab import BENCH, Lab, quoted

CACHE = BENCH.parent / "build/bench"
CXX = {"gcc": "g++", "clang": "clang++"}
# What `ticktree cc` adds besides the hooks, so that both builds have the same functions.
SAME_FUNCTIONS = {"gcc": "-fno-optimize-sibling-calls -fno-partial-inlining -fno-ipa-icf",
                  "clang": ""}


@dataclass
class Program:
    executable: Path
    arguments: str
    client: str = ""  # For a server: the command that loads it and then shuts it down.

    def command(self, launcher: str = "") -> str:
        line = f"{launcher} {quoted(self.executable)} {self.arguments} > out.txt"
        return f"{line} & {self.client}; wait $!" if self.client else line


def cpu_seconds(lab: Lab, program: Program, launcher: str = "") -> float:
    """Of the program alone: sealing and a server's client are no part of it.

    Only rules count the launcher too, since it plans them for the program that it starts itself.
    """
    timer = """bash -c 'TIMEFORMAT="%3U %3S"; { time "$@" 2>&3; } 3>&2 2> cpu.txt' timer"""
    has_rules = "--default" in launcher
    lab.run(program.command(f"{timer} {launcher}" if has_rules else f"{launcher} {timer}"))
    return sum(map(float, (lab.folder / "cpu.txt").read_text().split()[-2:]))


def cpu_seconds_side_by_side(lab: Lab, contenders: Mapping[str, tuple[Program, str]]
                             ) -> dict[str, list[float]]:
    """Runs all the programs, each with its launcher, at once and on one core.

    The scheduler interleaves them by the millisecond, so a busy neighbour slows them all alike.
    """
    core = max(os.sched_getaffinity(0))

    def measure(number: int, program: Program, launcher: str) -> float:
        return cpu_seconds(lab.subfolder(str(number)), program, f"taskset -c {core} {launcher}")

    with ThreadPoolExecutor(len(contenders)) as pool:
        rounds = [list(pool.map(measure, range(len(contenders)), *zip(*contenders.values())))
                  for _ in range(lab.rounds)]
    return {name: list(seconds) for name, seconds in zip(contenders, zip(*rounds))}


def source(lab: Lab, package: str) -> Path:
    folder = CACHE / "sources" / package
    lab.run(f"{quoted(BENCH.parent / 'scripts/debian-source')} {package} {quoted(folder)}")
    return folder


def build_once(lab: Lab, executable: Path, command: str, cc: str, cxx: str) -> None:
    if not executable.exists():
        lab.run(command, CC=cc, CXX=cxx)


def lua(lab: Lab, out: Path, cc: str, cxx: str) -> Program:
    files = [quoted(path) for path in (source(lab, "lua5.4") / "src").glob("*.c")
             if path.name != "luac.c"]
    build_once(lab, out / "lua", f"cd {quoted(out)}"
               " && echo '#define DEB_HOST_MULTIARCH \"\"' > lua5.4-deb-multiarch.h"
               f" && $CC -O2 -g -I. {' '.join(files)} -o lua -lm", cc, cxx)
    return Program(out / "lua", quoted(BENCH / "programs/work.lua"))


def cmark(lab: Lab, out: Path, cc: str, cxx: str) -> Program:
    tree = quoted(source(lab, "cmark"))
    build_once(lab, out / "src/cmark", f"cd {quoted(out)}"
               f" && for i in $(seq 200); do cat {tree}/test/spec.txt; done > long.md"
               f" && cmake -S {tree} -B . -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMARK_SHARED=OFF"
               " -DCMARK_TESTS=OFF && cmake --build .", cc, cxx)
    return Program(out / "src/cmark", quoted(out / "long.md"))


def leveldb(lab: Lab, out: Path, cc: str, cxx: str) -> Program:
    tree = source(lab, "leveldb")
    files = [quoted(path) for folder in ("db", "table", "util")
             for path in tree.glob(f"{folder}/*.cc")
             if not any(word in path.name for word in ("_test", "windows", "leveldbutil"))]
    # Its own build wants a copy of GoogleTest, and spends longer on that than on the database.
    build_once(lab, out / "db_bench", f"cd {quoted(out)} && $CXX -O2 -g -DNDEBUG -pthread"
               f" -DLEVELDB_PLATFORM_POSIX -DLEVELDB_HAS_PORT_CONFIG_H=0 -DHAVE_FDATASYNC=1"
               f" -I{quoted(tree)} -I{quoted(tree / 'include')} {' '.join(files)}"
               f" {quoted(tree / 'benchmarks/db_bench.cc')} -o db_bench -lgmock -lgtest", cc, cxx)
    return Program(out / "db_bench", "--db=db --num=200000"
                   " --benchmarks=fillrandom,readrandom,readseq 2> /dev/null")


def redis(lab: Lab, out: Path, cc: str, cxx: str) -> Program:
    tree = quoted(source(lab, "redis"))
    build_once(lab, out / "src/redis-server", f"cd {quoted(out)} && cp -r {tree}/. ."
               " && make -C deps hiredis lua hdr_histogram CC=\"$CC\""
               " && make -C src redis-server MALLOC=libc USE_SYSTEMD=no CC=\"$CC\"", cc, cxx)
    ask = "redis-cli -s redis.sock"
    return Program(out / "src/redis-server", "--port 0 --unixsocket redis.sock --save ''",
                   f"for try in $(seq 500); do {ask} ping &> /dev/null && break; sleep 0.01; done;"
                   " redis-benchmark -s redis.sock -q -n 200000 -P 32 -r 100000"
                   f" -t set,get,lpush,lpop,sadd,hset,zadd > client.txt; {ask} shutdown nosave")


def mix(lab: Lab, out: Path, cc: str, cxx: str) -> Program:
    build_once(lab, out / "mix", f"{quoted(BENCH / 'workloads/mix/build')} {quoted(out)}", cc, cxx)
    return Program(out / "mix", "2> phases.txt")


BUILDERS: dict[str, Callable[[Lab, Path, str, str], Program]] = {
    "lua": lua, "cmark": cmark, "leveldb": leveldb, "redis": redis, "mix": mix}


def build(lab: Lab, name: str, compiler: str, is_instrumented: bool,
          keeps_functions: bool = True) -> Program:
    """Builds take minutes, so they are kept, by the installation that they are linked with."""
    prefix = "ticktree cc " if is_instrumented else ""
    flags = f" {SAME_FUNCTIONS[compiler]}" if keeps_functions and not is_instrumented else ""
    key = lab.run("command -v ticktree").stdout if is_instrumented else ""
    if not keeps_functions and SAME_FUNCTIONS[compiler]:
        key += "as the compiler likes"
    out = CACHE / f"{name}-{compiler}-{hashlib.sha256(key.encode()).hexdigest()[:8]}"
    out.mkdir(parents=True, exist_ok=True)
    return BUILDERS[name](lab, out, prefix + compiler + flags, prefix + CXX[compiler] + flags)
