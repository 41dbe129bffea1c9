"""The real `coldshot` and `dvc` commands, forked from a process that has already imported their libraries.

A `dvc repro` starts twenty processes, and with a tiny model their imports are most of its time. This file is the
server; the two commands that `start` puts on PATH only hand it their arguments, environment and standard streams.
Where an import could come out otherwise, it is done again, or the real command starts instead.
"""

import atexit
import gc
import json
import os
import signal
import socket
import subprocess
import sys
import traceback
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

LIGHT = [
    *(
        "dvc.cli",
        "dvc.cli.parser",
        "dvc.repo.reproduce",
        "dvc.repo.status",
        "dvc.repo.index",
        "dvc.parsing",
        "dvc.schema",
    ),
    *(
        "dvc.stage.cache",
        "dvc.data_cloud",
        "dvc.repo.metrics",
        "dvc.repo.params",
        "dvc.repo.plots",
        "dulwich.porcelain",
    ),
    *("coldshot.cli", "coldshot.api.classify", "coldshot.api.project", "coldshot.api.suggest", "coldshot.project.init"),
    *("coldshot.evaluation.evaluate", "coldshot.report.report", "rich.progress", "joblib", "scipy.optimize"),
    *("huggingface_hub.utils", "huggingface_hub.file_download"),
]
HEAVY = [
    *("coldshot.encoders.fast.selfcheck", "coldshot.classifier.adapters.training", "torch._dynamo"),
    *(f"transformers.models.auto.{part}_auto" for part in ("modeling", "tokenization", "image_processing")),
    *(f"transformers.models.{family}.modeling_{family}" for family in ("clip", "siglip")),
    *("transformers.models.siglip.image_processing_pil_siglip", "transformers.models.gemma.tokenization_gemma"),
]
READ_AT_IMPORT = ("HF_", "OMP_", "COLDSHOT_RAY_")
CLIENT = """#!{python} -IS
import json, os, socket, sys

name, words = os.path.basename(sys.argv[0]), sys.argv[1:]
added = [folder for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder and folder not in {paths!r}]
changed = {{k for k, _ in {{item for item in os.environ.items() if item[0].startswith({read!r})}} ^ {usual!r}}}
if any(not variable.startswith("HF_") for variable in changed):
    os.execv({real!r} + "/" + name, [name, *words])
again = ["coldshot"] * any(os.path.isdir(folder + "/coldshot") for folder in added)
again += ["coldshot", "huggingface_hub"] * bool(changed)
has_torch = not changed and not any(os.path.isfile(folder + "/torch.py") for folder in added)
encodes = words[:1] == ["classify"] or words[1:2] == ["adapters"] or "".join(words[1:2]).startswith("embed_")
with socket.socket(socket.AF_UNIX) as server:
    server.connect({folder!r} + ("/heavy" if name == "coldshot" and encodes and has_torch else "/light"))
    socket.send_fds(server, [b" "], [0, 1, 2])
    server.sendall(json.dumps([[name, *words], dict(os.environ), os.getcwd(), added, again]).encode() + b"\\n")
    sys.exit(int(server.makefile().read() or 1))
"""


@contextmanager
def start(folder):
    """Until the block ends, `folder` holds the two commands."""
    usual = frozenset(item for item in os.environ.items() if item[0].startswith(READ_AT_IMPORT))
    about = {"python": sys.executable, "real": str(Path(sys.executable).parent), "folder": str(folder), "usual": usual}
    for name in ("coldshot", "dvc"):
        (folder / name).write_text(
            CLIENT.format(**about, read=READ_AT_IMPORT, paths=os.environ.get("PYTHONPATH", "").split(os.pathsep))
        )
        (folder / name).chmod(0o755)
    servers = []
    for kind in ("light", "heavy"):
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(folder / kind))
            listener.listen()
            command = [sys.executable, "-P", __file__, kind, str(listener.fileno())]
            servers.append(subprocess.Popen(command, pass_fds=[listener.fileno()], stdin=subprocess.DEVNULL))
    try:
        yield
    finally:
        for server in servers:
            server.kill()
            server.wait()


def _serve(kind, listener):
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that no child is left to be waited for
    while True:
        client, _ = listener.accept()
        for module in LIGHT + HEAVY * (kind == "heavy"):  # for the first client, since some runs have none
            import_module(module)
        gc.freeze()
        if not os.fork():
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            client.sendall(str(_run(client)).encode())
            os._exit(0)
        client.close()


def _run(client):
    for number, stream in enumerate(socket.recv_fds(client, 1, 3)[1]):
        os.dup2(stream, number)
        os.close(stream)
    sys.argv, variables, folder, sys.path[:0], again = json.loads(client.makefile().readline())
    for module in [module for module in sys.modules if module.partition(".")[0] in again]:
        del sys.modules[module]
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(folder)
    try:
        status = import_module("dvc.cli").main() if sys.argv[0] == "dvc" else import_module("coldshot.cli").app()
    except SystemExit as end:
        status = end.code
    except BaseException:
        status = traceback.format_exc()
    if isinstance(status, str):
        print(status, file=sys.stderr)
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    return 1 if isinstance(status, str) else status or 0


if __name__ == "__main__":
    _serve(sys.argv[1], socket.socket(fileno=int(sys.argv[2])))
