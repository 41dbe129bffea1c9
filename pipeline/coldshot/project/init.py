"""`coldshot init`: a project for a user's own images."""

import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from coldshot.config.params import DEFAULT_DATASET, DEFAULTS, DatasetParams, check_params
from coldshot.config.urls import is_url
from coldshot.console import say
from coldshot.dataset.classes import build_classes, check_class_count
from coldshot.dataset.manifest import label_table
from coldshot.errors import ColdshotError, some
from coldshot.files import write_json
from coldshot.project import layout
from coldshot.project.fingerprints.sources import READERS, check_is_local
from coldshot.project.release import APPENDED, COPIED, RECORD, project_files, record_of
from coldshot.project.yaml_document import dump_document, load_document
from coldshot.sources.finding import split_pattern
from coldshot.sources.layouts.summary import describe, usable_labels
from coldshot.sources.opening import open_source
from coldshot.sources.source import Choices, Source
from coldshot.sources.splits import scored_splits
from coldshot.sources.urls import stored_url
from coldshot.text.presets.catalog import preset_names
from coldshot.text.templates import AUTO_TEMPLATES, SETS, read_templates, split_key
from coldshot.userfiles.class_file import ListedClass, read_class_file
from coldshot.userfiles.class_list import as_list, typed_names

DVC_FILES = (".dvc/config", ".dvc/.gitignore")
TYPED_CLASSES = "classes.txt"  # for names that were given in place of a file


def init_project(
    folder: Path,
    *,
    name: str,
    images: str | Path,
    files: Mapping[str, str | None],
    templates: str | None = None,
    model: str | None = None,
    **keys: Any,
) -> None:
    """Check the arguments, and only then write: a mistake leaves nothing behind.

    `files` and `keys` are by the dataset's keys in params.yaml.
    """
    origin = project_files()
    copied = [*COPIED, *DVC_FILES]
    names = typed_names(files.get("classes") or "")
    written = [*copied, layout.PARAMS.name, RECORD, *[TYPED_CLASSES] * bool(names)]
    # A run deletes or replaces files in these folders, and git is told to ignore them.
    outputs = [folder / name for name in (layout.FINGERPRINTS, layout.RESULTS, layout.CACHE)]
    taken = [file for file in written if (folder / file).exists()]
    if taken := taken + [out.name for out in outputs if out.is_file() or any(out.glob("*"))]:
        raise ColdshotError(f"{folder} already has {some(taken, 3)}. Choose a new folder, or edit its params.yaml.")
    if shutil.which("git") is None:
        raise ColdshotError("DVC needs git, which is not on PATH. Install git.")

    params = load_document(DEFAULTS)
    dataset = params["datasets"][name] = params["datasets"].pop(DEFAULT_DATASET)
    stored, opened = _images(str(images), folder, Choices.of(keys))
    files = {**files, "classes": None} if names else files
    dataset.update(keys, images=stored)
    dataset.update({key: _source(key, source) if source else None for key, source in files.items()})
    if names:
        dataset["classes"] = TYPED_CLASSES
    if templates:
        params["prompts"]["templates"] = _templates(templates, name)
    if model:
        check_is_local("model", model)
        is_folder = Path(model).expanduser().exists() or Path(model).is_absolute()
        params["model"]["name"] = str(_existing(Path(model), "--model")) if is_folder else model
    _check_layout(opened, check_params(params).datasets[name], names)

    for file in copied:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(origin / file, folder / file)
    for file in APPENDED:
        with (folder / file).open("ab") as existing:
            existing.write(b"\n" * bool(existing.tell()) + (origin / file).read_bytes())
    (folder / layout.PARAMS).write_text(dump_document(params), encoding="utf-8", newline="\n")
    if names:
        (folder / TYPED_CLASSES).write_text(as_list(names), encoding="utf-8", newline="\n")
    write_json(folder / RECORD, record_of(origin))
    if not (folder / ".git").exists():
        _first_commit(folder, [*written, *APPENDED])


def _check_layout(images: Source, dataset: DatasetParams, typed: Sequence[str] | None) -> None:
    """A run would tell too, but only after it has read every image. `typed` are names in place of a class file."""
    if not images.is_quick():
        say("The first run will read the shards, and say what it takes for splits and labels.")
        return
    found = images.layout()
    say(describe(found, Choices.of(dataset.model_dump()), dataset.split))
    entries = usable_labels(found.entries, dataset.labelled, dataset.split)
    if dataset.split and entries:
        scored_splits({entry.split for entry in entries}, (), dataset.split, None)
    labels = label_table({entry.label for entry in entries if entry.label}, found.names if dataset.labelled else {})
    classes = None
    if dataset.classes not in (None, *preset_names("classes")):
        listed = [ListedClass(name=name) for name in typed] if typed else read_class_file(Path(dataset.classes or ""))
        classes = build_classes(labels, listed, dataset.numbered_from)
    try:  # the user may be about to add these in params.yaml
        if classes or not dataset.classes:
            check_class_count((classes or build_classes(labels, None))["name"].to_pylist(), dataset.background or ())
    except ColdshotError as error:
        say(f"Before the first run: {error}")


def _images(images: str, project: Path, choices: Choices) -> tuple[str, Source]:
    if is_url(images):
        return images, open_source(stored_url(images), choices)
    root, pattern = split_pattern(Path(images).expanduser())
    root = _existing(root, "The folder of --images" if pattern else "--images")
    if project.resolve().is_relative_to(root.resolve()) and (not pattern or "**" in pattern):
        raise ColdshotError(f"{project} is inside the images' folder. Put the project beside it.")
    return str(root / pattern), open_source(root / pattern, choices)


def _existing(path: Path, flag: str) -> Path:
    """Absolute, with links kept: a link is often the stable name of data that moves."""
    path = path.expanduser().absolute()
    if not path.exists():
        raise ColdshotError(f"{flag} is {path}, which does not exist.")
    return path.resolve() if ".." in path.parts else path


def _source(key: str, source: str) -> str:
    check_is_local(key, source)
    if source in (names := preset_names(key)):
        return source
    path = _existing(Path(source), f"--{key}, which may also be {' or '.join(names)}," if names else f"--{key}")
    READERS[key](path)
    return str(path)


def _templates(templates: str, dataset: str) -> str:
    if templates in (names := [AUTO_TEMPLATES, *SETS, *preset_names("templates")]):
        return templates
    check_is_local("templates", templates)
    file, key = split_key(templates)
    path = _existing(Path(file), f"--templates, which may also be {' or '.join(names)},")
    read_templates(path, key, dataset)
    return f"{path}#{key}" if key else str(path)


def _first_commit(folder: Path, files: list[str]) -> None:
    """`dvc exp` needs a commit to start from, even where git does not know the user yet."""

    def git(*arguments: str, check: bool = True) -> str:
        command = ["git", *arguments]
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace", check=False)
        if check and done.returncode:
            raise ColdshotError(f"The project's files are in {folder}, but git failed: {done.stderr.strip()}")
        return done.stdout.strip()

    git("init")
    git("add", "--force", "--", *files)
    fallbacks = {"user.name": "coldshot", "user.email": "coldshot@localhost"}
    identity = [f"{key}={git('config', key, check=False) or value}" for key, value in fallbacks.items()]
    git("-c", identity[0], "-c", identity[1], "commit", "--message", "Start a coldshot project")
