"""The rules that keep stages apart. The layers of the package are import-linter's, in pyproject.toml."""

import ast

import pytest
from ruamel.yaml import YAML

from coldshot.methods.table import METHODS
from coldshot.project.fingerprints.code import PACKAGE, code_fingerprint, params_read
from coldshot.project.release import stage_files
from samples import CHECKOUT

STAGES = stage_files()
WIRING = {
    name: stage.get("do", stage) for name, stage in YAML(typ="safe").load(CHECKOUT / "dvc.yaml")["stages"].items()
}


def test_imports_are_absolute_since_fingerprints_follow_no_others():
    nodes = [node for file in PACKAGE.rglob("*.py") for node in ast.walk(ast.parse(file.read_text()))]
    assert not [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.level]


def test_each_stage_has_one_file_and_depends_on_its_own_code_and_params():
    assert WIRING.keys() == STAGES.keys()
    for name, stage in WIRING.items():
        assert stage["cmd"].split()[:3] == ["coldshot", "stage", name]
        own = [f"fingerprints/{kind}/{name}.json" for kind in ("code", "params")]
        assert [dep in stage.get("deps", ()) for dep in own] == [name != "inputs", bool(params_read(STAGES[name]))]


def test_evaluate_reads_the_scores_of_every_methods_stage():
    for scores in {f"cache/${{key}}/scores/{method.stage}.parquet" for method in METHODS}:
        assert scores in WIRING["evaluate"]["deps"]


@pytest.mark.parametrize(
    ("stage", "reads", "spares"),
    [
        ("prompts", "userfiles.names", ("methods", "report", "encoders")),
        ("wordnet", "methods.hierarchy.senses", ("methods.hierarchy.rerank", "evaluation", "encoders")),
        ("templates", "methods.ranking", ("methods.hierarchy.rerank", "evaluation", "encoders", "methods.baselines")),
        ("confidence", "methods.hierarchy.consistency", ("methods.hierarchy.rerank", "evaluation", "encoders")),
        ("rerank", "methods.hierarchy.rerank", ("evaluation", "encoders", "sources.opening")),
        ("vdt", "methods.vdt.residual", ("methods.vdt.adapters", "methods.vdt.training", "evaluation")),
        ("adapters", "methods.vdt.training", ("methods.hierarchy", "methods.recommended.few_shot", "encoders", "text")),
        ("recommended", "methods.recommended.transductive", ("methods.vdt.training", "methods.baselines", "report")),
        ("baselines", "methods.baselines.gda", ("methods.recommended.transductive", "report")),
        ("evaluate", "report.html", ("methods.hierarchy.rerank", "methods.vdt.training", "encoders")),
    ],
)
def test_a_cheap_stage_depends_on_its_own_code_and_not_on_the_rest(stage, reads, spares):
    modules = [name.removeprefix("coldshot.") for name in code_fingerprint(STAGES[stage])]
    assert reads in modules
    assert [name for name in modules if name.startswith(spares)] == []
