"""A `ticktree view` that a test has started, and requests to it."""
import http.client
import json
from typing import Any
from urllib.parse import urlsplit

from harness.workspace import Workspace, wait_until


class Viewer:
    def __init__(self, workspace: Workspace, arguments: str, command: str = "ticktree",
                 **variables: str) -> None:
        output = workspace / f"address-{id(self)}.txt"
        job = workspace.start(f"exec {command} view {arguments} > {output.name}", **variables)
        wait_until(lambda: not job.running() or (output.exists() and "\n" in output.read_text()))
        assert job.running(), job.wait().stderr
        self.address = output.read_text().strip()
        self.port = int(urlsplit(self.address).netloc.split(":")[1])
        self.prefix = urlsplit(self.address).path

    def request(self, path: str, headers: dict[str, str] | None = None,
                method: str = "GET") -> tuple[int, bytes]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(method, path, headers=headers or {})
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def ask(self, question: str) -> Any:
        status, body = self.request(self.prefix + question)
        assert status == 200, body
        return json.loads(body)
