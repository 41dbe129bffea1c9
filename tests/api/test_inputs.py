"""What a script may pass, and from how many threads."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from PIL import Image

from coldshot import Classifier, ColdshotError, Encoder
from coldshot.config import settings
from samples import encoded, picture
from special_pictures import full_range, swapped_profile, white_logo


@pytest.fixture
def encoder(tiny_model):
    return Encoder(tiny_model("clip"), "exact", pool=False)


def test_every_form_of_an_image_gives_its_vector_and_no_pool_grows(encoder, tmp_path):
    array = full_range()
    (path := tmp_path / "a.png").write_bytes(data := encoded(Image.fromarray(array)))
    (written := io.BytesIO()).write(data)
    arrays = [
        array,
        array.astype(int),
        array / 255,
        array.astype(np.uint16) * 257,
        torch.tensor(array).permute(2, 0, 1),
    ]
    with path.open("rb") as file:
        vectors = encoder.embed_images([path, data, bytearray(data), written, file, Image.open(path), *arrays])
    np.testing.assert_allclose(vectors, vectors[[0] * len(vectors)], atol=1e-5)
    np.testing.assert_allclose(encoder.embed_images(np.stack([array, array])), vectors[:2], atol=1e-5)
    assert not (settings.cache_dir() / "pool").exists()


@pytest.mark.parametrize(
    "data",
    [encoded(picture(0), icc_profile=swapped_profile()), encoded(white_logo()), encoded(picture(0).convert("L"))],
    ids=["profile", "logo", "grey"],
)
def test_a_pil_image_is_seen_as_its_file_is(encoder, data):
    of_file, of_image = encoder.embed_images([data, Image.open(io.BytesIO(data))])
    np.testing.assert_allclose(of_file, of_image, atol=1e-5)


@pytest.mark.parametrize(
    ("images", "cause"),
    [
        (b"\x89PNG", r"Pass a list of images, such as \[this bytes\]"),
        (io.BytesIO(b"\x89PNG"), "Pass a list"),
        (np.zeros((9, 9, 3)), "Pass a list"),
        (None, "Pass a list"),
        ([None], "image 0 is of the type NoneType"),
        ([io.StringIO("a")], "opened with 'rb'"),
        ([np.zeros(768)], r"the shape \(768,\)"),
        ([np.zeros((9, 9, 9))], r"the shape \(9, 9, 9\)"),
        ([b"text"], "image 0: not an image"),
    ],
)
def test_anything_else_is_named(encoder, images, cause):
    with pytest.raises(ColdshotError, match=cause):
        encoder.embed_images(images)


@pytest.mark.parametrize("pool", [None, False])
def test_threads_share_an_encoder(tiny_model, encoder, capsys, pool):
    def work(one, number):
        texts = [f"{number} {n} " + "x y " * 30 * (n % 3) for n in range(12)]
        return np.concatenate([one.embed_texts(texts), one.embed_images([picture(number % 5)])])

    def process_settings():
        with ThreadPoolExecutor(1) as new:
            return new.submit(torch.get_num_threads).result(), torch.backends.cudnn.conv.fp32_precision

    before, served = process_settings(), Encoder(tiny_model("clip"), "exact", pool=pool)
    with ThreadPoolExecutor(8) as threads:
        together = list(threads.map(work, [served] * 16, range(16)))
    assert (capsys.readouterr().err.count("loaded"), process_settings()) == (2, before)
    np.testing.assert_allclose(together, [work(encoder, number) for number in range(16)], atol=1e-4)


def test_a_classifier_takes_arrays_of_vectors_and_serves_threads(tiny_model, encoder):
    classifier = Classifier.fit(
        ["cat", "dog"], model=tiny_model("clip"), precision="exact", templates=["{}"], pool=False
    )
    files = [encoded(picture(number)) for number in range(8)]
    with ThreadPoolExecutor(8) as threads:
        found = [one.confidence for [one] in threads.map(lambda data: classifier.predict([data]), files)]
    vectors = encoder.embed_images(files)
    assert [one.confidence for one in classifier.predict_vectors(vectors)] == pytest.approx(found, abs=1e-4)
    assert [len(classifier.predict_vectors(some)) for some in (vectors[0], vectors.tolist(), [])] == [1, 8, 0]
    for wrong, cause in [(vectors.T, r"shape \(24, 8\)"), (0 * vectors, "only zeros"), (["a.jpg"], "of numbers")]:
        with pytest.raises(ColdshotError, match=cause):
            classifier.predict_vectors(wrong)
    assert not (settings.cache_dir() / "pool").exists()


def test_a_blank_and_names_that_read_alike_are_flagged_from_a_full_pool_too(tiny_model, capsys):
    options = {"model": tiny_model("siglip"), "precision": "exact", "templates": ["a {}.", "{}"]}
    for _ in ("encoded", "from the pool"):
        [tied] = Classifier.fit(["B+", "B-"], **options).predict([picture(0)])
        assert "reads their names alike: 'B+ = B-'" in capsys.readouterr().err
        [blank] = Classifier.fit(["cat", "dog"], **options).predict([np.zeros((9, 9))])
        assert "alike" not in capsys.readouterr().err
        assert (tied.low_confidence, blank.low_confidence, blank.confidence) == (True, True, 0)
