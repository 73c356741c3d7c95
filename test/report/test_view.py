"""`ticktree view`: whom it answers, and how it follows a run."""
import re
import socket
from pathlib import Path

import pytest

from harness.viewer import Viewer
from harness.workspace import wait_until

PROGRAMS = Path(__file__).with_name("programs")


@pytest.fixture
def viewer(workspace):
    workspace.check(f"ticktree run -o calls.ticks {workspace.build('calls.c')} 100")
    return Viewer(workspace, "--no-open")


def calls_of(report, name):
    return sum(calls for thread in report["threads"]
               for func, calls in zip(thread["func"], thread["self"][1], strict=True)
               if report["functions"][func]["name"] == name)


def test_it_listens_on_the_loopback_alone_under_a_token_of_its_own(workspace, viewer):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", viewer.address)
    listening = [line.split()[1] for line in Path("/proc/net/tcp").read_text().splitlines()
                 if line.split()[1].endswith(f":{viewer.port:04X}") and line.split()[3] == "0A"]
    assert listening == [f"0100007F:{viewer.port:04X}"]
    assert calls_of(viewer.ask("report"), "leaf") == 100

    (workspace / "browser").write_text('#!/bin/sh\necho "$1" > opening && mv opening opened\n')
    (workspace / "browser").chmod(0o755)
    second = Viewer(workspace, "", BROWSER="./browser")
    assert second.prefix != viewer.prefix
    wait_until((workspace / "opened").exists)
    assert (workspace / "opened").read_text().strip() == second.address

    taken = workspace.run(f"ticktree view --no-open --port {viewer.port}")
    assert taken.status == 1 and "Choose another with --port" in taken.stderr
    assert "up to 65535" in workspace.run("ticktree view --port 70000").stderr
    assert workspace.run("ticktree view --no-open missing.ticks").status == 1


def test_it_refuses_all_but_its_own_page(viewer):
    report = viewer.prefix + "report"
    own = f"127.0.0.1:{viewer.port}"
    for status, path, headers in [
            (200, viewer.prefix, {"Sec-Fetch-Site": "cross-site"}),
            (200, report, {"Origin": f"http://{own}", "Sec-Fetch-Site": "same-origin"}),
            (200, report, {"Host": f"localhost:{viewer.port}"}),
            (403, "/", {}), (403, "/report", {}), (403, f"/{'0' * 32}/report", {}),
            (403, viewer.prefix[:-2] + "/report", {}),
            (403, report, {"Host": f"rebound.example:{viewer.port}"}),
            (403, report, {"Origin": "http://other.example"}), (403, report, {"Origin": "null"}),
            (403, report, {"Origin": f"http://127.0.0.1:{viewer.port + 1}"}),
            (403, report, {"Sec-Fetch-Site": "same-site"}),
            (404, viewer.prefix + "calls.c", {}), (404, viewer.prefix + "../calls.c", {}),
            (404, viewer.prefix + "%2e%2e%2fcalls.ticks", {}),
            (413, report, {"Content-Length": "1000000000"}),
            (414, report + "?" + "a" * 9000, {})]:
        answer = viewer.request(path, headers)
        assert answer[0] == status, (path[:80], headers)
        assert status == 200 or b"leaf" not in answer[1]
    assert viewer.request(report, method="POST")[0] == 405


@pytest.mark.parametrize("start, filler", [(b"GET /", b"a"), (b"GET / HTTP/1.1\r\n", b"A: b\r\n")])
def test_it_hangs_up_on_a_request_that_never_ends(viewer, start, filler):
    with socket.create_connection(("127.0.0.1", viewer.port), timeout=60) as connection:
        connection.sendall(start)
        with pytest.raises(ConnectionError):
            for _ in range(64):
                connection.sendall(filler * (1 << 20))
    assert viewer.ask("report")["calls"]


def test_a_bad_question_names_what_is_wrong(viewer):
    for question, words in {
            "picture": "lacks pixels", "picture?pixels=99999": "from 0 to 16384",
            "picture?pixels=9&from=-1": "from takes", "picture?pixels=9&from=5&to=1": "before",
            "part?threads=7": "threads takes", "series?func=x": "func takes",
            "why?func=99999&thread=0": "no calls"}.items():
        status, body = viewer.request(viewer.prefix + question)
        assert status >= 400 and words in body.decode(), question
    assert viewer.ask("series?func=99999")["begin"] == []


@pytest.mark.parametrize("mode", ["trace", "flight"])
def test_it_follows_a_run_until_that_is_sealed(workspace, mode):
    program = workspace.build(PROGRAMS / "endless.c")
    run = workspace.start(f"ticktree run --mode {mode} -o live.ticks {program}")
    wait_until(lambda: "step" in workspace.run("ticktree top live.ticks").stdout)
    viewer = Viewer(workspace, "--no-open live.ticks")
    first = viewer.ask("report")
    assert first["running"] and first["mayChange"] and not first["endings"]
    wait_until(lambda: calls_of(viewer.ask("report"), "step") > calls_of(first, "step"))
    (workspace / "stop").touch()
    assert run.wait().status == 0

    last = viewer.ask("report")
    assert not last["mayChange"]
    step = [each["name"] for each in first["functions"]].index("step")
    assert last["functions"][step]["name"] == "step"
    drawn = viewer.ask("picture?pixels=1000")["tracks"][0]["spans"]["func"].count(step)
    assert drawn == calls_of(last, "step") == workspace.report("live.ticks").calls["step"]
