"""The report, in headless Chromium."""

import json
import os
import re
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from coldshot.report import gallery
from coldshot.sources.decode import FORMATS, decode
from coldshot.sources.thumbnail import thumbnail
from samples import encoded, picture, write_images

ODD = "<img src=x onerror=document.title=1>&amp;{{7*7}}"


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright:  # without a program it takes its own, which `make test` installs
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a file, which must fetch nothing and raise no error."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on(
        "request",
        lambda request: (
            request.url.startswith("data:") or request.is_navigation_request() or faults.append(request.url)
        ),
    )
    yield lambda file: page.goto(file.as_uri()) and page
    page.close()
    assert faults == []


def shown(page):
    return sorted(page.locator(".card:visible small").all_inner_texts())


def test_the_report_tells_what_the_tables_do(vdt_project, visit):
    project, images = vdt_project, vdt_project.home / "images"
    project.commit()
    before = {row["path"]: row["prediction"] for row in project.table()}
    write_images(
        images, f"test/dog/{ODD}.png", *(f"test/{name}/{n}.png" for name in ("cat", "owl") for n in range(2, 40))
    )
    shutil.copyfile(images / "train/cat/0.png", images / "test/owl/leak.png")
    (project.home / "classes.csv").write_text(f"id,name\ncat,cat\ndog,dog\nowl,{ODD}</script>\n")
    project.set("datasets.main.classes", "../classes.csv")
    project.set("predict.method", "auto")
    project.repro()
    page, rows, metrics = visit(project.root / "results/main/report.html"), project.table(), project.metrics()

    assert (page.title(), page.inner_text("#method")) == ("main: coldshot report", "few_shot")
    assert page.inner_text("#answer b") == f"{metrics['methods']['few_shot']['top1']:.1f}%"
    assert all(method in page.inner_text("table") for method in metrics["methods"])
    assert page.locator("#curves svg").count() == 2
    assert f"{ODD}</script>" in page.inner_text("#per_class")
    assert "test/owl/leak.png" in page.inner_text("#duplicates ~ div")
    assert "test/cat/00.jpg" in page.inner_text("#skipped ~ div")
    changed = [row["path"] for row in rows if before.get(row["path"], row["prediction"]) != row["prediction"]]
    assert changed
    assert sorted(row["path"] for row in project.table("changed")) == sorted(changed)
    assert page.inner_text("#changed").endswith(f": {len(changed)}")

    assert len(shown(page)) == 60
    page.click("#more")
    assert shown(page) == sorted(row["path"] for row in rows)
    page.locator(".card").first.scroll_into_view_if_needed()
    assert page.locator(".card img").first.evaluate("image => image.decode().then(() => image.naturalWidth)") == 40
    assert page.locator(".card").first.locator("li").count() == 3
    assert page.locator(".card i", has_text=re.compile("It is|It has fur")).count()

    def filtered(tag, name="every class"):
        page.select_option("#tag", tag)
        page.select_option("#class", label=name)
        if page.is_visible("#more"):
            page.click("#more")
        return shown(page)

    low = [row for row in rows if row["low_confidence"] == "true"]
    assert filtered("low") == sorted(row["path"] for row in low)
    assert filtered("", "dog") == sorted(row["path"] for row in rows if "dog" in (row["label"], row["prediction"]))
    assert filtered("changed") == sorted(changed)
    moved = len(filtered("fixed")) - len(filtered("broken"))
    gained = metrics["methods"]["hierarchy"]["top1"] - metrics["methods"]["bare"]["top1"]
    assert moved == round(gained * len(rows) / 100)


def test_without_labels_or_images_there_is_a_report_and_a_summary(project, visit):
    write_images(project.home / "flat", "a.png", "b.png")
    (project.home / "names.txt").write_text("cat\ndog\n")
    project.set("datasets.flat", {"images": "../flat", "classes": "../names.txt"})
    project.set("datasets.again", {"images": "../images", "templates": ["a {}"]})
    project.repro()
    shutil.rmtree(project.home / "flat")
    project.repro("--force", "--single-item", "embed_images@flat", "evaluate@flat", torch=False)
    page = visit(project.root / "results/flat/report.html")
    assert "no accuracy" in page.inner_text("body")
    assert (shown(page), page.locator(".card img").count()) == (["a.png", "b.png"], 2)

    page = visit(project.root / "results/summary.html")
    main, again = (project.metrics(name)["methods"]["templates"]["top1"] for name in ("main", "again"))
    cells = page.locator("tr", has=page.get_by_text("templates", exact=True)).first.locator("td").all_inner_texts()
    assert cells == ["templates", f"{main:.1f}", "", f"{again:.1f}", f"{(main + again) / 2:.1f}"]
    assert json.loads((project.root / "results/flat/changes.json").read_text()) == {"since": None, "changed": 0}


def test_the_gallery_of_50000_noisy_images_fits_and_every_filter_has_some():
    random, count = np.random.default_rng(0), 50_000
    noisy = thumbnail(encoded(Image.fromarray(random.integers(0, 256, (112, 112, 3), np.uint8))))
    tags = {"low": random.random(count) < 0.5, "broken": np.arange(count) < 20}
    findings = SimpleNamespace(confidence=random.random(count), predictions=np.arange(count) % 100, tags=tags)
    hashes = [str(number) for number in range(count)]
    rows = gallery.choose(findings, hashes, dict.fromkeys(hashes, noisy), [1000] * count)
    assert 5e6 < len(rows) * (len(noisy) * 4 / 3 + 1000) < 8e6
    assert (tags["broken"][rows].sum(), len(set(findings.predictions[rows]))) == (20, 100)


def test_a_thumbnail_keeps_none_of_the_files_metadata():
    exif = Image.Exif()
    exif[0x010E] = "a secret place"
    assert b"secret" not in thumbnail(encoded(picture(0, (300, 200)), "JPEG", exif=exif, comment="secret"))


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("size", [(60, 40), (336, 224)])
def test_every_format_gets_a_thumbnail(kind, size):
    made = decode(thumbnail(encoded(picture(0, size), kind)))
    assert made.width == min(size[0], 112)
    assert np.abs(np.asarray(made, int) - picture(0, made.size)).mean() < 12
