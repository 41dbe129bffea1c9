"""The label file that one run of `coldshot review` writes. No other run writes it, so teammates' files merge in git."""

import csv
import getpass
import io
import os
import re
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from coldshot.errors import ColdshotError
from coldshot.files import read_text, replacing
from coldshot.userfiles.spreadsheet import write_rows


class Answer(NamedTuple):
    """A blank `label` takes back this run's answer. `guess` is the class that the page offered, if it offered one."""

    path: str
    label: str
    guess: str
    purpose: str
    sha256: str


COLUMNS = pa.schema(dict.fromkeys((*Answer._fields, "by", "answered_at"), pa.string()))


class Journal:
    def __init__(self, folder: Path, by: str | None) -> None:
        self._by = by or getpass.getuser()
        name = re.sub(r"\W+", "-", self._by, flags=re.ASCII).strip("-").lower()[:40]
        self.file = folder / f"review-{datetime.now(UTC):%Y%m%d}-{name}-{secrets.token_hex(3)}.csv"

    def save(self, answers: Sequence[Answer]) -> None:
        """All of them, or none. The file is read afresh, since a person or git may have changed it."""
        rows, time = self._read(), datetime.now(UTC).isoformat(timespec="milliseconds")
        for answer in answers:
            rows.pop(answer.sha256, None)
            if answer.label:
                rows[answer.sha256] = answer._asdict() | {"by": self._by, "answered_at": time}
        with replacing(self.file) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            write_rows(file, pa.Table.from_pylist([*rows.values()], COLUMNS))
            file.flush()
            os.fsync(file.fileno())

    def _read(self) -> dict[str, dict[str, str]]:
        if not self.file.exists():
            return {}
        rows = list(reader := csv.DictReader(io.StringIO(read_text(self.file))))
        by_hash = {row.get("sha256", ""): row for row in rows}
        if reader.fieldnames != COLUMNS.names or len(by_hash) < len(rows):
            raise ColdshotError(f"{self.file} has been edited. Start `coldshot review` again, which makes a new file.")
        return by_hash
