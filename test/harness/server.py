"""The server of test/standby/programs, and `ticktree attach` on it."""
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from harness.installation import REPOSITORY
from harness.workspace import Job, Workspace, wait_until

PROGRAMS = REPOSITORY / "test/standby/programs"
STANDBY = "env TICKTREE_MODE=standby"


class Server:
    def __init__(self, workspace: Workspace, launcher: str = STANDBY,
                 compiler: str = "ticktree cc gcc") -> None:
        self._workspace = workspace
        workspace.build(PROGRAMS / "server.c", compiler=compiler)
        os.mkfifo(workspace / "commands")
        (workspace / "replies").touch()
        for name in ("commands", "replies"):
            (workspace / name).chmod(0o666)
        self.job = workspace.start(f"exec {launcher} ./server")
        self.pid = self.job.pid
        self.first_code = self._await_reply(1)

    def _replies(self) -> list[str]:
        return (self._workspace / "replies").read_text().splitlines()

    def _await_reply(self, count: int) -> str:
        wait_until(lambda: len(self._replies()) >= count or not self.job.running())
        assert self.job.running(), self.job.wait()
        return self._replies()[-1]

    def do(self, command: str, number: int = 1000) -> str:
        """Returns a sum of the code of `parse` afterwards."""
        count = len(self._replies())
        (self._workspace / "commands").write_text(f"{command} {number}")
        return self._await_reply(count + 1)

    def quit(self) -> None:
        (self._workspace / "commands").write_text("quit 0")
        assert (result := self.job.wait()).status == 0, result


def has_trace_open(pid: int) -> bool:
    with open(f"/proc/{pid}/maps", encoding="utf-8") as maps:
        return ".ticks" in maps.read()


def begin_attach(workspace: Workspace, pid: int, options: str = "") -> Job:
    said = workspace / "attach-said"
    said.write_text("")
    job = workspace.start(f"exec ticktree attach {pid} -o attached.ticks {options} 2> attach-said")
    wait_until(lambda: "has begun" in said.read_text() or not job.running())
    assert "has begun" in said.read_text(), said.read_text()
    return job


@contextmanager
def attached(workspace: Workspace, pid: int, options: str = "") -> Iterator[None]:
    """Records into attached.ticks, and ends as Ctrl-C does."""
    job = begin_attach(workspace, pid, options)
    yield
    job.signal_group(signal.SIGINT)
    assert job.wait().status == 0, (workspace / "attach-said").read_text()
