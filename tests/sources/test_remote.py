"""Sources at a URL, through fsspec's real clients and servers on loopback."""

import csv
import io
import os
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import boto3
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from moto.server import ThreadedMotoServer
from s3fs import S3FileSystem

from coldshot.config.params import load_params
from coldshot.errors import ColdshotError
from coldshot.project.fingerprints.images import image_fingerprint
from coldshot.project.fingerprints.sources import label_fingerprint, of_file
from coldshot.sources.source import AbsentError, Choices
from coldshot.store.outputs.tables import write_table
from projects import Project
from sample_sources import FORMS, assert_is_the_six_images, manifest, opened, png, rows, write_every_form, write_tar
from samples import write_images


class Files(SimpleHTTPRequestHandler):
    """Python's file server, with ranges, a log, and a status for some paths."""

    def send_head(self):
        self.server.log.append((self.command, self.path))
        if status := self.server.statuses.get(self.path):
            return self.send_error(status)
        if location := self.server.redirects.get(self.path):
            self.send_response(302)
            self.send_header("Location", location)
            return self.end_headers()
        if not (wanted := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))):
            return super().send_head()
        data = Path(self.translate_path(self.path)).read_bytes()[int(wanted[1]) : int(wanted[2]) + 1]
        self.send_response(206)
        self.send_header("Content-Length", len(data))
        self.end_headers()
        return io.BytesIO(data)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@pytest.fixture
def web(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    write_every_form(root := tmp_path / "served")
    with Server(("127.0.0.1", 0), partial(Files, directory=root)) as server:
        server.root, server.url, server.log, server.statuses = root, f"http://127.0.0.1:{server.server_port}", [], {}
        server.redirects = {}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    variables = dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "dummy") | {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("AWS_PROFILE", raising=False)
        for name, value in variables.items():
            patch.setenv(name, value)
        S3FileSystem.clear_instance_cache()
        client = boto3.Session().client("s3")
        client.create_bucket(Bucket="images")
        write_every_form(root := tmp_path_factory.mktemp("bucket"))
        for file in filter(Path.is_file, root.rglob("*")):
            client.put_object(
                Bucket="images", Key=f"my data/{file.relative_to(root).as_posix()}", Body=file.read_bytes()
            )
        yield client
        S3FileSystem.clear_instance_cache()
    server.stop()


@pytest.fixture
def s3_calls(s3, monkeypatch):
    async def counted(self, method, *arguments, **options):
        calls.append(method)
        return await real(self, method, *arguments, **options)

    calls, real = [], S3FileSystem._call_s3
    monkeypatch.setattr(S3FileSystem, "_call_s3", counted)
    return calls


@pytest.mark.parametrize("form", FORMS)
def test_every_form_on_s3(s3, form):
    assert_is_the_six_images(f"s3://images/my data/{form}")


@pytest.mark.parametrize("form", FORMS)
def test_every_form_on_a_web_server(web, form):
    assert_is_the_six_images(f"{web.url}/{form}")


def test_a_folder_at_a_url_has_the_manifest_that_it_has_on_a_disk(s3, web):
    assert manifest("s3://images/my data/folder/") == manifest(f"{web.url}/folder/") == manifest(web.root / "folder")


def test_a_bucket_is_fingerprinted_by_its_listing_and_each_object_is_hashed_once(s3, s3_calls):
    for number in range(30):
        s3.put_object(Bucket="images", Key=f"many/{number}.png", Body=png(number))
    table = "path\n" + "".join(f"../many/{number}.png\n" for number in range(31))
    s3.put_object(Bucket="images", Key="lists/many.csv", Body=table.encode())
    for source, own_reads in (("s3://images/many", 0), ("s3://images/lists/many.csv", 1)):
        s3_calls.clear()
        before = opened(source).fingerprint()
        assert s3_calls.count("get_object") == own_reads
        assert len(s3_calls) < 12
        assert sum(bool(sha256) for (sha256,) in rows(source, "sha256")) == 30

        s3.put_object(Bucket="images", Key="many/7.png", Body=png(source))
        s3_calls.clear()
        assert opened(source).fingerprint() != before
        manifest(source)
        assert s3_calls.count("get_object") == 1 + 3 * own_reads


def test_shards_are_fingerprinted_by_their_stamps_and_streamed_in_one_request(web):
    source, last = f"{web.url}/tar/test-{{0..1}}.tar", ("GET", "/tar/test-1.tar")
    before = opened(source).fingerprint()
    assert web.log.count(last) == 0
    assert manifest(source) == manifest(source)
    assert web.log.count(last) == 1
    os.utime(write_tar(web.root / "tar/test-1.tar", {"a.png": png("new"), "a.cls": "owl"}), (0, 10**9))
    assert opened(source).fingerprint() != before
    assert rows(source, "label") == [("cat",), ("owl",)]


def test_a_refused_image_is_skipped_and_a_failing_server_stops_the_run(web, tmp_path):
    write_images(web.root, "a.png", "b.png", "c.png")
    paths = [f"{web.url}/{name}.png?signature=hunter2" for name in "abc"]
    (table := tmp_path / "signed.csv").write_text("\n".join(["url", *paths]))
    web.statuses["/b.png?signature=hunter2"] = 403
    problems = {"a": None, "b": "the server answers 403", "c": None}
    assert rows(table, "path", "problem") == [(f"{web.url}/{name}.png", why) for name, why in problems.items()]
    web.statuses["/b.png?signature=hunter2"] = 503
    with pytest.raises(AbsentError, match=r"b\.png cannot be read \(503") as failure:
        manifest(table)
    assert "hunter2" not in str(failure.value)


def test_a_table_at_a_url_names_no_file_on_this_disk(web, tmp_path):
    [own] = write_images(tmp_path, "own.png")
    write_images(web.root, "a.png")
    (web.root / "list.csv").write_text(f"path\n{own}\n{own.as_uri()}\na.png\n./a.png")
    assert rows(f"{web.url}/list.csv", "problem") == [("a path on a disk, in a table at a URL",)] * 2 + [(None,)] * 2


def test_a_teammate_who_cannot_reach_the_source_keeps_its_fingerprint(web, s3, capsys):
    def fingerprint(before, source):
        return of_file(before, "images", source, lambda at: opened(at).fingerprint())

    source = f"{web.url}/tar/test-0.tar"
    before = fingerprint({}, source)
    web.shutdown()
    web.server_close()
    assert fingerprint(before, source) == before
    assert "keeping its fingerprint" in capsys.readouterr().err
    with pytest.raises(ColdshotError, match=r"test-1\.tar cannot be read \(Cannot connect"):
        fingerprint(before, f"{web.url}/tar/test-1.tar")
    for wrong in ("s3://images/nothing", "s3://no-bucket/a.tar", "s3://images/*.tar"):
        with pytest.raises(AbsentError, match=re.escape(wrong)):
            fingerprint(before, wrong)
        assert fingerprint({"source": wrong}, wrong) == {"source": wrong}


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("http://ann:hunter2@127.0.0.1:1/a.tar", "http://127.0.0.1:1/a.tar"),
        ("https://hunter2@127.0.0.1:1/a.tar", "https://127.0.0.1:1/a.tar"),
        ("http://127.0.0.1:1/a.tar?X-Amz-Signature=hunter2&b=c", "http://127.0.0.1:1/a.tar"),
        ("http://127.0.0.1:1/a.tar?hunter2", "http://127.0.0.1:1/a.tar"),
        ("s3://KEY:hunter2/hunter2@images/a.tar", "s3://images/a.tar"),
    ],
)
def test_a_url_with_a_secret_is_refused_without_quoting_it(url, shown, s3):
    with pytest.raises(ColdshotError, match=f"The URL {shown} came with a password"):
        opened(url)
    with pytest.raises(ColdshotError, match=r"^`classes` is a URL, which only `images` may be"):
        of_file({}, "classes", url, print)


