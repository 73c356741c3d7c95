"""A request that `attach` has written badly does the program no harm.

TICKTREE_TEST_SEEDS=50 tries more.
"""
import ctypes
import fcntl
import os
import random
import secrets
import shutil
from pathlib import Path

import pytest

from harness.server import Server, attached, has_trace_open
from harness.workspace import wait_until

SEEDS = int(os.environ.get("TICKTREE_TEST_SEEDS", "0")) or 2
REQUEST_SIGNAL = 32  # This and the files are those of trace/format/attachment.h.
VARIABLES = ["MODE", "MAX_SIZE", "KEEP_SLOWEST", "CLOCK", "ADAPTIVE", "ADAPTIVE_EXACT", "SAMPLER",
             "SAMPLE_EVENT", "MEMORY", "WAITS", "ARGS", "PAUSED", "NO_CHILDREN", "COLLECT", "SKIP"]
VALUES = [b"", b"1", b"-1", b"9" * 40, b"1M", b"flight", b"summary", b"timer", b"os", b"batch:",
          b"batch:4294967295", b"*;;", b"=", b"\xff" * 5000]


def damaged_variables(generator):
    entries = [f"TICKTREE_{name}".encode() + generator.choice([b"=", b"=", b"=", b""])
               + generator.choice(VALUES) for name in generator.sample(VARIABLES, 5)]
    whole = b"\0".join([*entries, generator.randbytes(20)])
    return whole[:generator.randrange(len(whole))] if generator.random() < 0.3 else whole


def send(pid, token):
    assert ctypes.CDLL(None).sigqueue(pid, REQUEST_SIGNAL, ctypes.c_void_p(token)) == 0


@pytest.mark.parametrize("seed", range(SEEDS))
def test_program_goes_on_and_can_be_attached_to_afterwards(workspace, seed):
    generator = random.Random(seed)
    server = Server(workspace)
    for attempt in range(10):
        token = secrets.randbits(62) + 1
        folder = Path(f"/tmp/ticktree-attach-{token}")
        raw = workspace / f"raw-{attempt}"
        raw.mkdir()
        (raw / "plan").write_bytes(bytes(generator.choice([0, 0, 1, 1, 2, 5, 42, 200, 255])
                                         for _ in range(generator.randrange(60))))
        plan = f"TICKTREE_PLAN={raw}/plan\0" if attempt % 2 else ""
        folder.mkdir(0o700)
        try:
            (folder / "request").write_bytes(f"{folder}\0TICKTREE_RAW_FOLDER={raw}\0{plan}".encode()
                                             + damaged_variables(generator))
            with open(raw / "attached", "w") as lock:
                fcntl.lockf(lock, fcntl.LOCK_EX)
                send(server.pid, token)
                wait_until(lambda: (raw / "answer").exists() or not server.job.running())
                server.do("batch")
        finally:
            shutil.rmtree(folder)
        send(server.pid, 0)
        wait_until(lambda: not has_trace_open(server.pid))
    with attached(workspace, server.pid):
        server.do("batch")
    assert workspace.report("attached.ticks").calls["handle"] == 1000
    server.quit()
