"""What a label may do: from label files to metrics, on made-up vectors."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coldshot.classifier.cross_fitting import cross_fit
from coldshot.classifier.given import Given
from coldshot.classifier.recommended import apply, fit_all
from coldshot.classifier.scores import SCORES, Scores
from coldshot.classifier.tasks import Tasks
from coldshot.dataset.files import sort_files
from coldshot.dataset.label_use import given_labels
from coldshot.dataset.manifest import MANIFEST
from coldshot.evaluation.evaluate import Answers, evaluate
from coldshot.evaluation.findings import Findings
from coldshot.evaluation.wording import out_of, scoring_notes, trust_notes
from coldshot.hashing import hash_bytes
from coldshot.methods.ranking import rank
from coldshot.project.outputs import Outputs
from coldshot.store.images import Images
from samples import DEFAULTS
from worlds import World

WORLD = World(classes=4, width=24, text_error=0.7)
VECTORS, TRUTH = WORLD.images(15)
CLASSES = pa.table({"id": list("abcd"), "name": list("ABCD")})
HASHES = [hash_bytes(bytes([number])) for number in range(len(TRUTH))]
FILES = np.r_[np.arange(len(TRUTH)), 0, 1, 1]  # the last three are copies
LEARN_NOTHING, LEARNERS = ("templates", "zero_shot", "transductive"), ("few_shot", "semi_supervised", "memory")
ROWS = st.sets(st.integers(0, len(TRUTH) - 1))


class Memory:
    """A user's method that knows its shots by heart, and takes every other image for the first class."""

    @staticmethod
    def score(task):
        return (task.images @ task.shots.T > 0.9999) @ np.eye(4)[task.shot_labels] + [0.5, 0, 0, 0]


def rows_of(labels, purpose):
    words = {row: label if isinstance(label, str) else "abcd"[label] for row, label in labels.items()}
    return [{"path": "", "sha256": HASHES[row], "label": word, "purpose": purpose} for row, word in words.items()]


def true(rows):
    return {row: TRUTH[row] for row in rows}


def run(shots, audit=None, labelled=True, texts=WORLD.texts):
    """`shots` and `audit` hold labels by the image's number."""
    files = [(f"{n}.png", HASHES[row], "test", "abcd"[TRUTH[row]] if labelled else None) for n, row in enumerate(FILES)]
    rows = [dict(zip(MANIFEST.names, (*file, None, True, False), strict=True)) for file in files]
    manifest = pa.Table.from_pylist(rows, MANIFEST)
    images = Images(HASHES, ["raw"], lambda start, stop: VECTORS[start:stop])
    tables = {"shots": rows_of(shots, "shot"), "audit": rows_of(audit or {}, "audit")}
    outputs, is_new = Outputs(None), np.zeros(4, bool)
    labels = Given.of(given_labels(manifest, CLASSES, tables, []), images)
    vars(outputs).update(images=images, given=labels, is_new=is_new, drawn_shots=None, train=None)

    taught = outputs.shots(DEFAULTS.fewshot)
    table = apply(texts, heads := fit_all(texts, taught, images, None), images)
    cross_fit(table, heads, texts, taught.for_predictions(), taught.scored_rows, images, None)
    (tasks := Tasks(texts, 50.0, taught, images)).run("memory", Memory, {}, halves=False)
    methods = {method: table.scores(method) for method in heads} | {"memory": tasks.table.scores("memory")}
    methods["templates"] = methods["bare"] = Scores(rank(VECTORS @ texts.listed.T))
    votes, flags = methods["templates"].best[:, None], {"any": TRUTH == 0}
    answers = Answers(methods, SCORES.empty_table(), votes, flags, labels, ["memory"], {}, np.zeros(4, int))
    sorted_files = sort_files(manifest, pa.table({"sha256": [], "reason": []}))
    return evaluate(sorted_files, FILES, CLASSES, is_new, answers, ["wall"], "zero_shot", DEFAULTS.confidence)


def column(results, method, name):
    every = results.all_predictions
    return np.array(every[name].filter(every["method"].to_numpy() == method).to_pylist(), object)


def figures(results):
    """All that is said of the accuracy of the methods that learn nothing."""
    metrics, findings = results.metrics, Findings(results, CLASSES, {}, FILES < 0)
    return (
        [metrics["methods"].get(method) for method in LEARN_NOTHING],
        (metrics["answer"]["top1"], metrics["images"]["labelled"], metrics["confidence"], metrics["flagged"]),
        [metrics.get("trust", {}).get(key) for key in ("images", "precision", "coverage", "ece")],
        findings.per_class().select(["class", "labelled", "recall", "precision"]).sort_by("class"),
        findings.known.any() and findings.confused(20),
    )


