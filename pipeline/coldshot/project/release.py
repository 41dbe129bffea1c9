"""The files that a release ships for projects, and a project's record of the release that it was given."""

from pathlib import Path
from typing import Any

from coldshot.files import read_json, read_text
from coldshot.hashing import hash_bytes, hash_json
from coldshot.project.layout import PIPELINE

COPIED = (PIPELINE.name, "plots/by_score.json")
APPENDED = (".gitignore", ".gitattributes", ".dvcignore")
RECORD = ".coldshot.json"
FIRST_RECORD = Path(__file__).with_name("first_release.json")  # whose projects hold no record


def project_files() -> Path:
    """The checkout's own pipeline files: a wheel carries them, and an editable install has them above it."""
    package = Path(__file__).parents[1]
    return package / "_project" if (package / "_project").is_dir() else package.parents[1]


def stage_files() -> dict[str, Path]:
    return {file.stem: file for file in sorted(project_files().glob("stages/[a-z]*.py"))}


def is_from_an_older_release(project: Path) -> bool:
    """Projects of 0.2.0 and before run scripts of their own."""
    return "cmd: python stages/inputs.py" in read_text(project / PIPELINE)


def text_hash(path: Path) -> str:
    """Line endings do not count."""
    return hash_bytes(path.read_bytes().replace(b"\r\n", b"\n"))[:16]


def part_hashes(pipeline: Any) -> dict[str, str]:
    """Of what each stage of a dvc.yaml says, and each other block. Layout and comments do not count."""
    parts = {f"stages.{name}": stage for name, stage in (pipeline.get("stages") or {}).items()}
    parts |= {key: value for key, value in pipeline.items() if key != "stages"}
    return {key: hash_json(_as_text(value))[:16] for key, value in parts.items()}


def _as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _as_text(item) for key, item in value.items()}
    return [_as_text(item) for item in value] if isinstance(value, list) else str(value)


def record_of(origin: Path) -> dict[str, dict[str, str]]:
    """By this, an upgrade tells what the user has edited or added."""
    from ruamel.yaml import YAML  # every stage imports this module

    pipeline = YAML(typ="safe").load(read_text(origin / PIPELINE))
    return {"files": {file: text_hash(origin / file) for file in COPIED}, "parts": part_hashes(pipeline)}


def recorded(project: Path) -> dict[str, dict[str, str]]:
    record: dict[str, dict[str, str]] = read_json(project / RECORD if (project / RECORD).exists() else FIRST_RECORD)
    return record
