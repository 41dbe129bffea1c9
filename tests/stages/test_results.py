"""What `dvc repro` gives, through real DVC and a tiny model."""

import json
import re
import shlex

import numpy as np
import pyarrow.parquet as pq
import pytest
import zarr
from PIL import Image

from manual import DOCS
from samples import write_images
from tiny_models import Plain

STAGES = ("manifest", "prompts", "embed_images", "embed_prompts", "wordnet", "embed_wordnet")
STAGES += ("describe", "embed_descriptions", "embed_views", "embed_train", "vdt", "adapters", "suspects")
STAGES += ("templates", "confidence", "rerank", "evaluate", "label_files", "recommended", "baselines", "own_methods")


def test_the_first_run_counts_its_work_and_names_its_device(first_run):
    _, run = first_run
    assert run.stages == {"inputs", "summary", *(f"{stage}@main" for stage in STAGES)}
    assert run.work("image") == (12, 0)
    assert run.work("prompt") == (9, 0)
    assert "on device " in run.output


def test_predictions_equal_a_plain_loop_over_transformers(first_run, tiny_model):
    project, _ = first_run
    plain, names = Plain(tiny_model("siglip2")), ["cat", "dog", "owl"]

    def unit(vector):
        return vector / np.linalg.norm(vector)

    texts = [[plain.text(plain.tokens(text)) for text in (f"a photo of a {n}.", f"the {n} outdoors")] for n in names]
    classes = np.array([unit(sum(map(unit, vectors))) for vectors in texts])
    rows = project.table()
    assert [row["path"] for row in rows] == [f"test/{name}/{n}.png" for name in names for n in "01"]
    for row in rows:
        image = unit(plain.image(plain.pixels(Image.open(project.home / "images" / row["path"]))))
        weights = np.exp(np.exp(3.0) * classes @ image)
        assert [row[f"top{n}"] for n in "12345"] == [*(names[k] for k in np.argsort(-weights)), "", ""]
        assert row["prediction"] == row["top1"]
        assert row["label"] == row["path"].split("/")[1]
        assert float(row["confidence"]) == pytest.approx(weights.max() / weights.sum(), abs=2e-4)
    right = np.mean([row["prediction"] == row["label"] for row in rows])
    assert project.metrics()["methods"]["templates"]["top1"] == pytest.approx(100 * right, abs=0.01)


def test_a_bad_image_is_listed_and_counted(first_run):
    project, _ = first_run
    [skipped] = project.table("skipped")
    assert skipped["path"] == "test/cat/00.jpg"
    assert "truncated" in skipped["reason"].lower()
    assert project.metrics()["images"]["skipped"] == 1


def test_a_store_opens_with_plain_zarr_and_pyarrow(first_run):
    store = first_run[0].root / "cache/main/image_vectors"
    array, index = zarr.open_array(store / "vectors.zarr"), pq.read_table(store / "index.parquet")
    assert array.shape == (24, 32)
    assert index["view"].to_pylist() == [*np.repeat(["raw", "flipped", "raw detail", "flipped detail"], 6)]
    assert array.attrs["coldshot"]["logit_scale"] == pytest.approx(np.exp(3.0))
    assert array.attrs["coldshot"]["logit_bias"] == -2.5


def test_metrics_show_in_dvc_and_in_the_terminal(project):
    shown = json.loads(project.run("dvc", "metrics", "show", "--json").output)
    assert shown[""]["data"]["results/main/metrics.json"]["data"] == project.metrics()
    header = project.run("dvc", "exp", "show", "--csv").output.splitlines()[0].split(",")
    for figure in ("top1", "top5", "mean_class_recall"):
        assert {f"methods.{m}.{figure}{end}" for m in ("bare", "templates") for end in ("", "_low", "_high")} <= {
            *header
        }
    printed = project.run("coldshot", "results", "--all").output
    assert f"{project.metrics()['methods']['bare']['top1']:.1f}" in printed
    assert "results/main/predictions.csv" in printed


