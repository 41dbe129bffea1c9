"""`coldshot upgrade`: a three-way comparison of the project, the release that it had, and the installed one."""

import shutil
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML

from coldshot.errors import ColdshotError, some
from coldshot.files import read_text, replacing, write_json
from coldshot.project import layout, release
from coldshot.project.release import APPENDED, PIPELINE, RECORD
from coldshot.project.upgrade.params_file import with_missing_keys
from coldshot.project.upgrade.yaml_text import YamlText

BACKUPS = "before-upgrade"


class Plan(NamedTuple):
    take: list[str]  # from the release
    drop: list[str]
    displaced: list[str]  # taken, though the user had edited them
    kept: list[str]  # as the user edited them


def upgrade_project(project: Path) -> list[str]:
    """Work out every change, and only then write. Returns a line for each kind of change."""
    origin = release.project_files()
    if not (project / PIPELINE).is_file() or not (project / layout.PARAMS).is_file():
        raise ColdshotError(f"{project.absolute()} is not a coldshot project: it needs {PIPELINE} and {layout.PARAMS}.")
    if project.resolve() == origin.resolve():
        raise ColdshotError("This is coldshot's own checkout, which git keeps up to date.")
    before, now = release.recorded(project), release.record_of(origin)
    present = [file for file in before["files"] | now["files"] if (project / file).is_file()]
    theirs = {file: release.text_hash(project / file) for file in present}
    is_pipeline_edited = theirs.pop(PIPELINE) not in (before["files"][PIPELINE], now["files"][PIPELINE])
    files = _plan(theirs, *({k: v for k, v in record["files"].items() if k != PIPELINE} for record in (before, now)))
    pipeline = YamlText(read_text(project / PIPELINE), PIPELINE)
    if "inputs" not in (pipeline.root.get("stages") or ()):
        raise ColdshotError(f"{project.absolute()} is not a coldshot project: its {PIPELINE} has no stage `inputs`.")
    parts = _plan(release.part_hashes(YAML(typ="safe").load("".join(pipeline.lines))), before["parts"], now["parts"])

    texts = {file: read_text(origin / file) for file in files.take}
    if not is_pipeline_edited:
        texts[PIPELINE] = read_text(origin / PIPELINE)
    elif parts.take or parts.drop:
        texts[PIPELINE] = _merged(pipeline, YamlText(read_text(origin / PIPELINE), PIPELINE), parts)
    params, keys = with_missing_keys(read_text(project / layout.PARAMS), read_text(origin / layout.PARAMS))
    texts[layout.PARAMS.name] = params
    for file in texts.keys() & {PIPELINE, layout.PARAMS.name}:
        YamlText(texts[file], f"Nothing was changed, since the upgraded {file}")
    texts |= {file: _with_missing_lines(project / file, origin / file) for file in APPENDED}
    texts = {file: text for file, text in texts.items() if text != _text_or_nothing(project / file)}

    notes = [
        f"{what} {', '.join(names)}" for what, names in (("Wrote", sorted(texts)), ("Removed", files.drop)) if names
    ]
    if keys:
        notes.append(f"New keys in {layout.PARAMS}: {', '.join(keys)}")
    if notes and (kept := files.kept + parts.kept):
        notes.append(f"Kept your edits to {', '.join(kept)}")
    if saved := files.displaced + [PIPELINE] * (is_pipeline_edited and PIPELINE in texts):
        notes.append(f"Your {', '.join(saved)} as before the upgrade: {_back_up(project, saved)}")
    if displaced := files.displaced + parts.displaced:
        notes.append(f"This release changes what you had edited too. Make your edits again in {', '.join(displaced)}")
    for file, text in texts.items():
        with replacing((project / file).resolve()) as draft:
            draft.write_text(text, encoding="utf-8", newline="\n")
    for file in files.drop:
        (project / file).unlink()
    write_json(project / RECORD, now)
    return notes


def _plan(theirs: Mapping[str, str], before: Mapping[str, str], now: Mapping[str, str]) -> Plan:
    """Each argument holds hashes by name."""
    if own := [name for name in now if name not in before and theirs.get(name, now[name]) != now[name]]:
        raise ColdshotError(f"This release needs the name of your own {some(own)}. Rename yours, and upgrade again.")
    edited = [name for name in before if name in theirs and theirs[name] not in (before[name], now.get(name))]
    kept = [name for name in edited if now.get(name, before[name]) == before[name]]
    return Plan(
        take=[name for name in now if theirs.get(name) != now[name] and name not in kept],
        drop=[name for name in before if name not in now and theirs.get(name) == before[name]],
        displaced=[name for name in edited if name not in kept],
        kept=kept,
    )


def _merged(user: YamlText, released: YamlText, plan: Plan) -> str:
    """The release's stages in its order, which is the order that they run in, and then the user's own."""
    theirs, ours = _parts(user), _parts(released)
    parts = {name: ours[name] if name in plan.take else theirs[name] for name in ours | theirs if name not in plan.drop}
    stages = [text for name, text in parts.items() if name.startswith("stages.")]
    others = [name for name in theirs | ours if name in parts and not name.startswith("stages.")]
    # What stood above the stages stays there: it may hold their anchors.
    above = list(user.root)[: list(user.root).index("stages")]
    blocks = [parts[name] for name in others if name in above]
    blocks += [parts["stages"] + "\n".join(stages)]
    return "\n".join(blocks + [parts[name] for name in others if name not in [*above, "stages"]])


def _parts(pipeline: YamlText) -> dict[str, str]:
    """The text of each stage and each other block. That of `stages` is only its heading."""
    spans = pipeline.spans(pipeline.root)
    parts = {key: pipeline.text(span, 0) for key, span in spans.items()}
    stages = pipeline.spans(pipeline.root["stages"], spans["stages"].end)
    parts["stages"] = pipeline.text(spans["stages"]._replace(end=next(iter(stages.values())).start), 0)
    return parts | {f"stages.{name}": pipeline.text(span, 2) for name, span in stages.items()}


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
