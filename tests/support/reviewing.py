"""A real `coldshot review` on loopback."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener


class Review:
    def __init__(self, project, process):
        self.project, self.process, self.output = project, process, ""
        for line in process.stdout:
            self.output += line
            if line.startswith("http://"):
                break
        assert process.poll() is None, self.output
        self.address = self.output.splitlines()[-1]

    def request(self, path, body=None, **headers):
        """The status and the content."""
        address = path if path.startswith("http") else self.address + path
        try:
            with build_opener(ProxyHandler({})).open(
                Request(address, body and json.dumps(body).encode(), headers)
            ) as reply:
                return reply.status, reply.read()
        except HTTPError as error:
            with error:
                return error.code, error.read()

    def state(self, mode="check", *answers, index=0):
        """After saving the answers, each an image's id and a label."""
        save = [{"mode": mode, "answers": [[*answer, ""] for answer in answers]}] * bool(answers)
        status, content = self.request("state", {"mode": mode, "class": index, "save": save})
        assert status == 200, content
        return json.loads(content)

    def settled(self, mode="check", index=0):
        while (state := self.state(mode, index=index))["learning"]:
            time.sleep(0.02)
        return state


@contextmanager
def review(project, *flags, **options):
    command = [Path(sys.executable).with_name("coldshot"), "review", "--no-browser", *(flags or ("--port", "0"))]
    env = os.environ | {"COLDSHOT_CACHE_DIR": str(project.home / "user-cache")}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=project.root, env=env, **pipes, **options) as process:
        try:
            yield (served := Review(project, process))
        finally:
            process.send_signal(signal.SIGINT)
        served.output += process.communicate(timeout=60)[0]
    assert "Traceback" not in served.output, served.output


def answers(project):
    """The rows of the project's label files."""
    rows = []
    for file in sorted((project.root / "labels/main").glob("*.csv")):
        with file.open(encoding="utf-8", newline="") as opened:
            rows += csv.DictReader(opened)
    return rows
