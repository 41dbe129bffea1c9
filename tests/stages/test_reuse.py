"""What gets encoded, and what does not, through real DVC."""

import shutil

from samples import encoded, flip_a_byte, picture, write_images


def test_adding_ten_test_images_encodes_twenty_vectors(project):
    write_images(project.home / "images", *(f"test/dog/new{n}.png" for n in range(10)))
    run = project.repro()
    assert (run.work("image"), run.work("prompt")) == ((20, 12), None)
    assert len(project.table()) == 16


def test_adding_a_template_encodes_one_text_for_each_class(project):
    with (project.home / "templates.txt").open("a") as file:
        file.write("a drawing of a {label}\n")
    run = project.repro()
    assert (run.work("image"), run.work("prompt"), run.work("wordnet")[0]) == (None, (3, 9), 0)


def test_renaming_and_moving_images_loads_no_model(project):
    before = {row["path"]: row["confidence"] for row in project.table()}
    (project.home / "images/test/cat/0.png").rename(project.home / "images/test/owl/z.png")
    (project.home / "images").rename(project.home / "moved")
    project.set("datasets.main.images", "../moved")
    assert project.repro(torch=False).work("image") == (0, 12)
    last = project.table()[-1]
    assert (last["path"], last["label"], last["confidence"]) == ("test/owl/z.png", "owl", before["test/cat/0.png"])


def test_going_to_another_model_and_back_loads_no_model(project, tiny_model):
    before = project.table()
    project.set("model.name", str(tiny_model("lit")))
    assert project.repro().work("image") == (12, 0)
    assert project.table() != before
    project.set("model.name", str(tiny_model("siglip2")))
    run = project.repro("--no-run-cache", torch=False)
    assert (run.work("image"), run.work("prompt")) == ((0, 12), (0, 9))
    assert project.table() == before


def test_deleting_the_lock_loads_no_model_and_gives_the_same_bytes(project):
    lock = (project.root / "dvc.lock").read_text()
    (project.root / "dvc.lock").unlink()
    assert "is cached" in project.repro(torch=False).output  # each stage keeps DVC's run-cache
    (project.root / "dvc.lock").unlink()
    for folder in (".dvc/cache", "cache", "fingerprints", "results"):
        shutil.rmtree(project.root / folder)
    run = project.repro(torch=False)
    assert (run.work("image"), run.work("prompt")) == ((0, 12), (0, 9))
    assert (project.root / "dvc.lock").read_text() == lock


def test_changed_bytes_behind_a_link_are_encoded_afresh(project):
    link, target = project.home / "images/test/dog/0.png", project.home / "elsewhere.png"
    link.rename(target)
    link.symlink_to(target)
    assert project.repro(torch=False).stages == {"inputs"}
    target.write_bytes(encoded(picture("another")))
    (project.home / "images/test/dog/gone.png").symlink_to("nowhere")
    assert project.repro().work("image") == (2, 10)
    assert project.table("skipped")[-1]["reason"] == "a broken link"


def test_changed_weights_under_the_same_name_are_encoded_afresh(project, tiny_model):
    shutil.copytree(tiny_model("siglip2"), project.home / "model")
    project.set("model.name", "../model")
    assert project.repro(torch=False).work("image") == (0, 12)
    shutil.copyfile(tiny_model("siglip2", seed=1) / "model.safetensors", project.home / "model/model.safetensors")
    run = project.repro()
    assert (run.work("image"), run.work("prompt")) == ((12, 0), (9, 0))


def test_damage_in_dvcs_cache_is_named_evicted_and_mended(project):
    before = project.table()
    shard = project.root / "cache/main/image_vectors/vectors.zarr/c/0/0"
    [cached] = [f for f in (project.root / ".dvc/cache/files").glob("*/*/*") if f.read_bytes() == shard.read_bytes()]
    flip_a_byte(cached)
    cached.chmod(0o444)  # DVC checks no object that is read-only
    shard.unlink()
    (project.root / "cache/main/scores/templates.parquet").unlink()
    project.run("dvc", "checkout")
    assert "image_vectors is damaged" in project.repro("--force", "--single-item", "templates", fails=True).output
    assert not cached.exists()
    assert project.repro(torch=False).work("image") == (0, 12)
    assert project.table() == before


def test_a_failed_stage_keeps_its_finished_vectors(project, tiny_model):
    project.set("model.name", str(tiny_model("clip")))
    project.repro("embed_images", COLDSHOT_DEVICE="abacus", fails=True)
    assert not (project.root / "cache/main/image_vectors").exists()  # DVC deleted it, but the pool lies elsewhere
    project.set("model.name", str(tiny_model("siglip2")))
    assert project.repro("--force", torch=False).work("image") == (0, 12)
