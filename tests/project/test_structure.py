"""The rules that keep stages apart."""

import ast

import pytest

from coldshot.project.fingerprints.code import PACKAGE, code_fingerprint
from samples import CHECKOUT

STAGES = CHECKOUT / "stages"


def test_methods_import_only_each_other():
    for file in (PACKAGE / "methods").glob("*.py"):
        modules = [node.module for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.ImportFrom)]
        assert [m for m in modules if m.startswith("coldshot") and not m.startswith("coldshot.methods")] == []


def test_imports_are_absolute_since_fingerprints_follow_no_others():
    nodes = [node for file in PACKAGE.rglob("*.py") for node in ast.walk(ast.parse(file.read_text()))]
    assert not [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.level]


@pytest.mark.parametrize(
    ("stage", "reads", "spares"),
    [
        ("manifest", "data.parquet", ("methods", "report", "text", "encoders")),
        ("prompts", "data.names", ("methods", "report", "encoders")),
        ("embed_images", "encoders.reference", ("methods", "report", "text")),
        ("embed_prompts", "encoders.text_rules", ("methods", "report")),
        ("wordnet", "methods.senses", ("methods.hierarchy", "report.evaluation", "encoders.reference")),
        ("embed_wordnet", "text.wordnet.phrases", ("methods.senses", "report")),
        ("classify", "methods.zero_shot", ("methods.hierarchy", "report", "data", "encoders.reference")),
        ("confidence", "methods.consistency", ("methods.hierarchy", "report", "data", "encoders.reference")),
        ("rerank", "methods.hierarchy", ("report", "data", "encoders.reference")),
        ("describe", "text.llm.chat", ("methods", "encoders")),
        ("embed_views", "encoders.perturb", ("methods", "report", "text")),
        ("vdt", "methods.descriptions", ("methods.adapters", "methods.training", "report")),
        ("adapters", "methods.training", ("methods.hierarchy", "encoders.reference", "text")),
        ("fewshot", "methods.residual", ("methods.training", "report")),
        ("recommended", "methods.transductive", ("methods.training", "encoders.reference", "report")),
        ("thumbnails", "data.decode", ("methods", "report", "encoders")),
        ("report", "report.pages", ("methods.training", "encoders.reference", "report.evaluation")),
        ("evaluate", "report.metrics", ("methods.hierarchy", "methods.training", "encoders")),
    ],
)
def test_a_stage_depends_on_its_own_code_and_not_on_the_rest(stage, reads, spares):
    modules = [name.removeprefix("coldshot.") for name in code_fingerprint(STAGES / f"{stage}.py")]
    assert reads in modules
    assert [name for name in modules if name.startswith(spares)] == []
