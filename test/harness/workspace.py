"""A scratch folder in which a test builds, records and reports, under caps on time and size."""
import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness.installation import REPOSITORY
from harness.profile import Profile

PROGRAMS = REPOSITORY / "test" / "e2e" / "programs"
TIMEOUT_SECONDS = 120
LIMITS = "ulimit -c 0; ulimit -f 2000000"


@dataclass
class Result:
    status: int  # As a shell reports it: 128 + signal for a killed program.
    stdout: str
    stderr: str


class Job:
    """A shell command in a session of its own. With `exec` in front, `pid` is the program's."""

    def __init__(self, command: str, folder: Path, environment: dict[str, str]) -> None:
        self._command = command
        # Files, because a daemon would hold a pipe open.
        self._outputs = (tempfile.TemporaryFile(), tempfile.TemporaryFile())
        self._process = subprocess.Popen(
            ["bash", "-c", f"{LIMITS}; {command}"], cwd=folder, env=environment,
            stdin=subprocess.DEVNULL, stdout=self._outputs[0], stderr=self._outputs[1],
            start_new_session=True)
        self.pid = self._process.pid

    def running(self) -> bool:
        return self._process.poll() is None

    def signal_group(self, number: int) -> None:
        """Signals the command and its children, as a terminal does."""
        if self.running():
            with suppress(ProcessLookupError):
                os.killpg(self.pid, number)

    def wait(self, timeout: float = TIMEOUT_SECONDS) -> Result:
        try:
            status = self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            self.stop()
            raise AssertionError(f"still running after {timeout} s: {self._command}") from None
        texts = []
        for output in self._outputs:
            with output:
                output.seek(0)
                texts.append(output.read().decode(errors="replace"))
        return Result(128 - status if status < 0 else status, *texts)

    def stop(self) -> None:
        self.signal_group(signal.SIGKILL)
        self._process.wait()


class Workspace:
    def __init__(self, folder: Path, environment: dict[str, str]) -> None:
        self.folder = folder
        self.environment = dict(environment)
        self._jobs: list[Job] = []

    def __truediv__(self, name: str) -> Path:
        return self.folder / name

    def start(self, command: str, **variables: str) -> Job:
        self._jobs.append(Job(command, self.folder, self.environment | variables))
        return self._jobs[-1]

    def run(self, command: str, **variables: str) -> Result:
        return self.start(command, **variables).wait()

    def check(self, command: str, **variables: str) -> Result:
        """Runs a command that has to succeed."""
        result = self.run(command, **variables)
        assert result.status == 0, (
            f"{command}: exit {result.status}\n{result.stdout[-2000:]}\n{result.stderr[-2000:]}")
        return result

    def add(self, *sources: str | Path) -> None:
        """Copies in files, which are in test/e2e/programs unless their paths are absolute."""
        for source in sources:
            shutil.copy(PROGRAMS / source, self.folder)

    def build(self, source: str | Path, flags: str = "", compiler: str = "") -> str:
        """Builds one file, by default through `ticktree cc`. Returns the command that runs it."""
        self.add(source)
        path = Path(source)
        compiler = compiler or ("ticktree cc gcc" if path.suffix == ".c" else "ticktree cc g++")
        program = shlex.quote(f"./{path.stem}")
        self.check(f"{compiler} -O2 -g -pthread {shlex.quote(path.name)} -o {program} {flags}")
        return program

    def report(self, arguments: str = "") -> Profile:
        """The unfolded JSON report of the named traces, or of the newest."""
        result = self.check(f"ticktree report --format json --no-fold {arguments}")
        return Profile(json.loads(result.stdout))

    def record(self, command: str, options: str = "") -> Profile:
        """Runs a program that has to succeed under `ticktree run`, and reports on it."""
        self.check(f"ticktree run -o recorded.ticks {options} -- {command}")
        return self.report("recorded.ticks")

    def close(self) -> None:
        for job in self._jobs:
            job.stop()


def wait_until(condition: Callable[[], object], timeout: float = 60) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "the awaited condition never held"
        time.sleep(0.001)
