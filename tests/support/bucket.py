"""moto's S3 server on loopback, which counts its requests, can refuse some, and can go away and come back."""

import logging
import os
import threading
import uuid
from urllib.parse import unquote

import pytest
from werkzeug.serving import make_server
from werkzeug.wrappers import Response

logging.getLogger("werkzeug").setLevel(logging.ERROR)


class Bucket:
    def __init__(self):
        from moto.server import DomainDispatcherApplication, create_backend_app  # slow to import

        self._app, self.port = DomainDispatcherApplication(create_backend_app), 0
        self.url, self.requests, self.stop_after = f"s3://{uuid.uuid4()}", [], None
        self.errors = {}  # from a part of a request's path or query to S3's code for a 403
        self.start()

    def start(self):
        self._server, self.stop_after = make_server("127.0.0.1", self.port, self._answer, threaded=True), None
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request, respond):
        self.requests.append(request["REQUEST_METHOD"])
        if len(self.requests) == self.stop_after:
            self.stop()
        target = unquote(f"{request['PATH_INFO']}?{request['QUERY_STRING']}")
        if code := next((code for part, code in self.errors.items() if part in target), None):
            body = f"<Error><Code>{code}</Code><Message>{code} happened</Message></Error>"
            return Response(body, 403)(request, respond)
        return self._app(request, respond)


@pytest.fixture
def bucket(monkeypatch, tmp_path_factory):
    import s3fs

    server = Bucket()
    (empty := tmp_path_factory.mktemp("aws") / "config").touch()
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in {
        "ENDPOINT_URL": f"http://127.0.0.1:{server.port}",
        "ACCESS_KEY_ID": "dummy",
        "SECRET_ACCESS_KEY": "dummy",
        "DEFAULT_REGION": "us-east-1",
        "EC2_METADATA_DISABLED": "true",
        "CONFIG_FILE": str(empty),
        "SHARED_CREDENTIALS_FILE": str(empty),
        "MAX_ATTEMPTS": "1",
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    s3fs.S3FileSystem.clear_instance_cache()  # each remembers its server
    s3fs.S3FileSystem().mkdir(server.url)
    yield server
    server.stop()
    s3fs.S3FileSystem.clear_instance_cache()


@pytest.fixture(params=["folder", "s3"])
def shared(request, tmp_path_factory):
    """A place that a team can share."""
    return request.getfixturevalue("bucket").url if request.param == "s3" else str(tmp_path_factory.mktemp("shared"))
