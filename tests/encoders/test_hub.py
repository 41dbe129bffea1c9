"""Models by Hub name, through the Hub's real client and a small server on loopback."""

import hashlib
import json
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
import torch
from safetensors.torch import load_file

FIRST, SECOND = "1" * 40, "2" * 40


class Hub(BaseHTTPRequestHandler):
    """Serves acme/tiny: `server.commits` maps commits to folders, and `server.main` is the branch's commit."""

    def do_GET(self):
        route = r"/(?:api/models/)?acme/tiny/(revision|tree|resolve)/(\w+)/?(.*)"
        kind, revision, name = ((found := re.fullmatch(route, urlsplit(self.path).path)) and found.groups()) or [""] * 3
        commit = self.server.main if revision == "main" else revision
        if commit not in self.server.commits:
            return self.reply(b"", 404, {"X-Error-Code": "RepoNotFound"})
        files = {file.name: file.read_bytes() for file in self.server.commits[commit].iterdir()}
        tags = {name: hashlib.sha1(data).hexdigest() for name, data in files.items()}
        if kind == "resolve":
            return self.reply(files[name], 200, {"X-Repo-Commit": commit, "ETag": f'"{tags[name]}"'})
        tree = [{"type": "file", "path": name, "size": len(data), "oid": tags[name]} for name, data in files.items()]
        return self.reply(json.dumps(tree if kind == "tree" else {"id": "acme/tiny", "sha": commit}).encode(), 200, {})

    do_HEAD = do_GET

    def reply(self, body, status, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tiny_model, tmp_path_factory, monkeypatch):
    # The second commit has only pickled weights, as OpenAI's CLIP repositories do.
    pickled = shutil.copytree(tiny_model("clip"), tmp_path_factory.mktemp("hub") / "pickled")
    torch.save(load_file(pickled / "model.safetensors"), pickled / "pytorch_model.bin")
    (pickled / "model.safetensors").unlink()
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.commits, server.main = {FIRST: tiny_model("siglip2"), SECOND: pickled}, FIRST
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path_factory.mktemp("hub-cache")))
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_moving_branch_is_followed_and_a_revision_holds_it(project, hub, tmp_path_factory):
    spared = {"manifest@main", "prompts@main", "describe@main", "label_files@main"}
    rerun = set(project.lock()) - spared
    project.set("model.name", "acme/tiny")
    assert project.repro(torch=False).work("image") == (0, 12)  # the same files as the folder had

    hub.main = SECOND
    run = project.repro()
    assert (run.stages - spared, run.work("image")) == (rerun, (12, 0))
    assert project.repro(HF_HUB_OFFLINE=1).stages == {"inputs"}

    project.set("model.revision", FIRST)
    run = project.repro(torch=False)
    assert run.stages - spared == rerun
    assert "Fetching" not in run.output

    # A machine without the model downloads it only once there is something to encode.
    empty = tmp_path_factory.mktemp("empty")
    assert project.repro(HF_HUB_CACHE=empty).stages == {"inputs"}
    assert not list(empty.rglob("model.safetensors"))
    project.set("prompts.templates", ["some {}"])
    assert project.repro(HF_HUB_CACHE=empty).work("prompt") == (3, 3)


def test_no_network_is_one_message(project, hub):
    hub.shutdown()
    hub.server_close()
    project.set("model.name", "acme/tiny")
    run = project.repro(fails=True)
    assert "Check the name and the network" in run.output
    assert run.stages == {"inputs"}


def test_an_unknown_name_is_one_message(project, hub):
    project.set("model.name", "acme/tyni")
    assert "acme/tyni is not a folder, and could not be fetched" in project.repro(fails=True).output
