"""`coldshot suggest`: a table of images for the user to label, as shots or as an audit."""

from functools import partial
from itertools import count as numbers
from pathlib import Path

import numpy as np
import pyarrow as pa

from coldshot.config.params import Params
from coldshot.config.views import View
from coldshot.dataset.audits import draw_key
from coldshot.dataset.label_use import files_of, images_of
from coldshot.dataset.thumbnails import read_thumbnails
from coldshot.errors import ColdshotError
from coldshot.methods.arrays import Floats, unit
from coldshot.methods.recommended.suggest import representatives
from coldshot.methods.recommended.unlabelled import MOST_SCORES
from coldshot.methods.table import recommended_method
from coldshot.project.classifiers import require_fresh_for_labelling, stored_classifier
from coldshot.project.fingerprints.sources import label_fingerprint, stored_before
from coldshot.project.layout import DatasetPaths
from coldshot.project.outputs import Outputs
from coldshot.report.html import write_page
from coldshot.store.images import Images
from coldshot.store.outputs.tables import read_table
from coldshot.userfiles.label_files import AUDIT, SHOT, read_labels
from coldshot.userfiles.spreadsheet import write_csv

MOST = 5000
CANDIDATES = 12_000
AUDIT_SIZE = 300


def suggest(paths: DatasetPaths, params: Params, count: int | None, audit: bool, out: Path | None) -> Path:
    """No image that a label file lists already is chosen again, be it filled in or not."""
    if count and count > MOST:
        raise ColdshotError(f"The most images to suggest at once is {MOST:,}.")
    purpose, sources = AUDIT if audit else SHOT, params.datasets[paths.name].labels
    out = out or next(file for n in numbers(1) if not (file := paths.label_files / f"{purpose}-{n}.csv").exists())
    if out.exists():
        raise ColdshotError(f"{out} exists, and may hold labels. Choose another name.")
    require_fresh_for_labelling(paths, params)
    outputs = Outputs(paths)
    files = outputs.files.images
    path_of = {
        sha256: path for path, sha256 in zip(*files.select(["path", "sha256"]).to_pydict().values(), strict=True)
    }
    tables = [*files_of(label_fingerprint(stored_before(paths.labels_fingerprint), paths.name, sources)).values()]
    tables += read_labels(paths.label_files).values() if sources and paths.label_files.is_dir() else ()
    manifest = read_table(paths.manifest)
    listed = {
        sha256: row["purpose"]
        for rows in tables
        for row, meant in zip(rows, images_of(manifest, rows), strict=True)
        for sha256 in meant
    }
    # The order depends on nothing that a classifier sees, and a second audit goes on where the first ended.
    free = sorted(path_of.keys() - listed.keys(), key=partial(draw_key, purpose))
    if not free:
        raise ColdshotError(f"Every image of {paths.name} is in a label file already.")

    if audit:
        chosen = free[: count or AUDIT_SIZE]
        # The numbers show later if rows were sorted or deleted. There is no guess, which would sway the labeller.
        start = 1 + max((row.get("draw", 0) for rows in tables for row in rows), default=0)
        guesses, numbered = {}, {"draw": np.arange(start, start + len(chosen))}
    else:
        count = count or min(2 * len(outputs.classes), MOST)
        candidates = free[: min(CANDIDATES, max(count, MOST_SCORES // len(outputs.classes)))]
        vectors, detail = _unit_vectors(outputs.images, candidates), outputs.images.detail
        shots = [sha256 for sha256, own in listed.items() if own == SHOT and sha256 in path_of]
        examples = outputs.shots(params.fewshot).for_predictions()
        known = [examples.plain if examples else vectors[:0], *[_unit_vectors(outputs.images, shots)] * bool(shots)]
        saved = stored_classifier(paths, params, recommended_method(shots=bool(examples), images=True))
        seen = saved.setup.texts.see(vectors, detail.take(View.RAW, detail.rows(candidates)) if detail else None)
        logits = saved.head.correct(*seen)
        rows = representatives(vectors, np.concatenate(known), count, logits if examples else None)
        best = logits[rows].argmax(axis=1)
        chosen, guesses, numbered = [free[row] for row in rows], {"guess": outputs.classes["id"].take(best)}, {}
    names = [path_of[sha256] for sha256 in chosen]
    blank = {"path": names, "label": [""] * len(names)}
    pictures, sheet = read_thumbnails(paths.thumbnails), paths.results / f"to-label-{out.stem}.html"
    write_csv(out, pa.table(blank | guesses | {"purpose": [purpose] * len(names), "sha256": chosen} | numbered))
    shown = [(path_of[sha256], pictures.get(sha256)) for sha256 in chosen]
    write_page(sheet, "sheet.html", file=out.name, images=shown, classes=outputs.classes["name"].to_pylist())
    is_read = any(out.resolve() == at or out.resolve().parent == at for at in _places(paths, sources))
    print(f"Wrote {len(chosen)} images to {out}; {sheet} shows them.")
    print("Fill in `label` with a class's id or name, or `none`.")
    if audit:
        print("Go from the top, unsorted and with no gaps, and write `unsure` where you cannot tell.")
        if left_out := len(path_of) - len(free):
            print(
                f"It is a sample of the {len(free):,} images that no label file lists, without the other {left_out:,}."
            )
    print(
        "Then run `dvc repro`."
        if is_read
        else f"Then add the file to datasets.{paths.name}.labels, and run `dvc repro`."
    )
    return out


def _places(paths: DatasetPaths, sources: list[str] | None) -> list[Path]:
    return [Path(source).expanduser().resolve() for source in sources or [str(paths.label_files)]]


def _unit_vectors(images: Images, hashes: list[str]) -> Floats:
    return unit(images.take(View.RAW, images.rows(hashes))) if hashes else np.empty((0, 0), np.float32)