def table_of(folder, *urls):
    with (table := folder / "urls.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([url] for url in ["url", *urls])
    return table


@pytest.mark.parametrize("tail", ["?n=it's&sig=hunter2", "?f=a b.jpg&sig=hunter2", "#access_token=hunter2"])
def test_no_secret_in_a_table_reaches_a_result_or_a_message(web, tmp_path, tail):
    write_images(web.root, "a.png")
    table = table_of(tmp_path, f"{web.url}/a.png{tail}".replace("//", "//ann:hunter2@"))
    assert rows(table, "path", "problem") == [(f"{web.url}/a.png", None)]
    web.redirects[web.log[-1][1]] = "/cdn?note=it's new&key=hunter3"
    web.statuses["/cdn?note=it's%20new&key=hunter3"] = 503
    with pytest.raises(AbsentError, match=r"/a\.png cannot be read \(503") as failure:
        manifest(table)
    assert "hunter" not in str(failure.value)


def test_rows_that_differ_only_in_their_query_stay_apart_when_signed_again(web, tmp_path):
    write_images(web.root, "1.png", "50.png")
    seen = []
    for signature in ("hunter2", "hunter3"):
        web.redirects = {f"/photo?id={n}&sig={signature}": f"/{n}.png" for n in (1, 50)}
        table = table_of(tmp_path, *(web.url + path for path in web.redirects))
        assert rows(table, "path", "problem") == [(f"{web.url}/photo?id={n}", None) for n in (1, 50)]
        seen.append((opened(table).fingerprint(), rows(table, "sha256")))
    assert seen[0] == seen[1]


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("/a%281%29%2C%7e.png?k=a%2Fb%2c%3A+c&d=(e),/f",) * 2,
        ("/é 100%.png?f=a b", "/%C3%A9%20100%25.png?f=a%20b"),
        ("/a.png?role=aws::1", "/a.png?role=aws%3A%3A1"),
    ],
)
def test_a_signed_url_is_sent_as_given_and_so_is_its_redirect(web, tmp_path, written, sent):
    write_images(web.root, "b(2).png")
    web.redirects[sent] = target = "/b%282%29.png?sig=a%2Cb%2Fc"
    assert rows(table_of(tmp_path, web.url + written), "problem") == [(None,)]
    assert {path for _, path in web.log} == {sent, target}


