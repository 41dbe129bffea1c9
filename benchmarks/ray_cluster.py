"""A real Ray cluster of two nodes on the loopback address, which contacts nothing else. The tests use it too."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

# `ray start --address` learns its own address by the route to a public DNS server. Here it is told.
TOLD = (
    "from ray._private import ray_constants, services; from ray.scripts.scripts import main; "
    "ray_constants.ENABLE_RAY_CLUSTER = True; services.node_ip_address_from_perspective = lambda _: '127.0.0.1'; main()"
)
RAY = [sys.executable, "-u", "-c", TOLD]
SMALL = ["--num-cpus=1", "--object-store-memory=500000000", "--node-ip-address=127.0.0.1", "--block"]
FREE_PORTS = ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]


class Cluster(NamedTuple):
    """`variables` are those that a process needs to use it."""

    variables: dict[str, str]
    port: int
    nodes: list[psutil.Popen]
    commands: list[list[str]]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def kill_all(processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def family(process: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        return [process, *process.children(recursive=True)]
    return []


@contextmanager
def private_ray() -> Iterator[dict[str, str]]:
    """Variables that give Ray its own home and files. The folder's path must be short, since it holds sockets."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")  # without it, a head asks the clouds' metadata servers
        yield {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "nowhere",  # a head reports once that reporting is off
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }


@contextmanager
def two_nodes(*flags: str) -> Iterator[Cluster]:
    with private_ray() as variables, ExitStack() as stack:
        environment, port = os.environ | variables, free_port()
        token = ["ray", "get-auth-token", "--generate"]
        head = ["ray", "start", "--head", f"--port={port}", "--disable-usage-stats", "--include-dashboard=false"]
        starts = [
            [*role, *SMALL, *FREE_PORTS, *flags] for role in (head, ["ray", "start", f"--address=127.0.0.1:{port}"])
        ]
        subprocess.run([*RAY, *token[1:]], env=environment, check=True, capture_output=True)
        nodes: list[psutil.Popen] = []
        for command in starts:
            log = Path(variables["HOME"], f"node {len(nodes)}.log")
            with log.open("w") as file:
                node = psutil.Popen([*RAY, *command[1:]], env=environment, stdout=file, stderr=file)
            nodes.append(node)
            stack.callback(_stop, node)
            deadline = time.monotonic() + 180
            while "Ray runtime started" not in log.read_text():
                if node.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(log.read_text())
                time.sleep(0.1)
        yield Cluster(variables, port, nodes, [token, *starts])


def _stop(node: psutil.Popen) -> None:
    kill_all(family(node))
    node.wait()
