"""Pictures and class names that must get no confident label, through the pipeline."""

import json
import shutil

from PIL import Image

import coldshot
from coldshot.sources.pixels.version import DECODER_VERSION
from samples import write_images


def test_blanks_and_names_that_read_alike_are_flagged_also_without_the_images(project):
    Image.new("RGBA", (9, 9)).save(project.home / "images/test/cat/blank.png")
    write_images(project.home / "images", "test/é/0.png", "test/è/0.png")  # the tokenizer knows neither letter
    project.set("confidence.threshold", 0)
    project.set("predict.method", "zero_shot")
    output = project.repro().output
    assert "1 blank, of one flat colour" in output
    assert "reads their names alike: 'è = é'" in output
    rows, dataset = project.table(), coldshot.Project(project.root).dataset()
    assert [row["path"] for row in rows if float(row["confidence"]) == 0] == ["test/cat/blank.png"]
    found = dataset.classifier().predict_vectors(dataset.images())
    expected = [row["path"].endswith("blank.png") or row["prediction"] == "è" for row in rows]
    assert (
        [row["low_confidence"].lower() == "true" for row in rows] == [one.low_confidence for one in found] == expected
    )

    # As if a teammate without the images had been the first to upgrade.
    fingerprint = project.root / "fingerprints/datasets/main/decoder.json"
    fingerprint.unlink()
    shutil.rmtree(project.home / "user-cache")
    (project.home / "images").rename(project.home / "away")
    assert project.repro("embed_images").work("image")[0] == 0
    assert json.loads(fingerprint.read_text()) == {}
    (project.home / "away").rename(project.home / "images")
    assert project.repro("embed_images").stages >= {"embed_images@main"}
    assert json.loads(fingerprint.read_text()) == {"decoder": DECODER_VERSION}
    assert dataset.metrics()["images"]["low_confidence"] == sum(expected)
