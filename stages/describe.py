"""Gather the descriptions of the classes, from files and, if it is turned on, from a language model."""

import json
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import pyarrow as pa

from coldshot.config.params import Params, llm_sets, load_params
from coldshot.console import say
from coldshot.errors import ColdshotError, some
from coldshot.files import read_json, write_json
from coldshot.methods.table import CONTROL
from coldshot.project import layout
from coldshot.project.layout import DatasetPaths
from coldshot.store.dvc.cache import earlier_outputs
from coldshot.store.outputs.tables import read_table, write_table
from coldshot.store.pool.pool import Pool
from coldshot.store.pool.replies import Replies, Reply
from coldshot.text.llm.asking import Asker
from coldshot.text.llm.writer import write_descriptions
from coldshot.text.sentences import SENTENCES, by_class, random_words, sentence_rows, sentence_template
from coldshot.text.templates import template_sets_of
from coldshot.text.wordnet.nouns import Nouns
from coldshot.userfiles.description_file import Descriptions
from coldshot.userfiles.spreadsheet import write_csv

VERSION = 1
READS = (
    "describe.enabled",
    "describe.model",
    "describe.endpoint",
    "describe.domain",
    "describe.attributes",
    "describe.attributes_prompt",
    "describe.sentences_prompt",
    "describe.temperature",
    "describe.max_tokens",
    "vdt.template",
    "vdt.random_words",
)

REPLIES = pa.schema(dict.fromkeys(Reply._fields, pa.string()))
REPLIES_FILE = "replies.parquet"

Texts = Mapping[int, Mapping[str, str]]


def run(paths: DatasetPaths, params: Params) -> None:
    """The first set is the one that `vdt` uses."""
    files, classes = read_json(paths.descriptions_fingerprint), read_table(paths.classes)
    names = classes["name"].to_pylist()
    described: dict[str, Descriptions] = {name: file["descriptions"] for name, file in files["sets"].items()}
    # The files go first, so that a fault in one shows before a request is paid for.
    given = {name: (file["form"], by_class(name, file, classes)) for name, file in described.items()}
    written = _ask(paths, params, classes, files["domain"] or params.describe.domain)
    sets = {name: ("sentences", texts) for name, texts in written.items() if texts} | given
    if sets and params.vdt.random_words:
        words = random_words(Nouns.load(read_json(layout.WORDNET_FINGERPRINT)), params.vdt.random_words)
        sets[CONTROL] = ("sentences", dict.fromkeys(range(len(names)), words))

    templates = template_sets_of(read_json(paths.templates_fingerprint), len(classes))["templates"]
    template = sentence_template(templates, params.vdt.template)
    rows: list[dict[str, object]] = []
    for name, (form, texts) in sets.items():
        rows += sentence_rows(name, form, texts, names, template)
        if bare := [class_name for index, class_name in enumerate(names) if not texts.get(index)]:
            say(f"{name}: {len(bare)} classes have no sentences, and fall back to their templates: {some(bare, 50)}")
    write_table(paths.sentences, table := pa.Table.from_pylist(rows, SENTENCES))
    write_csv(paths.written / "sentences.csv", table.set_column(1, "class", classes["id"].take(table["class_index"])))


def _ask(paths: DatasetPaths, params: Params, classes: pa.Table, domain: str) -> dict[str, Texts]:
    """Each language model's texts. They also go to results/, in a form that the user can edit and give back."""
    paths.replies.parent.mkdir(parents=True, exist_ok=True)
    sets: dict[str, Texts] = {}
    used: list[Reply] = []
    if models := llm_sets(params.describe):
        replies, ids = Replies(Pool()), classes["id"].to_pylist()
        refill = cache(lambda: _refill(replies, paths.replies))
        limits = load_params(layout.PARAMS).describe  # these change no reply, and so must not rerun the stage
        asker = Asker(replies, limits.max_requests, limits.concurrency, refill)
        subjects = _subjects(classes, read_table(paths.relatives))
        try:
            for name, model in models.items():
                sets[name] = write_descriptions(asker, params.describe, model, domain, ids, subjects)
                described = {ids[index]: texts for index, texts in sets[name].items()}
                content = {"written_by": f"the language model {model}", "form": "sentences", "classes": described}
                write_json(paths.written / f"{name}.json", content, readable=True)
        finally:
            print(f"{paths.replies}: {asker.work}")
        used = asker.used
    rows = [reply._asdict() | {"content": json.dumps(reply.content)} for reply in used]
    write_table(paths.replies / REPLIES_FILE, pa.Table.from_pylist(rows, REPLIES))
    return sets


def _subjects(classes: pa.Table, relatives: pa.Table) -> list[tuple[str, str | None]]:
    parents: dict[int, str] = {}
    for row in relatives.to_pylist():
        if not row["child"]:
            parents.setdefault(row["class_index"], row["name"])
    return [(name, parents.get(index)) for index, name in enumerate(classes["name"].to_pylist())]


def _refill(replies: Replies, output: Path) -> None:
    """From the stage's earlier outputs, which is how a teammate's pulled replies get reused."""
    rows = []
    for cached in earlier_outputs(output):
        if cached.evict_damaged():
            raise ColdshotError(
                f"The previous {output} was damaged in DVC's cache, and has been removed. "
                "Run `dvc pull` to fetch its replies, or `dvc repro` to ask again."
            )
        if cached.has(REPLIES_FILE):
            rows += read_table(cached.files[REPLIES_FILE]).to_pylist()
    by_topic = defaultdict(list)
    for row in rows:
        by_topic[row["topic"]].append(Reply(row["topic"], row["key"], json.loads(row["content"])))
    for topic, stored in by_topic.items():
        held = replies.read(topic, (reply.key for reply in stored))
        for reply in stored:
            if reply.key not in held:
                replies.write(held.setdefault(reply.key, reply))
