"""The report, in headless Chromium."""

import json
import re
import shutil
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from browsers import ODD
from coldshot.report import gallery
from coldshot.sources.decode import FORMATS, decode
from coldshot.sources.thumbnail import thumbnail
from samples import encoded, picture, write_images

expect.set_options(timeout=60_000)


def shown(page):
    """The paths on the gallery's cards, all of them."""
    expect(page.locator("#shown")).to_contain_text("shown")
    page.evaluate("new Promise(done => setTimeout(done, 20))")  # a link's change of address comes a moment later
    while page.is_visible("#more"):
        page.click("#more")
    return sorted(page.locator(".card small").all_inner_texts())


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

    assert page.title() == f"cat, dog, {ODD}</script>: coldshot report"
    assert page.inner_text("#by") == "semi_supervised"
    assert page.inner_text("#answer b") == f"{metrics['answer']['top1']:.1f}%"
    assert all(method in page.inner_text("table") for method in metrics["methods"])
    assert page.locator("#curves figure > svg").count() == 2
    assert f"{ODD}</script>" in page.inner_text("#per_class")
    assert "test/owl/leak.png" in page.inner_text("#duplicates ~ div")
    assert "test/cat/00.jpg" in page.inner_text("#skipped ~ div")
    changed = [row["path"] for row in rows if before.get(row["path"], row["prediction"]) != row["prediction"]]
    assert changed
    assert sorted(row["path"] for row in project.table("changed")) == sorted(changed)
    assert page.inner_text("#changed").endswith(f": {len(changed)}")

    expect(page.locator(".card")).to_have_count(60)
    assert shown(page) == sorted(row["path"] for row in rows)
    assert page.locator(".card img").first.evaluate("image => image.decode().then(() => image.naturalWidth)") == 40
    assert page.locator(".card").first.locator("li", has_text="%").count() == 3
    page.locator(".card img").first.click()
    expect(page.locator("dialog img")).to_be_visible()
    page.keyboard.press("Escape")

    def paths(keep):
        return sorted(row["path"] for row in rows if keep(row))

    page.click("text=are worth a look by eye")
    assert shown(page) == paths(lambda row: row["low_confidence"] == "true")
    page.select_option("#show", "changed")
    assert shown(page) == sorted(changed)
    page.go_back()
    expect(page.locator("#show")).to_have_value("low")
    page.go_back()
    expect(page.locator("#show")).to_have_value("")
    page.select_option("#class", label="dog")
    assert shown(page) == paths(lambda row: "dog" in (row["label"], row["prediction"]))
    page.click("#duplicates ~ div a")
    assert shown(page) == ["test/owl/leak.png"]
    page.fill("#search", "CAT/1")
    assert shown(page) == paths(lambda row: "cat/1" in row["path"])

    wrong = Counter(frozenset((row["label"], row["prediction"])) for row in rows if row["label"] != row["prediction"])
    assert page.locator("#confused a").all_inner_texts() == [str(count) for _, count in wrong.most_common()]
    for link in page.locator("#confused a, #per_class td:is(:nth-child(2), :nth-child(3), :nth-child(4)) a").all():
        link.click()
        assert len(shown(page)) == int(link.inner_text())
    page.click("#per_class th >> text=predicted")
    sizes = [int(size) for size in page.locator("#per_class td:nth-child(2)").all_inner_texts()]
    assert sizes == sorted(sizes, reverse=True)

    page.select_option("#method", "vdt")
    page.select_option("#against", "hierarchy")
    [found] = [row for row in project.table("differences") if (row["method"], row["against"]) == ("vdt", "hierarchy")]
    assert f"{float(found['gain']):.1f} points" in page.inner_text("#difference")
    for link, column in (("fixes", "fixed"), ("breaks", "broken")):
        page.click(f"#difference >> text={link}")
        assert len(shown(page)) == int(found[column])
    page.select_option("#show", "differ")
    assert page.locator(".card i", has_text=re.compile("It is|It has fur|a kind of")).count()
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("[...document.querySelectorAll('html, .wide')].every(e => e.scrollWidth <= e.clientWidth)")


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
    rows, pictures = gallery.choose(findings, hashes, dict.fromkeys(hashes, noisy))
    assert (len(rows), 4e6 < len(pictures) * len(noisy) <= 5e6) == (25_000, True)
    assert (tags["broken"][[*pictures]].sum(), len(set(findings.predictions[[*pictures]]))) == (20, 100)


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
