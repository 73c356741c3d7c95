"""Builds and times programs in a scratch folder, on behalf of the comparisons."""
import copy
import hashlib
import json
import os
import shlex
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

BENCH = Path(__file__).resolve().parent
# Library calls and scheduler events are work that Ticktree is not doing either.
UFTRACE_RECORD = "uftrace record --no-libcall --no-event -d uftrace.data"
T = TypeVar("T")


class MeasurementError(Exception):
    """A command failed, or a contender did not do the work that it was timed for."""


@dataclass
class Run:
    seconds: float
    stdout: str
    stderr: str

    @property
    def phases(self) -> dict[str, float]:
        """The seconds that the mix measured itself, which leave out start-up and sealing."""
        lines = [line.split() for line in self.stderr.splitlines() if line.startswith("phase_")]
        return {name: float(seconds) for name, seconds in lines}


def quoted(path: Path) -> str:
    return shlex.quote(str(path))


class Lab:
    def __init__(self, prefix: Path, folder: Path, rounds: int) -> None:
        self.folder = folder
        self.rounds = rounds
        self._environment = os.environ | {"PATH": f"{prefix / 'bin'}:{os.environ['PATH']}"}

    def subfolder(self, name: str) -> "Lab":
        lab = copy.copy(self)
        lab.folder = self.folder / name
        lab.folder.mkdir(exist_ok=True)
        return lab

    def run(self, command: str, **variables: str) -> Run:
        """Runs a shell command, with files capped at 8 GB."""
        start = time.perf_counter()
        result = subprocess.run(["bash", "-c", f"ulimit -c 0 -f 8000000; {command}"],
                                cwd=self.folder, env=self._environment | variables, text=True,
                                stdin=subprocess.DEVNULL, capture_output=True)
        seconds = time.perf_counter() - start
        if result.returncode != 0:
            raise MeasurementError(f"{command}: exit {result.returncode}\n{result.stderr[-1000:]}")
        return Run(seconds, result.stdout, result.stderr)

    def run_afresh(self, command: str, output: str) -> Run:
        self.run(f"rm -rf {output}")
        run = self.run(command)
        self.run("sync --file-system .")  # Or the next contender pays for this one's writing.
        return run

    def report(self, arguments: str) -> Any:
        return json.loads(self.run(f"ticktree report --format json {arguments}").stdout)

    def peak_megabytes(self, command: str) -> float:
        self.run(f"/usr/bin/time -f %M -o peak {command}")
        return int((self.folder / "peak").read_text()) * 1024 / 1e6

    def usage(self, command: str) -> tuple[float, float]:
        """A command's processor seconds and peak megabytes. Its output is thrown away."""
        timed = f"TIMEFORMAT='%3U %3S'; time /usr/bin/time -f %M -o peak {command} > /dev/null"
        seconds = sum(map(float, self.run(timed).stderr.split()[-2:]))
        return seconds, int((self.folder / "peak").read_text()) * 1024 / 1e6

    def interleave(self, contenders: Mapping[str, Callable[[], T]]) -> dict[str, list[T]]:
        """Runs every contender once a round, starting each round with the next one."""
        names = list(contenders)
        results: dict[str, list[T]] = {name: [] for name in names}
        for first in range(self.rounds):
            for step in range(len(names)):
                name = names[(first + step) % len(names)]
                results[name].append(contenders[name]())
        return results

    def calls(self, trace: str, function: str = "") -> int:
        """How many calls a trace holds: of one function, or of all."""
        return sum(row.get("calls", 0) for row in self.report(f"--no-fold {trace}")["functions"]
                   if function in ("", row["name"]))

    def expect_calls(self, trace: str, function: str, expected: int) -> None:
        if (found := self.calls(trace, function)) != expected:
            raise MeasurementError(f"{trace} holds {found} calls of {function}, not {expected}")

    def build_call_loop(self, name: str, compiler: str) -> str:
        self.run(f"{compiler} -O2 -g -pthread {quoted(BENCH / 'programs/call_loop.c')} -o {name}")
        return f"./{name}"

    def build_mix(self, cc: str, cxx: str, flags: str = "") -> str:
        """Builds workloads/mix, which takes a while, or finds it built. Returns its path."""
        sources = BENCH / "workloads/mix"
        key = hashlib.sha256(f"{cc} {cxx} {flags}".encode())
        for source in sorted(sources.iterdir()):
            key.update(source.read_bytes())
        # Through `ticktree cc`, the real flags and the runtime's place are the installation's.
        key.update(self.run(f"{cc} {flags} -### -x c /dev/null 2>&1"
                            " | grep -oE -- ' \"?-[fmL][^ ]*' | grep -v compilation-dir"
                            ).stdout.encode())
        folder = BENCH.parent / "build/bench" / f"mix-{key.hexdigest()[:12]}"
        if not (folder / "mix").exists():
            self.run(f"{quoted(sources / 'build')} {quoted(folder)}",
                     CC=cc, CXX=cxx, FLAGS=flags, LIBS="")
        return quoted(folder / "mix")
