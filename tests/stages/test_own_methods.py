"""A researcher's own methods and sets of templates, through real DVC."""

import re

import numpy as np
import pytest

import coldshot
from manual import DOCS

DOCUMENTED = re.search(r"```python\n(.*?)```", (DOCS / "extending.md").read_text(), re.DOTALL)[1]
SPY = """
import numpy as np
from _shared import FILE

def score(task):
    np.savez(FILE, images=task.images, prompts=task.prompts, classes=task.class_vectors)
    return task.params.get("sign", 1) * task.scale * task.images @ task.class_vectors.T
"""


def write(project, **files):
    (project.root / "methods").mkdir(exist_ok=True)
    for name, text in files.items():
        (project.root / f"methods/{name}.py").write_text(text)


def test_the_documented_method_appears_wherever_ours_do(vdt_project):
    project = vdt_project
    write(project, nearest=DOCUMENTED)
    project.set("predict.method", "nearest")
    run = project.repro(torch=False)
    assert run.stages == {"inputs", "own_methods@main", "evaluate@main", "summary"}
    assert "labelled by nearest" in run.output
    figures = project.metrics()["methods"]["nearest"]
    assert {"top1", "gain_low", "gain_high", "top1_mean", "top1_std", "h"} < figures.keys()
    assert ("nearest", "few_shot") in {(row["method"], row["against"]) for row in project.table("differences")}
    assert {row["shots"] for row in project.table("fewshot") if row["method"] == "nearest"} == {"1", "2"}
    for page in ("main/report.html", "summary.html"):
        assert re.search(r"(?s)Your own.{0,120}>nearest<", (project.root / "results" / page).read_text())
    assert re.search(r"Your own: +\n +nearest", project.run("coldshot", "results", "--all").output)
    stored = coldshot.Project(project.root).dataset().predictions("nearest")
    assert stored["prediction"].to_pylist() == [row["prediction"] for row in project.table()]


def test_it_reruns_for_its_files_and_params_and_sees_nothing_of_the_labels(project):
    write(project, spy=SPY, _shared="FILE = '../seen.npz'")
    project.repro(torch=False)
    methods, seen = project.metrics()["methods"], dict(np.load(project.home / "seen.npz"))
    assert (methods["spy"]["top1"], methods["spy"]["h"]) == (methods["templates"]["top1"], methods["templates"]["h"])
    assert [seen[name].shape for name in ("images", "classes", "prompts")] == [(6, 32), (3, 32), (3, 2, 32)]
    for array in seen.values():
        np.testing.assert_allclose(np.linalg.norm(array, axis=-1), 1, atol=1e-5)

    before = coldshot.Project(project.root).dataset().predictions("spy")
    project.set("methods", {"spy": {"sign": -1}})
    assert project.repro(torch=False).stages - {"summary"} == {"inputs", "own_methods@main", "evaluate@main"}
    assert coldshot.Project(project.root).dataset().predictions("spy")["top3"] == before["top1"]

    write(project, _shared="FILE = '../again.npz'")
    for old, new in (("cat", "x"), ("owl", "cat"), ("x", "owl")):  # which also changes the order of the files
        (project.home / "images/test" / old).rename(project.home / "images/test" / new)
    project.repro("own_methods", torch=False)
    np.testing.assert_array_equal(np.load(project.home / "again.npz")["images"], seen["images"])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("mine", "def score(task):\n    return 1 / 0", r"(?s)mine.py failed: ZeroDivisionError.*line 2"),
        ("mine", "def score(task:", "mine.py failed: SyntaxError"),
        ("mine", "def score(task):\n    return task.images", r"the shape \(6, 32\), and should .* \(6, 3\)"),
        ("mine", "def score(task):\n    return task.images[:, :3] * float('nan')", "returned NaN"),
        ("mine", "score = 3", "needs a function"),
        (
            "mine",
            "def score(task):\n    open(__file__, 'a').write('#')\n    return task.images[:, :3]",
            "changed during",
        ),
        ("vdt", "", "Rename methods/vdt.py"),
    ],
)
def test_a_fault_is_named(project, name, text, message):
    write(project, **{name: text})
    checked = project.run("coldshot", "stage", "inputs", fails=name == "vdt")
    run = checked if name == "vdt" else project.run("coldshot", "stage", "own_methods", "main", fails=True)
    assert re.search(message, run.output)


def test_a_method_that_needs_shots_of_every_class_keeps_the_figures_that_it_can_have(vdt_project):
    means = "[task.shots[task.shot_labels == k].mean(0) for k in range(len(task.class_vectors))]"
    write(vdt_project, means=f"import numpy as np\ndef score(task):\n    return task.images @ np.array({means}).T")
    assert "means is left out of the setting base_to_new" in vdt_project.repro(torch=False).output
    assert {"top1", "top1_mean", "h"} & vdt_project.metrics()["methods"]["means"].keys() == {"top1", "top1_mean"}


def test_several_sets_of_templates_are_compared_in_one_run(project):
    before = project.metrics()["methods"]
    project.set(
        "prompts.templates", {"mine": "../templates.txt", "same": "../templates.txt", "art": ["a drawing of a {}"]}
    )
    project.set("predict.method", "templates_art")
    run, after = project.repro(), project.metrics()["methods"]
    assert run.work("prompt") == (3, 9)
    assert after.keys() - before.keys() == {"templates_same", "templates_art"}
    assert all(after[method] == before[method] for method in before)
    assert (after["templates_same"]["gain"], project.metrics()["predictions_by"]) == (0, "templates_art")
    assert "templates_art: " in run.output

    rows = {row["text"]: row for row in coldshot.Project(project.root).dataset().store("prompt").index.to_pylist()}
    assert [rows["a drawing of a owl"][key] for key in ("class", "template", "set")] == [
        "owl",
        "a drawing of a {}",
        "templates_art",
    ]
    assert [rows["dog"][key] for key in ("class", "template", "set")] == ["dog", "{}", "bare"]