def test_an_index_page_is_read_as_a_browser_reads_it(web):
    classes = ["a b", "jack-o'-lantern", "r&b", "é"]
    write_images(web.root / "my set", *(f"{name}/1.png" for name in [*classes, "hidden"]))
    (web.root / "my set/index.html").write_text(
        """<a href="?C=N;O=D">Name</a> <a href="../">Up</a> <a href="//[">?</a> <!-- <a href="hidden/"> -->
        <a href="jack-o'-lantern/"></a> <A class=dir HREF='r&amp;b/'></A> <a href=/my%20set/a%20b/#top></a>
        <a href = "./é/"></a> <a href="%C3%A9/"></a> <a name="end"></a>""",
        encoding="utf-8",
    )
    assert rows(f"{web.url}/my set", "label") == [(name,) for name in classes]


@pytest.fixture
def five(bucket):
    for number in range(5):
        S3FileSystem().pipe(f"{bucket.url}/set/cat/{number}.png", png(number))
    return f"{bucket.url}/set"


@pytest.mark.parametrize(
    ("code", "listed"),
    [("ExpiredToken", False), ("SignatureDoesNotMatch", True), ("AccessDenied", False), ("AccessDenied", True)],
)
def test_bad_credentials_stop_the_run_and_a_denied_object_is_skipped(bucket, five, tmp_path, code, listed):
    source = table_of(tmp_path, *(f"{five}/cat/{number}.png" for number in range(5))) if listed else five
    bucket.errors["3.png"] = code
    if code == "AccessDenied":
        assert rows(source, "problem") == [(None,)] * 3 + [("Permission denied",), (None,)]
    else:
        with pytest.raises(AbsentError, match=rf"3\.png cannot be read \(.*{code} happened.*credentials"):
            manifest(source)


def test_a_refused_image_is_tried_again_though_its_listing_is_the_same(bucket, five, tmp_path):
    def run(before):
        fingerprint, _ = image_fingerprint(before, five, Choices(), stored := tmp_path / "manifest.parquet")
        write_table(stored, table := manifest(five)[0])
        return fingerprint, table["sha256"].null_count

    bucket.errors["3.png"] = "AccessDenied"
    first, _ = run({})
    assert run(first) == (first, 1)
    bucket.errors.clear()
    second, skipped = run(first)
    assert (second != first, skipped) == (True, 0)
    assert run(second) == (second, 0)


def test_a_label_files_secrets_stay_out_of_its_fingerprint(tmp_path):
    paths = {"https://h/a.png?sig=hunter2": "https://h/a.png", "b?c=d.png": "b?c=d.png"}
    paths |= {f"https://h/p?id={n}&sig=hunter2": f"https://h/p?id={n}" for n in (1, 2)}
    paths |= {shown: shown for shown in ("https://h/q?id=1", "https://h/get#row=7")}
    (tmp_path / "mine.csv").write_text("path,label\n" + "".join(f"{path},cat\n" for path in paths))
    found = label_fingerprint({}, "main", ["mine.csv"], tmp_path)["mine.csv"]["labels"]["mine.csv"]
    assert [row["path"] for row in found] == list(paths.values())


def test_a_subfolder_that_cannot_be_listed_is_not_taken_for_an_empty_one(bucket, five):
    S3FileSystem().pipe({f"{five}/dog/1.png": png("dog"), f"{five}/dog/": b""})
    assert len(rows(f"{five}/*/*.png", "path")) == len(rows(five, "path")) == 6
    bucket.errors["set/dog/"] = "ExpiredToken"
    with pytest.raises(AbsentError, match="ExpiredToken happened"):
        manifest(f"{five}/*/*.png")


def test_a_403_from_google_skips_one_image(tmp_path, monkeypatch):
    def forbidding(real):
        def call(self, path, *arguments, **options):
            if path.endswith(("/3.png", "/cat")):
                raise OSError(f"Forbidden: {path}\nNo access.")  # gcsfs.retry.validate_response
            return real(self, path, *arguments, **options)

        return call

    monkeypatch.setattr(MemoryFileSystem, "store", {})
    MemoryFileSystem().pipe(files := {f"memory://set/cat/{number}.png": png(number) for number in range(20)})
    for method in ("ls", "info"):
        monkeypatch.setattr(MemoryFileSystem, method, forbidding(getattr(MemoryFileSystem, method)))
    problems = dict(rows(table_of(tmp_path, *files), "path", "problem"))
    assert problems == dict.fromkeys(files) | {"memory://set/cat/3.png": "Permission denied"}


def test_a_project_runs_on_shards_in_a_bucket(s3, tmp_path, tiny_model):
    user, source = Project(tmp_path), "s3://images/my data/tar/test-{0..1}.tar"
    assert "hunter2" not in user.init("--images", "s3://key:hunter2@images/a.tar", fails=True).output
    assert not user.root.exists()
    user.init("--images", source, "--model", tiny_model("siglip2"))
    assert load_params(user.root / "params.yaml").datasets["main"].images == source
    user.set("model.precision", "exact")
    assert user.repro("embed_images").work("image") == (4, 0)
