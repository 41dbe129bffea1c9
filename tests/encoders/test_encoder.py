import json
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from PIL import Image, ImageOps
from safetensors.torch import load_file, save_file

from coldshot import ColdshotError, Encoder
from coldshot.config.views import View
from coldshot.encoders import device, inspecting
from coldshot.encoders.backends.transformers import ReferenceTexts
from coldshot.encoders.checkpoint import Checkpoint
from coldshot.encoders.pooled import PooledModel
from coldshot.hashing import hash_bytes
from coldshot.store.pool.pool import Pool
from samples import encoded, half_a_jpeg, picture, write_images
from tiny_models import FAMILIES, Plain

families = pytest.mark.parametrize("family", FAMILIES)


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-4, rtol=0)


@pytest.fixture
def own_clip(tiny_model, tmp_path):
    return shutil.copytree(tiny_model("clip"), tmp_path / "model")


def edit_weights(folder, edit):
    weights = load_file(folder / "model.safetensors")
    edit(weights)
    save_file({name: weight.clone() for name, weight in weights.items()}, folder / "new", {"format": "pt"})
    (folder / "new").replace(folder / "model.safetensors")


def embed_bytes(folder, files, views=(View.RAW, View.FLIPPED)):
    model = PooledModel(Checkpoint.resolve(str(folder)), "exact", Pool())
    by_hash = {hash_bytes(data): data for data in files}
    names = {sha256: f"image {number}" for number, sha256 in enumerate(by_hash)}
    return model.images(names, views, lambda wanted: ((sha256, by_hash[sha256]) for sha256 in wanted))


@families
def test_exact_matches_transformers(tiny_model, tmp_path, family):
    paths = write_images(tmp_path, "wide.png", size=(301, 224)) + write_images(tmp_path, "tall.png", size=(3, 50))
    texts = ["cat", "a photo of a golden retriever, outdoors.", "50% {x}"]
    encoder, plain = Encoder(tiny_model(family), "exact"), Plain(tiny_model(family))
    images = encoder.embed_images(paths)
    assert images.dtype == np.float32
    close(images, [plain.image(plain.pixels(Image.open(path))) for path in paths])
    close(encoder.embed_texts(texts), [plain.text(plain.tokens(text)) for text in texts])


@families
def test_fast_is_near_exact(tiny_model, tmp_path, family):
    paths = write_images(tmp_path, "a.png", "b.png")
    fast, exact = (
        np.concatenate([encoder.embed_images(paths), encoder.embed_texts(["cat", "a dog"])])
        for encoder in (Encoder(tiny_model(family)), Encoder(tiny_model(family), "exact"))
    )
    assert fast.dtype == np.float32
    assert (np.linalg.norm(fast - exact, axis=1) < 0.063 * np.linalg.norm(exact, axis=1)).all()


def test_the_flip_follows_the_crop(tiny_model, tmp_path):
    [path] = write_images(tmp_path, "a.png", size=(301, 224))  # 43 x 32 after the resize: the crop is off centre
    plain = Plain(tiny_model("clip"))
    [flipped] = Encoder(tiny_model("clip"), "exact").embed_images([path], flip=True)
    close(flipped, plain.image({"pixel_values": plain.pixels(Image.open(path))["pixel_values"].flip(-1)}))
    assert np.abs(flipped - plain.image(plain.pixels(ImageOps.mirror(Image.open(path))))).max() > 1e-3


def test_the_flip_of_a_list_of_patches_is_the_mirror_image(tiny_model, tmp_path):
    [path] = write_images(tmp_path, "a.png")
    plain = Plain(tiny_model("siglip2-naflex"))
    [flipped] = Encoder(tiny_model("siglip2-naflex"), "exact").embed_images([path], flip=True)
    close(flipped, plain.image(plain.pixels(ImageOps.mirror(Image.open(path)))))