def test_a_second_dataset_without_labels_gets_predictions_and_no_accuracy(project):
    write_images(project.home / "flat", "a.png", "b.png")
    (project.home / "flat/copy.png").write_bytes((project.home / "images/test/cat/0.png").read_bytes())
    (project.home / "names.txt").write_text("cat\nno\n")
    project.set("datasets.flat", {"images": "../flat", "classes": "../names.txt"})
    run = project.repro()
    assert run.stages == {"inputs", "summary", *(f"{stage}@flat" for stage in STAGES)}
    assert (run.work("image", "flat"), run.work("prompt", "flat")) == ((4, 2), (3, 3))
    rows = project.table(dataset="flat")
    assert [(row["path"], row["label"]) for row in rows] == [("a.png", ""), ("b.png", ""), ("copy.png", "")]
    assert all({row["top1"], row["top2"]} == {"cat", "no"} for row in rows)
    assert project.metrics("flat")["methods"] == {}
    assert "no accuracy" in project.run("coldshot", "results").output

    # DVC leaves a dropped dataset's outputs behind.
    project.set("datasets", {"main": {"images": "../images"}})
    assert project.repro(torch=False).stages == {"inputs", "summary"}
    assert (project.root / "results/flat/metrics.json").exists()
    assert "flat" not in project.run("coldshot", "results").output


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("model.precison", "fast", "model.precison: unknown key; did you mean precision?"),
        ("datasets.main.new_classes", ["emu"], "`new_classes` has 'emu'"),
        ("datasets.main.images", "../nowhere", "datasets.main: `images` is ../nowhere, which does not exist"),
        ("datasets.main.classes", "../templates.txt", "The labels 'cat', 'dog', 'owl' are not in the class file"),
        ("model.name", "/no/such/model", "neither a folder nor a name"),
    ],
)
def test_a_mistake_stops_the_run_before_any_encoding(project, key, value, message):
    write_images(project.home / "images", "test/owl/new.png")
    project.set(key, value)
    run = project.repro(fails=True, torch=False)
    assert message in run.output
    assert not any(stage.startswith("embed") for stage in run.stages)
    assert len(project.table()) == 6


def test_mostly_bad_images_stop_the_run(project):
    for number in range(7):
        (project.home / f"images/test/dog/bad{number}.jpg").write_text(f"<html>{number}")
    assert "Most of the images in ../images do not decode" in project.repro(fails=True, torch=False).output


def test_an_experiment_in_a_temporary_folder_shares_the_pool(project):
    (project.home / "images/test/cat/0.png").rename(project.home / "images/test/cat/2.png")
    project.set("datasets.main.images", str(project.home / "images"))
    project.set("prompts.templates", ["the {} outdoors"])
    project.commit()
    run = project.run("dvc", "exp", "run", "--temp", "-S", "predict.method=bare", torch=False)
    assert (run.work("image"), run.work("prompt")) == ((0, 12), (0, 6))


def test_someone_who_labels_a_folder_sees_a_screenful(project):
    write_images(project.home / "flat", "a.png", "b.png")
    (project.home / "names.txt").write_text("cat\ndog\n")
    project.set("datasets", {"main": {"images": "../flat", "classes": "../names.txt"}})
    project.set("predict.method", "auto")
    lines = project.run("coldshot", "run").output.splitlines()
    assert len(lines) <= 24
    assert "2 classes: 'cat', 'dog'" in lines
    assert "2 images labelled by transductive" in lines[-5]
    assert "coldshot review" in lines[-1]
    for command in ("run", "results"):
        assert project.run("coldshot", command, torch=False).output.splitlines()[-5:] == lines[-5:]
    (project.root / "dvc.yaml").write_text("stages: [")
    assert "dvc.yaml" in project.run("coldshot", "run", fails=True).output


def test_the_documented_table_of_experiments_fits_a_screen(project):
    project.commit()
    project.run("dvc", "exp", "run", "-S", "predict.method=bare", "-S", "confidence.threshold=1.0", torch=False)
    [command] = re.findall(r"(?m)^dvc exp show --only-changed.*", (DOCS / "comparing.md").read_text())
    columns = project.run(*shlex.split(command), "--csv").output.splitlines()[0].split(",")
    assert {"predictions_by", "answer.low_confidence", "predict.method", "confidence.threshold"} < set(columns)
    assert len(columns) <= 9
