"""The review page's server, without a browser."""

import io
import resource
import shutil
import socket
import zipfile
from urllib.parse import urlsplit

import psutil
import pytest
from PIL import Image

from reviewing import answers, review
from samples import encoded, picture

IDS = ["cat", "dog", "snowy/owl", "odd"]


def ids(state):
    return [card["id"] for card in state["cards"]]


def test_only_its_own_page_gets_anything_and_only_the_manifests_images(folder_project):
    with review(folder_project) as served:
        parts, image = urlsplit(served.address), ids(served.state())[0]
        listening = {
            one.laddr.ip for one in psutil.Process(served.process.pid).net_connections() if one.status == "LISTEN"
        }
        assert listening == {"127.0.0.1"}
        assert [served.request(path)[0] for path in ("", "review.js", f"picture/large/{image}")] == [200] * 3
        for path in ("", "wrong/", "%C3%A9/", f"picture/large/{image}", "review.js"):
            assert served.request(f"http://{parts.netloc}/{path}")[0] == 403
        save = {"mode": "check", "class": 0, "save": [{"mode": "check", "answers": [[image, "cat", ""]]}]}
        for headers in ({"Host": "example.org"}, {"Origin": "http://example.org"}, {"Origin": "http://127.0.0.1:1"}):
            assert served.request("state", save, **headers)[0] == 403
        for path in ("picture/large/" + "0" * 64, "picture/large/..%2Fparams.yaml", "..%2Fserver.py", "review.html"):
            assert served.request(path)[0] == 404
        for answer in ([image, "=1+1", ""], ["0" * 64, "cat", ""], [image], [[], "cat", ""]):
            assert served.request("state", save | {"save": [{"mode": "check", "answers": [answer]}]})[0] == 400
    assert not (folder_project.root / "labels").exists()


def test_the_next_run_gives_the_labels_that_the_page_showed(folder_project):
    project = folder_project
    with review(project, "--port", "0", "--by", "Ada") as served:
        first = ids(served.state())
        served.state("check", *zip(first, [*IDS, "cat", "none", "unsure", "dog"], strict=False))
        assert first[7] in ids(served.state("answered", (first[4], "dog")))
        served.state("check", (first[7], ""))
        shown = [card for index in range(4) for card in served.settled("grid", index)["cards"]]
    assert "coldshot run" in served.output
    assert first[7] in {card["id"] for card in shown}
    assert {row["by"] for row in answers(project)} == {"Ada"}

    project.repro(torch=False)
    rows = {row["path"].removeprefix("'"): row for row in project.table()}
    assert (len(shown), project.metrics()["predictions_by"]) == (33, "semi_supervised")
    for card in shown:
        (index, share), row = card["guesses"][0], rows[card["path"]]
        assert (row["prediction"], float(row["confidence"])) == (IDS[index], pytest.approx(share, abs=1e-3))
    given = {row["sha256"]: rows[row["path"].removeprefix("'")] for row in answers(project)}
    assert [given[image]["prediction"] for image in first[:6]] == [*IDS, "dog", ""]
    assert (given[first[6]]["given"], given[first[6]]["low_confidence"]) == ("false", "true")


def test_an_audit_shows_no_guess_and_ends_with_the_runs_figures(folder_project):
    project = folder_project
    with review(project) as served:
        cards = served.state("audit")["cards"]
        assert {(*card, len(card["guesses"])) for card in cards} == {("id", "guesses", 0)}
        served.state("audit", *((card["id"], ["unsure", *IDS * 3][n]) for n, card in enumerate(cards)))
        state = served.settled("audit")
    project.repro(torch=False)
    metrics = project.metrics()
    assert (state["audited"], metrics["predictions_by"]) == (12, "transductive")
    assert all(state["audit"][key] == metrics["methods"]["transductive"][key] for key in ("top1", "top1_low"))
    assert state["audit"]["notes"][0] in project.run("coldshot", "results").output


def test_a_full_disk_and_a_killed_server_lose_no_answer(folder_project):
    with review(folder_project) as served:
        first, second, *_ = ids(served.state())
        served.state("check", (first, "cat"))
        [file] = (folder_project.root / "labels/main").iterdir()
        process, save = psutil.Process(served.process.pid), [{"mode": "check", "answers": [[second, "dog", ""]]}]
        process.rlimit(resource.RLIMIT_FSIZE, (file.stat().st_size + 20, resource.RLIM_INFINITY))
        status, why = served.request("state", {"mode": "check", "class": 0, "save": save})
        assert (status, b"File too large" in why, second in ids(served.state())) == (507, True, True)
        assert ([*file.parent.iterdir()], len(answers(folder_project))) == ([file], 1)
        process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        served.state("check", (second, "dog"))
        served.process.kill()
    with review(folder_project) as served:
        assert [card["label"] for card in served.state("answered")["cards"]] == ["dog", "cat"]


def test_an_answer_is_kept_for_later_if_the_file_was_saved_in_another_encoding(folder_project):
    with review(folder_project, "--port", "0", "--by", "Zoë") as served:
        first, second, *_ = ids(served.state())
        served.state("check", (first, "cat"))
        [file] = (folder_project.root / "labels/main").iterdir()
        file.write_bytes(file.read_bytes().decode().encode("cp1252"))
        save = [{"mode": "check", "answers": [[second, "dog", ""]]}]
        status, why = served.request("state", {"mode": "check", "class": 0, "save": save})
    assert (status, b"UTF-8" in why) == (507, True)  # after a 400, the page would drop the answer


def test_two_teammates_answers_merge_in_git_and_the_later_counts(folder_project):
    project = folder_project
    project.commit()
    for name, labels in (("ada", ["cat", "cat"]), ("bob", ["cat", "dog", "odd"])):
        project.run("git", "switch", "--create", name, *["ada~"] * (name == "bob"))
        with review(project, "--port", "0", "--by", name) as served:
            served.state("check", *zip(ids(served.state()), labels, strict=False))
        project.commit()
    project.run("git", "merge", "ada", "--no-edit")
    assert "The later one counts" in project.repro(torch=False).output
    assert {row["prediction"] for row in project.table() if row["given"] == "true"} == {"cat", "dog", "odd"}


def test_pictures_come_from_an_archive_and_without_it_from_the_thumbnails(folder_project):
    project = folder_project
    with zipfile.ZipFile(project.home / "photos.zip", "w") as archive:
        for number in range(3):
            archive.writestr(f"{number}.tif", encoded(picture(number, (1800, 900)), "TIFF"))
    shutil.rmtree(project.home / "flat")
    project.set("datasets.main.images", "../photos.zip")
    project.repro()

    def widths():
        with review(project) as served:
            paths = [f"picture/{size}/{ids(served.state())[1]}" for size in ("small", "large", "original")]
            return [Image.open(io.BytesIO(served.request(path)[1])).width for path in paths]

    assert widths() == [400, 1600, 1800]
    (project.home / "photos.zip").unlink()
    assert widths() == [112] * 3


def test_it_says_why_it_cannot_start(folder_project):
    project = folder_project
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in project.run("coldshot", "review", "--port", taken.getsockname()[1], fails=True).output
    (project.home / "own.csv").write_text("path,label\n0/0.png,cat\n")
    project.set("datasets.main.labels", "../own.csv")
    assert "datasets.main.labels" in project.run("coldshot", "review", "--port", 0, fails=True).output
    project.set("prompts.templates", ["a {}"])
    assert "dvc repro" in project.run("coldshot", "review", "--port", 0, fails=True).output
