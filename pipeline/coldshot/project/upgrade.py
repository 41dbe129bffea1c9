"""`coldshot upgrade`: a three-way comparison of the project, the release that it had, and the installed one."""

import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML

from coldshot.config.params import DEFAULT_DATASET, DEFAULTS
from coldshot.errors import ColdshotError, some
from coldshot.files import read_text, replacing, write_json
from coldshot.project import layout, release
from coldshot.project.layout import PIPELINE
from coldshot.project.release import APPENDED, RECORD, text_hash
from coldshot.project.yaml_document import copy_key, dump_document, load_document, put_in_order

BACKUPS = "before-upgrade"
RETIRED = re.compile(r"cache/[^/]+/(rankings|reranked|described|adapted|recommended|beliefs|(shot_)?choices)\.parquet")
# A project from when projects held scripts gets these, since the defaults would need its images and its model.
AS_IN_0_2_0: dict[str, dict[str, Any]] = {"model": {"detail": False}, "fewshot": {"max_train": 0}}
OLD_THRESHOLD = 0.5  # once the default, at which the flag held few of the errors
FIRST_SECTIONS = ("datasets", "model", "predict")


class Plan(NamedTuple):
    """Names of files, or of parts of dvc.yaml."""

    take: list[str]  # from the release
    drop: list[str]
    displaced: list[str]  # taken or dropped, though the user had edited them


def upgrade_project(project: Path) -> list[str]:
    """Work out every change, and only then write. Returns a line for each kind of change."""
    origin = release.project_files()
    if not (project / PIPELINE).is_file() or not (project / layout.PARAMS).is_file():
        raise ColdshotError(f"{project.absolute()} is not a coldshot project: it needs {PIPELINE} and {layout.PARAMS}.")
    if project.resolve() == origin.resolve():
        raise ColdshotError("This is coldshot's own checkout, which git keeps up to date.")
    pipeline = load_document(project / PIPELINE)
    if "inputs" not in (pipeline.get("stages") or ()):
        raise ColdshotError(f"{project.absolute()} is not a coldshot project: its {PIPELINE} has no stage `inputs`.")
    before, now = release.recorded(project), release.record_of(origin)
    theirs = {file: text_hash(project / file) for file in before["files"] | now["files"] if (project / file).is_file()}
    files = _plan(theirs, before["files"], now["files"])
    parts = _plan(
        release.part_hashes(YAML(typ="safe").load(read_text(project / PIPELINE))), before["parts"], now["parts"]
    )

    texts = {file: read_text(origin / file) for file in files.take}
    if PIPELINE.name in files.displaced:
        texts[PIPELINE.name] = _merged(pipeline, load_document(origin / PIPELINE), parts)
    document = load_document(project / layout.PARAMS)
    replaced = _replace_old_threshold(document)
    keys = _add_missing_keys(document, AS_IN_0_2_0 if files.drop else {})
    params = dump_document(document) if keys or replaced else read_text(project / layout.PARAMS)
    texts[layout.PARAMS.name] = params
    texts |= {file: _with_missing_lines(project / file, origin / file) for file in APPENDED}
    texts = {file: text for file, text in texts.items() if text != _text_or_nothing(project / file)}

    notes = [f"Wrote {', '.join(sorted(texts))}"] * bool(texts) + [
        f"New keys in {layout.PARAMS}: {', '.join(keys)}"
    ] * bool(keys)
    if replaced:
        notes.append(
            f"confidence.threshold was the old default, {OLD_THRESHOLD}. It is now null: the method's own cut."
        )
    if files.drop:
        notes.append(f"Removed {len(files.drop)} scripts from stages/. `coldshot stage` now runs the installed ones.")
    if saved := files.displaced + [layout.PARAMS.name] * _loses_comments(read_text(project / layout.PARAMS), params):
        notes.append(f"Saved your {', '.join(saved)}, as before the upgrade, in {_back_up(project, saved)}")
    if lost := [name for name in files.displaced + parts.displaced if name != PIPELINE.name]:
        notes.append(f"Your edits to {', '.join(lost)} no longer take effect. A method of your own can go in methods/.")
    for file, text in texts.items():
        with replacing(project / file) as draft:
            draft.write_text(text, encoding="utf-8", newline="\n")
    for file in files.drop:
        (project / file).unlink()
        (project / layout.CODE_FINGERPRINTS / f"{Path(file).stem}.json").unlink(missing_ok=True)
    with suppress(OSError):  # it still holds the user's own scripts
        (project / "stages").rmdir()
    write_json(project / RECORD, now)
    return notes + [*_stranded(project, pipeline, now["parts"])] * bool(files.drop)


