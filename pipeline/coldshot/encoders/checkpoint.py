"""Finding a model's files, and telling models apart by them, without loading one."""

from dataclasses import asdict, dataclass
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from coldshot.encoders.backends.text_rules import TextRule, text_rule
from coldshot.errors import ColdshotError, some
from coldshot.files import LFS_POINTER, read_json
from coldshot.hashing import hash_json
from coldshot.sources.locating import locate
from coldshot.store.file_memory import FileMemory

# Part of every model's identity. Raise it when the same files would give other vectors, beyond a tier's tolerance.
RECIPE_VERSION = 1

LONGEST_WAIT = 86_400  # seconds. The Hub's client fails to connect if HF_HUB_ETAG_TIMEOUT is set to over 24 days

PINNED = {
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "google/siglip2-base-patch16-224": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
}

# In the order that transformers prefers them.
WEIGHTS = (
    ("model.safetensors", "model-*.safetensors", "model.safetensors.index.json"),
    ("pytorch_model.bin", "pytorch_model-*.bin", "pytorch_model.bin.index.json"),
)
VOCABULARY = ("tokenizer.json", "vocab.*", "merges.txt", "*.model", "*.spm")
CONFIGS = (
    "config.json",
    "preprocessor_config.json",
    "processor_config.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
)


@dataclass(frozen=True)
class Checkpoint:
    """A model, by the hashes of its files. `commit` is where the Hub has them; a folder has none."""

    name: str
    revision: str | None
    commit: str | None
    files: dict[str, str]
    text_rule: TextRule

    @classmethod
    def resolve(cls, name: str, revision: str | None = None) -> Self:
        """Look at a folder, or ask the Hub and download what is missing."""
        revision = pinned_revision(name, revision)
        folder = _local_folder(name)
        if folder and revision:
            raise ColdshotError(f"The model {name} is a folder, which has no revisions. Set `model.revision` to null.")
        found = folder or _download(name, revision)
        files = _hash_files(name, found)
        return cls(name, revision, None if folder else found.name, files, text_rule(read_json(found / "config.json")))

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        rule = TextRule(**fields["text_rule"])
        return cls(fields["name"], fields["revision"], fields["commit"], fields["files"], rule)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"text_rule": self.text_rule._asdict()}

    @cached_property
    def identity(self) -> str:
        """The same for the same weights, config, preprocessing and text rule, under any name."""
        return hash_json([RECIPE_VERSION, self.files, self.text_rule])

    def folder(self) -> Path:
        """The files, fetched if need be, and checked: other weights must never write under this identity."""
        folder = self._snapshot if self.commit else _local_folder(self.name)
        if folder is None:
            raise ColdshotError(f"Some vectors must be encoded, and the model folder {self.name} is not here.")
        if _hash_files(self.name, folder) != self.files:
            raise ColdshotError(f"The files of the model {self.name} changed during this run. Run it again.")
        return folder

    @cached_property
    def _snapshot(self) -> Path:
        return _download(self.name, self.commit)


def pinned_revision(name: str, revision: str | None) -> str | None:
    return revision or PINNED.get(name)


def is_here(name: str, revision: str | None) -> bool:
    """Whether the model can be had without a download."""
    if _local_folder(name):
        return True
    from huggingface_hub import try_to_load_from_cache

    return _is_hub_name(name) and isinstance(try_to_load_from_cache(name, "config.json", revision=revision), str)


def _local_folder(name: str) -> Path | None:
    if "://" in name:  # not quoted, in case it holds a token
        raise ColdshotError("The model is a URL. Give its name on the Hugging Face Hub, as owner/model, or a folder.")
    # The data root stands in for absolute paths only, or a stray folder there could shadow a name on the Hub.
    folder = Path(name).expanduser() if _is_hub_name(name) else locate(name)
    return folder if folder.is_dir() else None


def _is_hub_name(name: str) -> bool:
    from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

    try:
        validate_repo_id(name)
    except ValueError:
        return False
    return True


def _download(name: str, revision: str | None) -> Path:
    if not _is_hub_name(name):
        raise ColdshotError(f"The model {name} is neither a folder nor a name on the Hugging Face Hub.")
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.utils.tqdm import tqdm

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)

    class OnlyIfSlow(tqdm):
        """The Hub's client draws a bar even when it has every file."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"delay": 2, "leave": False})  # type: ignore[no-untyped-call]

    for weights in WEIGHTS:
        files: dict[str, Any] = {"allow_patterns": [*CONFIGS, *VOCABULARY, *weights], "ignore_patterns": "*/*"}
        try:
            folder = Path(snapshot_download(name, revision=revision, tqdm_class=OnlyIfSlow, **files))
        except Exception as error:  # the Hub's client raises its own errors and its HTTP library's
            cause = str(error).strip().split("\n")[0]
            raise ColdshotError(
                f"The model {name}{f' at {revision}' if revision else ''} is not a folder, and could not be fetched "
                f"from the Hugging Face Hub ({cause}). Check the name and the network; a gated model needs HF_TOKEN."
            ) from None
        if _matching(folder, weights):
            break
    return folder


def weight_files(folder: Path) -> list[Path]:
    return _matching(folder, WEIGHTS[0]) or _matching(folder, WEIGHTS[1])


def _matching(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return [file for file in folder.iterdir() if any(fnmatch(file.name, pattern) for pattern in patterns)]


def _hash_files(name: str, folder: Path) -> dict[str, str]:
    weights = weight_files(folder)
    needs = {
        "config.json": _matching(folder, ("config.json",)),
        "model.safetensors or pytorch_model.bin": weights,
        "preprocessor_config.json": _matching(folder, ("*processor_config.json",)),
        # Without its files, transformers would quietly make a tokenizer that knows no word.
        "tokenizer files": _matching(folder, VOCABULARY),
    }
    if lacking := [what for what, files in needs.items() if not files]:
        raise ColdshotError(
            f"The model {name} has no {' and no '.join(lacking)}. It must be a dual encoder in transformers' format, "
            "with the model and its processor both saved by `save_pretrained`."
        )
    files = sorted(_matching(folder, (*CONFIGS, *VOCABULARY)) + weights, key=lambda file: file.name)
    if pointers := [file.name for file in files if _is_lfs_pointer(file)]:
        raise ColdshotError(
            f"The model {name} was cloned without Git LFS: it has a Git LFS pointer in place of {some(pointers)}. "
            "Run `git lfs install` and `git lfs pull` in that folder, or give the model's name on the Hub."
        )
    with FileMemory(folder) as digest:
        return {file.name: digest(file) for file in files}


def _is_lfs_pointer(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(LFS_POINTER)) == LFS_POINTER