def test_preprocessing_asks_for_pillow_whatever_is_installed(tiny_model, tmp_path, monkeypatch):
    asked, load = [], transformers.AutoImageProcessor.from_pretrained

    def spy(*arguments, **options):
        asked.append(options.get("backend"))
        return load(*arguments, **options)

    monkeypatch.setattr(transformers.AutoImageProcessor, "from_pretrained", spy)
    Encoder(tiny_model("clip"), "exact").embed_images(write_images(tmp_path, "a.png", "b.png", "c.png"))
    assert asked == ["pil"]


@families
def test_a_text_does_not_depend_on_its_batch(tiny_model, tmp_path, family):
    alone = Encoder(tiny_model(family), "exact", pool=tmp_path / "1").embed_texts(["cat"])
    beside = Encoder(tiny_model(family), "exact", pool=tmp_path / "2").embed_texts(["cat", "a b " * 20])
    close(alone[0], beside[0])


@pytest.mark.parametrize("family", ["siglip", "siglip2", "siglip2-naflex"])
def test_siglip_reads_lower_case(tiny_model, family):
    capitals, lower = Encoder(tiny_model(family), "exact").embed_texts(["Golden Retriever.", "golden retriever."])
    close(capitals, lower)


@families
def test_a_long_text_is_cut_keeps_its_end_token_and_is_reported(tiny_model, family, capsys):
    long, plain = "x y " * 100, Plain(tiny_model(family))
    ids = plain.tokenizer(long.strip())["input_ids"]
    limit = plain.model.config.text_config.max_position_embeddings
    for _ in ("encoded", "from the pool"):
        vectors = Encoder(tiny_model(family), "exact").embed_texts(["short", long])
        close(vectors[1], plain.text({"input_ids": torch.tensor([ids[: limit - 1] + ids[-1:]])}))
        report = capsys.readouterr().err
        assert "1 of the texts passed the model's token limit" in report
        assert "x y x y" in report


def test_an_end_token_inside_a_text_is_text(tiny_model):
    cat, dog = Encoder(tiny_model("clip"), "exact").embed_texts(["a <|endoftext|> cat", "a <|endoftext|> dog"])
    assert np.abs(cat - dog).max() > 1e-3


def test_the_config_is_obeyed_and_is_part_of_the_identity(own_clip):
    quick = Encoder(own_clip, "exact").embed_texts(["cat"])[0]
    config = json.loads((own_clip / "config.json").read_text())
    assert config["text_config"]["hidden_act"] == "quick_gelu"
    config["text_config"]["hidden_act"] = "gelu"
    (own_clip / "config.json").write_text(json.dumps(config))
    gelu, plain = Encoder(own_clip, "exact").embed_texts(["cat"])[0], Plain(own_clip)
    close(gelu, plain.text(plain.tokens("cat")))
    assert np.abs(gelu - quick).max() > 1e-4


def test_the_identity_is_the_files_that_count_and_not_the_name(own_clip, tiny_model):
    (own_clip / "README.md").write_text("notes")
    identity = Checkpoint.resolve(str(own_clip)).identity
    assert identity == Checkpoint.resolve(str(tiny_model("clip"))).identity
    for name in ("preprocessor_config.json", "tokenizer.json"):
        with (own_clip / name).open("a") as file:
            file.write(" ")
        assert identity != (identity := Checkpoint.resolve(str(own_clip)).identity)


def test_exact_is_fp32_for_a_half_precision_checkpoint_and_under_autocast(own_clip):
    transformers.AutoModel.from_pretrained(own_clip, dtype=torch.bfloat16).save_pretrained(own_clip / "half")
    for file in (own_clip / "half").iterdir():
        file.replace(own_clip / file.name)
    with torch.autocast("cpu", torch.bfloat16):
        vectors = Encoder(own_clip, "exact", device="cpu").embed_texts(["cat"])
    plain = Plain(own_clip)
    close(vectors[0], plain.text(plain.tokens("cat")))


