import numpy as np

from coldshot.classifier.scores import ScoreTable, read_scores
from coldshot.classifier.shots import ALL, DrawnShots, Run, Shots
from coldshot.dataset.shots import draw_shots, shot_sizes
from coldshot.evaluation.fewshot import fewshot_table
from coldshot.methods.examples import Examples
from coldshot.store.images import Images
from samples import DEFAULTS

LABELS = dict.fromkeys("0123456", "a") | dict.fromkeys("78", "b")
GIVEN = Examples.of(np.eye(10, dtype=np.float32)[9:, None], np.array([1]))


def stored(count, seeds, views):
    """Each image's vector is the axis of its number."""
    drawn = draw_shots(LABELS, (), count, seeds)
    hashes = sorted(set(drawn["sha256"].to_pylist()))
    vectors = np.eye(10, dtype=np.float32)[[int(sha256) for sha256 in hashes] * len(views)]
    return DrawnShots(Images(hashes, views, lambda start, stop: vectors[start:stop]), drawn, "ab")


def shots(counts, **more):
    params = DEFAULTS.fewshot.model_copy(update={"shots": counts, "seeds": [1, 2], "settings": [ALL]})
    drawn, train = stored(16, [1, 2], ["raw", "crop"]), stored(16, [0], ["raw"])
    return Shots(params, np.zeros(2, bool), drawn, train=lambda: train, **more)


def images(examples):
    return sorted(zip(examples.plain.argmax(axis=1).tolist(), examples.labels.tolist(), strict=True))


def test_a_run_is_named_by_the_shots_that_there_are():
    assert [run.shots for run in shots([16, 8, 2]).runs("m")] == [7, 7, 2, 2]
    assert [run.shots for run in shots([16]).curve_runs("m")] == [1, 2, 4]


def test_label_files_are_in_no_run():
    with_files = shots([2], given=GIVEN, corrected=dict.fromkeys("0123456", 1))
    for run in with_files.runs("m"):
        assert images(with_files.examples(run)) == images(shots([2]).examples(run))
        assert np.bincount(with_files.examples(run).labels).tolist() == [2, 2]


def test_the_predictions_learn_from_every_label_once():
    taught = shots([2], given=GIVEN, corrected={"0": 1, "7": -1})
    examples = taught.for_predictions()
    assert images(examples) == [(0, 1), *((number, 0) for number in range(1, 7)), (8, 1), (9, 1)]
    assert examples.view_counts.tolist() == [0, 2, 2, 2, 0, 0, 0, 0, 0]  # the shots keep their views
    assert len(taught.for_predictions(whole_train=False).labels) == 4


def test_the_table_gives_the_mean_number_of_shots_of_uneven_classes(tmp_path):
    table, is_new = ScoreTable(), np.zeros(2, bool)
    table.add_choices(Run("m", ALL, 4, 0), np.eye(2, dtype=np.float32), is_new)
    table.write(tmp_path / "scores")
    sizes = shot_sizes(draw_shots(LABELS, (), 16, [0, 1]), "ab")
    found = fewshot_table(read_scores([tmp_path / "scores"], 2)[1], np.arange(2), np.arange(2), is_new, sizes)
    assert [(row["shots"], row["mean_shots"], row["top1"]) for row in found.to_pylist()] == [(4, 3, 100)]
