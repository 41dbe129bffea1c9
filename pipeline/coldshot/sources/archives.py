"""Tar and zip archives: WebDataset's shards, where each image has a label file of its name, or a packed folder."""

import posixpath
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypedDict, cast

from coldshot.files import MAX_TEXT_BYTES, read_text, tidy
from coldshot.hashing import hash_bytes, hash_json
from coldshot.sources.folder import has_image_ending
from coldshot.sources.layouts.arrange import arrange, endings, folders_of, is_table, read_folders
from coldshot.sources.layouts.folders import Reading
from coldshot.sources.layouts.sidecars import MAX_LABEL_BYTES, ORIGIN, SURE, TEXT, beside, keys_of, sidecar_label
from coldshot.sources.layouts.tables import stem
from coldshot.sources.members import ZIP, Unpacked, members
from coldshot.sources.shards import Shards
from coldshot.sources.source import MAX_FILE_BYTES, TOO_LARGE, Choices, Entry, File, Layout
from coldshot.sources.urls import reaching
from coldshot.userfiles.labels import are_captions

CLASS_NAMES = "classnames.txt"  # beside CLIP_benchmark's shards
MAX_HELD_BYTES = 4 * MAX_TEXT_BYTES  # of the files that may be tables, in one archive


class Scan(TypedDict):
    """What an archive holds beside its images."""

    texts: list[str | None]  # each image's .txt, which may be a label or a caption
    tables: dict[str, str]  # the files that may be tables of labels, in base 64
    others: list[str]  # the paths of all files but the images and their own .cls, .json and .txt


class Archives(Shards):
    """`others` are the files beside the archives."""

    def __init__(self, files: Sequence[File], alone: bool, choices: Choices, others: Sequence[File] = ()) -> None:
        super().__init__(files, alone, choices)
        self._others = {file.path: file.location for file in others}
        stems = {stem(file.path) for file in files}  # img2dataset's 00000.parquet is about 00000.tar
        self._tables = {
            path: file
            for path, file in self._others.items()
            if path != CLASS_NAMES and is_table(path, stems if path.endswith(".parquet") else (), choices)
        }
        self._names: list[str] = []
        if class_names := self._others.pop(CLASS_NAMES, None):
            with reaching(class_names):
                self._names = [tidy(line) for line in read_text(class_names).rstrip().split("\n")]
        next(members(self._files[0]), None)  # which refuses what is no archive
        self._used: list[str] = []

    def fingerprint(self) -> str:
        marks: list[object] = [super().fingerprint(), self._names]
        if self._tables and self._layout and self._tables.keys() & set(self._used):
            marks += [[(entry.split, entry.label) for entry in self._layout.entries], self._layout.names]
        return hash_json(marks)

    def _arrange(self) -> Layout:
        found = [(file, entry) for file, entries, _ in self._scans for entry in entries]
        texts = [text for *_, scan in self._scans for text in scan["texts"]]
        labels, notes = [entry.label for _, entry in found], []
        others = [self._path(file, path) for file, _, scan in self._scans for path in scan["others"]]
        is_packed_folder = self._files[0].path.lower().endswith(ZIP) or self._choices.folders or self._choices.metadata
        has_captions = are_captions(list(filter(None, texts)))
        if not is_packed_folder and not has_captions:
            labels = [label or text for label, text in zip(labels, texts, strict=True)]
        elif any(texts) and not any(labels):
            notes.append(
                f"The .txt files beside the images {'read as captions, so they ' * has_captions}are no labels."
            )
        # The folders in WebDataset's shards are only part of each sample's key.
        is_webdataset = not is_packed_folder and (any(labels) or (has_captions and not self._alone))
        paths = [entry.path for _, entry in found]
        reading = Reading({}) if is_webdataset else read_folders(paths, others, self._choices, packed=True)
        entries = []
        for (file, entry), own in zip(found, labels, strict=True):
            split, label = reading.places.get(folders_of(entry.path), ("", own))
            entries.append(
                entry._replace(path=self._path(file, entry.path), split=split or self._split(file), label=label)
            )

        if is_webdataset and any(labels):
            layout = Layout(entries, {}, ORIGIN)
        else:
            tables = self._tables | {
                self._path(file, path): cast(Path, Unpacked(f"{file.location}/{path}", b64decode(data)))
                for file, _, scan in self._scans
                for path, data in scan["tables"].items()
            }
            layout, self._used = arrange(entries, reading, tables, self._choices, lambda: labels)
        return layout._replace(
            names={str(index): name for index, name in enumerate(self._names)} or layout.names,
            notes=[*layout.notes, *notes],
            left_out=endings({*others, *self._others} - set(self._used)),
        )

    def _path(self, file: File, member: str) -> str:
        return member if self._alone else f"{file.path}/{member}"

    def _scan(self, file: File) -> tuple[list[Entry], Scan]:
        """The images have their .cls or .json labels."""
        entries, hashes, labels, held, others = [], dict[str, str](), dict[str, str | None](), dict[str, bytes](), []
        stems, room = set[str](), MAX_HELD_BYTES
        for path, size, read, same_as in members(file):
            if has_image_ending(path):
                sha256 = hash_bytes(read()) if read and size <= MAX_FILE_BYTES else hashes.get(same_as or "")
                if sha256:
                    hashes[path] = sha256
                entries.append(Entry(path, sha256, problem=None if sha256 else TOO_LARGE if read else "a link"))
                stems.add(stem(path))
                room += len(held.pop(f"{keys_of(path)[0]}.json", b""))
                continue
            others.append(path)
            key, ending = posixpath.splitext(path)
            may_label = ending.lower() in SURE + TEXT and size <= MAX_LABEL_BYTES
            may_list = is_table(path, stems, self._choices) and size <= min(room, MAX_TEXT_BYTES)
            data = read() if read and (may_label or may_list) else b""
            if may_label:
                labels[key + ending.lower()] = sidecar_label(path, data, self._choices.label_column)
            if may_list:
                held[path], room = data, room - size
        own = {key + ending for entry in entries for key in keys_of(entry.path) for ending in SURE + TEXT}
        tables = [path for path in held if path not in own and is_table(path, stems, self._choices)]
        return [entry._replace(label=beside(entry.path, labels.get, SURE)) for entry in entries], Scan(
            texts=[beside(entry.path, labels.get, TEXT) for entry in entries],
            tables={path: b64encode(held[path]).decode() for path in sorted(tables)},
            others=[path for path in others if path not in own],
        )

    def _images(self, file: File) -> Iterator[bytes]:
        for path, size, read, _ in members(file):
            if read and size <= MAX_FILE_BYTES and has_image_ending(path):
                yield read()