def test_weights_that_change_before_loading_never_write_under_the_old_identity(own_clip, tiny_model):
    encoder = Encoder(own_clip)
    shutil.copyfile(tiny_model("clip", seed=1) / "model.safetensors", own_clip / "model.safetensors")
    with pytest.raises(ColdshotError, match="changed during this run"):
        encoder.embed_texts(["cat"])


def test_an_incomplete_checkpoint_is_refused(own_clip):
    edit_weights(own_clip, lambda weights: weights.pop("text_projection.weight"))
    with pytest.raises(ColdshotError, match="lacks the weights 'text_projection"):
        Encoder(own_clip).embed_texts(["cat"])
    (own_clip / "tokenizer.json").unlink()
    with pytest.raises(ColdshotError, match="has no tokenizer files"):
        Encoder(own_clip)


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json"])
def test_a_clone_without_git_lfs_is_named(own_clip, name):
    (own_clip / name).write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
    with pytest.raises(ColdshotError, match=f"Git LFS pointer in place of '{name}'.*git lfs pull"):
        Encoder(own_clip)


def test_nan_fails_and_names_the_item(own_clip):
    edit_weights(own_clip, lambda weights: weights["visual_projection.weight"].fill_(np.nan))
    with pytest.raises(ColdshotError, match=r"NaN.* for image 0"):
        embed_bytes(own_clip, [encoded(picture(0))])


def test_a_model_that_raises_names_the_item_and_keeps_finished_work(own_clip, monkeypatch):
    monkeypatch.setenv("COLDSHOT_BATCH_SIZE", "4")
    tokenizer = transformers.AutoTokenizer.from_pretrained(own_clip)
    tokenizer.add_tokens(["x~x"])  # past the end of the model's embedding table
    tokenizer.save_pretrained(own_clip)
    model = PooledModel(Checkpoint.resolve(str(own_clip)), "exact", Pool())
    with pytest.raises(ColdshotError, match="The model failed on 'x~x'"):
        model.texts([*"abcd", "ee", "x~x", "long"])
    assert model.texts([*"abcd"]).encoded == 0


def test_a_batch_too_large_for_the_device_is_halved(tiny_model, monkeypatch):
    encode, tried = ReferenceTexts.encode, []

    def cramped(self, texts):
        tried.append(len(texts))
        if len(texts) > 2:
            raise torch.OutOfMemoryError
        return encode(self, texts)

    monkeypatch.setattr(ReferenceTexts, "encode", cramped)
    monkeypatch.setenv("COLDSHOT_BATCH_SIZE", "4")
    plain = Plain(tiny_model("clip"))
    vectors = Encoder(tiny_model("clip"), "exact").embed_texts([*"abcdefghi"])
    close(vectors, [plain.text(plain.tokens(text)) for text in "abcdefghi"])
    assert tried == [4, 2, 2, 2, 2, 1]


def test_one_decode_serves_every_view_and_bad_images_shift_no_row(tiny_model, monkeypatch):
    decoded, decode = [], inspecting.decoding
    monkeypatch.setattr(inspecting, "decoding", lambda data, least_side: decoded.append(data) or decode(data))
    good = [encoded(picture(seed)) for seed in range(11)]
    files = [b"", *good[:5], half_a_jpeg(), *good[5:]]
    done = embed_bytes(tiny_model("clip"), files)
    assert sorted(decoded) == sorted([*files, good[0]])  # the first sound one is also tried before the model loads
    assert (done.encoded, set(done.skipped)) == (22, {hash_bytes(b""), hash_bytes(half_a_jpeg())})
    plain = Plain(tiny_model("clip"))
    close(done.block.vectors[:11], [plain.image(plain.pixels(picture(seed))) for seed in range(11)])