@given(ROWS, ROWS, st.booleans(), st.integers(0, 3))
@settings(max_examples=15)
def test_chosen_labels_never_move_the_figures_of_a_method_that_learns_nothing(shots, audit, labelled, shift):
    """Whether they are right or wrong, and also where they repeat an audit's."""
    chosen = {row: TRUTH[row] if row in audit else (TRUTH[row] + shift) % 4 for row in shots}
    assert figures(run(chosen, true(audit), labelled)) == figures(run({}, true(audit), labelled))


@given(ROWS)
@settings(max_examples=5)
def test_an_audit_that_agrees_with_the_dataset_moves_no_accuracy(audit):
    assert figures(run({}, true(audit)))[0] == figures(run({}))[0]


@given(ROWS, st.sampled_from([0, 1, 40]))
@settings(max_examples=15)
def test_an_images_own_label_has_no_say_in_the_answer_that_is_scored(others, row):
    right, wrong = (run(true(others) | {row: (TRUTH[row] + shift) % 4}) for shift in (0, 1))
    copies = np.flatnonzero(row == FILES)
    for method in LEARNERS:
        assert set(column(wrong, method, "prediction")[copies]) == {"abcd"[(TRUTH[row] + 1) % 4]}
        for name in ("scored_answer", "scored_label", "margin"):
            assert column(right, method, name)[copies].tolist() == column(wrong, method, name)[copies].tolist()
    assert wrong.metrics["scored"]["contradicted"] == len(copies)


def test_a_method_gains_by_what_it_learns_and_not_by_heart():
    methods = run(true(range(len(TRUTH)))).metrics["methods"]
    assert methods["memory"]["top1"] == pytest.approx(100 * (TRUTH[FILES] == 0).mean(), abs=0.01)
    assert methods["zero_shot"]["top1"] + 5 < methods["few_shot"]["top1"]


def test_an_audits_label_teaches_nothing_even_where_another_file_repeats_it():
    assert "few_shot" not in run(true(range(20)), true(range(20)), labelled=False).metrics["methods"]


def test_an_image_of_no_class_is_an_error_unless_it_is_flagged_as_a_stray():
    texts = WORLD.texts._replace(background=WORLD.texts.listed[:1] * 1.001)  # which takes the first class's images
    plain = run({}, texts=texts)
    is_right, is_stray = column(plain, "zero_shot", "right"), column(plain, "zero_shot", "background") == "wall"
    right, strays = ([row for row in range(2, len(TRUTH)) if mask[row]] for mask in (is_right & ~is_stray, is_stray))
    audit = true(right[:6]) | dict.fromkeys([*right[6:9], strays[0]], "none")
    metrics = run({}, audit, labelled=False, texts=texts).metrics
    assert (metrics["answer"]["top1"], metrics["methods"]["zero_shot"]["top1_listed"]) == (70, 100)
    assert metrics["methods"]["templates"]["top1"] <= 60  # it flags no strays
    assert out_of(metrics) == "of 10 audited images"
    assert "4 images of no class: 1 flagged as strays and so right, 3 wrong" in next(scoring_notes(metrics))
    assert run({}, {right[0]: "none"}, labelled=False).metrics["answer"]["top1"] == 0


def test_an_unsure_row_widens_the_interval_to_hold_either_outcome():
    audit, hard = true(range(2, 40)), range(40, 46)
    answers = column(run({}), "zero_shot", "scored_answer")

    def audited(more):
        return run({}, more | audit, labelled=False)

    unsure, without = audited(dict.fromkeys(hard, "unsure")), audited({})
    best, worst = audited({row: answers[row] for row in hard}), audited(dict.fromkeys(hard, "none"))
    found, without, best, worst = (one.metrics["methods"]["templates"] for one in (unsure, without, best, worst))
    assert (found["top1"], found["top1_low"]) == (without["top1"], worst["top1_low"])
    assert found["top1_high"] >= max(best["top1_high"], without["top1_high"])
    assert not column(unsure, "zero_shot", "given")[hard].any()
    assert "6 images marked unsure" in next(scoring_notes(unsure.metrics))


def test_a_sample_that_is_too_small_says_what_it_shows_and_what_would_do():
    plain = run({})
    sure = column(plain, "zero_shot", "right") & ~column(plain, "zero_shot", "stray").astype(bool)
    metrics = run({}, true(np.flatnonzero(sure[: len(TRUTH)])[-20:]), labelled=False).metrics
    # 0.84 ** 20 and 0.95 ** 67 are the first to fall under a third of the risk.
    trust, said = metrics["trust"], " ".join(trust_notes(metrics))
    assert (trust["images"], trust["accepted"], trust["shown_precision"]) == (20, 0, 84)
    assert trust["more_labels"] >= 67 - 20
    assert "`confidence.precision: 0.84`" in said
    assert f"about {trust['more_labels']} more audited labels" in said
