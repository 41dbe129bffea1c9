import re
from itertools import pairwise

import pytest

from coldshot.config import settings
from coldshot.config.params import DEFAULTS as DEFAULTS_FILE
from coldshot.errors import ColdshotError
from coldshot.project.params import project_params

SHIPPED = DEFAULTS_FILE.read_text().replace("  main:", "  demo:").replace("images: null", "images: photos")


@pytest.fixture
def edited(tmp_path):
    def load(old, new):
        assert old in SHIPPED
        (tmp_path / "params.yaml").write_bytes(SHIPPED.replace(old, new).encode())
        return project_params(tmp_path)

    return load


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("precision: fast", "precision: quick", "model.precision: Input should be 'fast' or 'exact', not 'quick'"),
        ("    images: photos", "", "datasets.demo.images: this key is missing"),
        ("baselines: []", "baselines: [coop]", "predict.baselines: should be one of stata, gda"),
        ("method: auto", "method: gda", "gda runs only if predict.baselines has it"),
        ("adapters: [clip_a_self,", "adapters: [vdt,", "fewshot.adapters: should be one of clip_a_self,"),
        ("methods: {}", "methods: {mine: {k: 1}}", "methods.mine: there is no file methods/mine.py"),
        ("templates: auto", "templates: {a: small, b c: general}", "the name 'b c' is taken, or is not one word"),
        ("predict:", "predcit:", "predcit: unknown key; did you mean predict?"),
        ("split: null", "zzz: 1", "datasets.demo.zzz: unknown key; use one of images, classes"),
        ("threshold: null", "threshold: 50", "confidence.threshold: .* less than or equal to 1, not 50"),
        ("threshold: null", "threshold: .nan", "confidence.threshold: "),
        ("templates: auto", "templates: 8", "prompts.templates: .*, not 8"),
        ("labelled: true", "labelled: no", "datasets.demo.labelled: .*, not 'no'"),
        ("  demo:", "  ../up:", "datasets: the name '../up' must start with a letter"),
        ("  demo:", "  Demo: {images: x}\n  demo:", "differ only in case"),
        ("  demo:", "  other: x\n  demo:", "datasets.other: should be a block of keys"),
        ("method: auto", "method: bare\n  method: templates", "duplicate key"),
        ("method: auto", "method: best", "predict.method: should be one of auto, bare, templates, hierarchy,"),
        ("views: [flipped]", "views: [raw]", "confidence.views: should be one of flipped, .*, not 'raw'"),
        ("template_sets: null", "template_sets: 1", "confidence.template_sets: .* greater than or equal to 2"),
        ("method: auto", "method: vdt_other", "predict.method: should be one of .*, not 'vdt_other'"),
        ("endpoint: null", "endpoint: http://me:secret@host/v1", "describe.endpoint: .* OPENAI_API_KEY$"),
        ("shots: [16]", "shots: [-1]", "fewshot.shots: .* greater than or equal to 0"),
        ("descriptions: null", "descriptions: {random_words: a}", "'random_words' is taken"),
        ("top_k: 5", "top_k: 0", "hierarchy.top_k: .* greater than or equal to 1"),
        ("prune: 0.0", "prune: 60", "hierarchy.prune: .* less than 1"),
        ("kind of {parent}", "kind", "hierarchy.phrase: .* must hold {parent}"),
        ("  method:", "\tmethod:", "not valid YAML"),
    ],
)
def test_a_fault_is_named(edited, old, new, message):
    with pytest.raises(ColdshotError, match=message):
        edited(old, new)


def test_windows_line_endings_and_whole_numbers(edited):
    assert edited("\n", "\r\n") == edited("", "")
    assert edited("threshold: null", "threshold: 1").confidence.threshold == 1


def test_one_number_is_a_list_of_one(edited):
    assert [edited("shots: [16]", f"shots: {given}").fewshot.shots for given in (4, 0, [1, 8, 1])] == [[4], [], [8, 1]]


def test_a_key_that_is_left_out_has_its_default(edited):
    assert edited(SHIPPED, "datasets: {demo: {images: photos}}\nmodel:\n") == edited("", "")


def test_every_key_has_a_comment():
    lines = SHIPPED.splitlines()
    for above, line in pairwise(lines):
        if re.match(r" *\w+: ", line):
            assert above.strip().startswith("#"), line


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("COLDSHOT_WORKERS", "many")
    with pytest.raises(ColdshotError, match="COLDSHOT_WORKERS is 'many'"):
        settings.workers()