def test_a_decoding_worker_that_fails_keeps_finished_work(tiny_model, monkeypatch):
    files, decode = [encoded(picture(seed)) for seed in range(10)], inspecting.decoding

    def starved(data, least_side):
        if data == files[9]:
            raise MemoryError
        return decode(data)

    with monkeypatch.context() as patch:
        patch.setattr(inspecting, "decoding", starved)
        patch.setenv("COLDSHOT_BATCH_SIZE", "2")
        with pytest.raises(ColdshotError, match="decoding image 9"):
            embed_bytes(tiny_model("clip"), files)
    assert embed_bytes(tiny_model("clip"), files).encoded == 2


def test_a_decoder_that_kills_the_process_keeps_published_work(tiny_model, tmp_path):
    paths = write_images(tmp_path, *(f"{n}.png" for n in range(40)))
    script = """
import os, pathlib, signal, sys
from coldshot import Encoder
from coldshot.encoders import inspecting
from coldshot.store.pool import pool
pool.PUBLISH_EVERY_SECONDS = 0
decode, fatal = inspecting.decoding, pathlib.Path(sys.argv[-1]).read_bytes()
inspecting.decoding = lambda data, least_side: os.kill(os.getpid(), signal.SIGKILL) if data == fatal else decode(data)
os.environ.update(COLDSHOT_BATCH_SIZE="4", COLDSHOT_WORKERS="2")
Encoder(sys.argv[1], "exact").embed_images(sys.argv[2:])
"""
    done = subprocess.run([sys.executable, "-c", script, tiny_model("clip"), *paths], timeout=600)
    assert done.returncode == -signal.SIGKILL
    assert 0 < embed_bytes(tiny_model("clip"), [path.read_bytes() for path in paths], [View.RAW]).encoded <= 20


def test_rows_follow_the_input_with_repeats_or_none(tiny_model, tmp_path, capsys):
    a, b = write_images(tmp_path, "a.png", "b.png")
    first = Encoder(tiny_model("clip")).embed_images([a, b])
    assert "loaded" in capsys.readouterr().err
    np.testing.assert_array_equal(Encoder(tiny_model("clip")).embed_images([b, str(a), b]), first[[1, 0, 1]])
    assert "loaded" not in capsys.readouterr().err
    assert Encoder(tiny_model("clip")).embed_images([]).shape == (0, 24)


def test_mistakes_in_a_call_are_named(tiny_model, tmp_path):
    encoder = Encoder(tiny_model("clip"))
    (tmp_path / "half.jpg").write_bytes(half_a_jpeg())
    with pytest.raises(ColdshotError, match=r"half\.jpg: does not decode"):
        encoder.embed_images([tmp_path / "half.jpg"])
    with pytest.raises(ColdshotError, match=r"gone\.jpg cannot be read"):
        encoder.embed_images([tmp_path / "gone.jpg"])
    with pytest.raises(TypeError, match="Pass a list"):
        encoder.embed_texts("cat")
    with pytest.raises(ColdshotError, match="'fast' or 'exact'"):
        Encoder(tiny_model("clip"), "half")


@pytest.mark.parametrize(
    ("kind", "hardware", "halves", "int8"),
    [
        ("cuda", (9, 0), ["float16", "bfloat16"], False),
        ("cuda", (7, 5), ["float16"], False),
        ("cuda", (6, 1), [], False),
        ("mps", None, ["float16"], False),
        ("cpu", {"avx2": True, "avx512_vnni": True, "avx512_bf16": True}, ["bfloat16"], True),
        ("cpu", {"sse4_2": True}, [], False),
        ("cpu", {"avx2": True}, [], True),
        ("cpu", {"neon": True}, [], False),
    ],
)
def test_short_numbers_are_tried_only_where_the_hardware_has_them(monkeypatch, kind, hardware, halves, int8):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: hardware)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: hardware)
    assert device.float_types(torch.device(kind)) == [*halves, "float32"]
    assert device.has_int8(torch.device(kind)) == (int8 and torch.backends.mkldnn.is_available())
