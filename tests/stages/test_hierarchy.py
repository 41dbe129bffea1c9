"""Confidence and re-ranking, through real DVC and a tiny model."""

import json

import numpy as np
import pyarrow.parquet as pq
import zarr
from PIL import Image

from tiny_models import Plain


def texts(project):
    return pq.read_table(project.root / "cache/main/wordnet_vectors/index.parquet")["text"].to_pylist()


def test_the_default_run_has_every_method_score_and_table(first_run):
    project, _ = first_run
    metrics = project.metrics()
    assert len(metrics["methods"]) == 8
    assert {"max_logit", "max_softmax", "margin", "consistency"} < set(metrics["confidence"])
    assert metrics["flagged"]["any"]["images"] == sum(row["flagged"] == "true" for row in project.table())
    assert [row["wnid"] for row in project.table("senses")] == ["n02121620", "n02084071", "n01621127"]
    assert {"owl which is a kind of bird of prey", "a photo of a screech owl."} < set(texts(project))
    rated = {(row["method"], row["score"]) for row in project.table("confidence")}
    assert rated == {(method, score) for method in metrics["methods"] for score in metrics["confidence"]}


def test_the_curves_show_in_dvc_plots(project):
    plots = json.loads(project.run("dvc", "plots", "show", "--json").output)
    assert set(plots["data"]) == {"results/main/risk_coverage.csv", "results/main/roc.csv"}
    assert not plots.get("errors")
    content = plots["data"]["results/main/risk_coverage.csv"][0]["content"]
    assert {point["score"] for point in content["data"]["values"]} == set(project.metrics()["confidence"])


def test_further_views_are_the_pictures_that_the_docs_describe(project, tiny_model):
    project.set("confidence.views", ["cropped", "rotated", "upside_down", "flipped"])
    assert project.repro().work("image") == (18, 12)
    assert set(project.metrics()["flagged"]) == {
        "templates",
        "flipped",
        "upside_down",
        "rotated",
        "cropped",
        "views",
        "any",
    }
    plain, image = Plain(tiny_model("siglip2")), Image.open(project.home / "images/test/cat/0.png")
    expected = [
        plain.image({"pixel_values": plain.pixels(image)["pixel_values"].flip(-2)}),
        plain.image(plain.pixels(image.rotate(90, expand=True))),
        plain.image(plain.pixels(image.crop((4, 3, 36, 27)))),
    ]
    stored = zarr.open_array(project.root / "cache/main/image_vectors/vectors.zarr")[12:30:6]
    np.testing.assert_allclose(stored, expected, atol=1e-4)

    project.set("confidence.views", [])
    assert project.repro(torch=False).work("image") == (0, 6)
    assert set(project.metrics()["flagged"]) == {"templates", "any"}


def test_pruning_keeps_the_nodes_whose_norms_vary_most(project, tiny_model):
    project.set("hierarchy.prune", 0.6)
    project.repro("embed_wordnet")
    plain, stored = Plain(tiny_model("siglip2")), set(texts(project))
    nodes = [text[4:-9] for text in stored if text.endswith(" outdoors")]
    assert {"screech owl", "bird of prey", "vertebrate"} < set(nodes)
    assert not {"entity", "owl", "oak"} & set(nodes)

    def variance(node):
        return np.var(
            [
                np.linalg.norm(plain.text(plain.tokens(t.lower())))
                for t in (f"a photo of a {node}.", f"the {node} outdoors")
            ]
        )

    variances = {node: variance(node) for node in nodes}
    kept = {node for node in nodes if variances[node] >= np.quantile(list(variances.values()), 0.6)}
    relatives = pq.read_table(project.root / "cache/main/relatives.parquet").to_pylist()
    children = {row["name"] for row in relatives if row["child"]}
    assert children & stored == children & kept != set()
    parent = next(row["name"] for row in relatives if row["class_index"] == 2 and row["name"] in kept)
    assert f"owl which is a kind of {parent}" in stored


def test_without_any_match_the_hierarchy_methods_are_left_out(project):
    before = project.table()
    (project.home / "tree.csv").write_text("class,wnid\ncat,none\ndog,none\nowl,none\n")
    project.set("datasets.main.hierarchy", "../tree.csv")
    project.set("predict.method", "hierarchy_templates")
    assert "hierarchy_templates was left out, as it needs a class with a place" in project.repro(torch=False).output
    assert list(project.metrics()["methods"]) == ["bare", "templates", "zero_shot", "transductive"]
    assert project.table() == before


def test_a_hierarchy_file_that_a_run_would_overwrite_is_refused(project):
    (project.root / "results/main/senses.csv").write_text("class,parent\ncat,pet\n")
    project.set("datasets.main.hierarchy", "results/main/senses.csv")
    assert "Copy it to another folder" in project.repro(fails=True).output
    assert project.table("senses") == [{"class": "cat", "parent": "pet"}]