def _plan(theirs: Mapping[str, str], before: Mapping[str, str], now: Mapping[str, str]) -> Plan:
    """Each argument holds hashes by name. What the user has edited stays, unless the release changes it too."""
    if own := [name for name in now if name not in before and theirs.get(name, now[name]) != now[name]]:
        raise ColdshotError(f"This release needs the name of your own {some(own)}. Rename yours, and upgrade again.")
    edited = [name for name in before if name in theirs and theirs[name] not in (before[name], now.get(name))]
    kept = [name for name in edited if now.get(name) == before[name]]
    return Plan(
        take=[name for name in now if theirs.get(name) != now[name] and name not in kept],
        drop=[name for name in before if name not in now and name in theirs],
        displaced=[name for name in edited if name not in kept],
    )


def _merged(user: Any, released: Any, plan: Plan) -> str:
    """The release's stages in its order, which is the order that they run in, and then the user's own."""
    stages = user["stages"]
    for name in plan.drop:
        del stages[name.removeprefix("stages.")]
    for name in plan.take:
        copy_key(name.removeprefix("stages."), released["stages"], stages)
    put_in_order(stages, released["stages"])
    # Only the release's stages get a fingerprint of their code, so one of the user's watches its script instead.
    for name in stages.keys() - released["stages"].keys():
        deps = stages[name].get("do", stages[name]).get("deps", [])
        deps[:] = [re.sub(r"^fingerprints/code/(.+)\.json$", r"stages/\1.py", dep) for dep in deps]
    return dump_document(user)


def _stranded(project: Path, pipeline: Any, released: Collection[str]) -> Iterator[str]:
    """A line for each of the user's own stages and scripts that uses what is no longer there."""
    for name, stage in pipeline["stages"].items():
        for dep in stage.get("do", stage).get("deps", ()) if f"stages.{name}" not in released else ():
            if RETIRED.fullmatch(dep):
                yield f"Your stage {name} reads {dep}, which is no longer written. Use predictions.parquet."
    for script in sorted(project.glob("stages/*.py")):
        if re.search(r"(?m)^\s*(from|import) coldshot\.", read_text(script)):
            yield f"Your stages/{script.name} imports coldshot's inner modules, which have moved. Use coldshot.Project."


def _replace_old_threshold(params: Any) -> bool:
    """`model.detail` came with the new default, so in a file that has it the old value is the user's choice."""
    model, confidence = (
        block if isinstance(block := params.get(name), dict) else {} for name in ("model", "confidence")
    )
    if is_old := "detail" not in model and confidence.get("threshold") == OLD_THRESHOLD:
        confidence["threshold"] = None
    return bool(is_old)


def _add_missing_keys(params: Any, instead: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """Give params.yaml's document each missing key, with its default and its comment, and return those keys.

    They would have their defaults anyway, but the user should see them, and `dvc exp run -S` sets no absent key.
    `instead` holds values, by section, that take the defaults' place.
    """
    added = []

    def complete(block: Any, defaults: Any, prefix: str) -> None:
        for key in [key for key in defaults if key not in block and key not in ("datasets", "images")]:
            copy_key(key, defaults, block)
            added.append(prefix + key)

    defaults = load_document(DEFAULTS)
    for section, values in instead.items():
        defaults[section].update(values)
    complete(params, defaults, "")
    blocks = {name: (block, defaults.get(name)) for name, block in params.items() if name != "datasets"}
    for name, block in params["datasets"].items() if isinstance(params.get("datasets"), dict) else ():
        blocks[f"datasets.{name}"] = block, defaults["datasets"][DEFAULT_DATASET]
    for name, (block, own) in blocks.items():
        if isinstance(block, dict) and own:
            complete(block, own, f"{name}.")
    if not added:
        return []
    if isinstance(params.get("datasets"), dict):
        params["datasets"].fa.set_block_style()
    put_in_order(params, FIRST_SECTIONS)
    return added


def _loses_comments(before: str, after: str) -> bool:
    return any(comment.strip() not in after for comment in re.findall(r"(?m)(?:^|\s)(#.*)", before))


def _text_or_nothing(path: Path) -> str:
    return read_text(path) if path.exists() else ""


def _with_missing_lines(theirs: Path, released: Path) -> str:
    text = _text_or_nothing(theirs)
    rules = [line for line in read_text(released).split("\n") if line.strip() and not line.startswith("#")]
    missing = [rule for rule in rules if rule not in text.split("\n")]
    if not missing:
        return text
    # An exception holds only below the rule that it amends.
    added = [rule for rule in rules[rules.index(missing[0]) :] if rule in missing or rule.startswith("!")]
    return "\n".join([*text.splitlines(), *added, ""])


def _back_up(project: Path, files: list[str]) -> Path:
    """Under another ending, or DVC would take the copy of dvc.yaml for a second pipeline."""
    folder = next(folder for number in count(1) if not (folder := project / BACKUPS / str(number)).exists())
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(project / file, folder / f"{file}.old")
    return folder
