"""The paper's two algorithms, from stores to tables, against plain loops written from their definitions."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coldshot.classifier.prompts import Prompts, TextVectors
from coldshot.methods.hierarchy.consistency import agreement
from coldshot.methods.hierarchy.rerank import rare_nodes, rerank
from coldshot.methods.table import of_stage
from coldshot.store import images as images_module
from coldshot.store.block import Block, Logits
from coldshot.store.outputs.vectors import VectorStore, write_vectors
from coldshot.text.prompts import build_prompts
from coldshot.text.wordnet.phrases import RELATIVES, Hierarchy
from samples import DEFAULTS, SHELF, key
from stages.confidence import flag_images
from stages.rerank import rerank_images
from stages.templates import rank_by_templates, template_votes

NAMES = list("abcdefgh")
TEMPLATES = [f"t{number} {{}}" for number in range(7)]
VIEWS = ("raw", "flipped", "cropped")
PARENTS = {"a": "P", "b": "P", "c": "Q", "d": "R", "e": "R", "f": "Q"}  # g has only children, and h has nothing
CHILDREN = {"a": ["a1", "a2"], "d": ["d1"], "g": ["g1", "g2", "g3"]}
COUNT = 60


def cos(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def before(prompts, world):
    return {method: rank_by_templates(prompts, world.images).scores(method) for method in ("bare", "templates")}


def write(path, vectors, columns):
    block = Block(
        [key(n) for n in range(len(vectors))], np.float32(vectors), np.zeros(len(vectors), bool), Logits(9, 0)
    )
    write_vectors(path, SHELF, block, columns)
    return VectorStore(path)


class World:
    """Made-up vectors, alike enough within a class and an image that some tests pass and some fail."""

    def __init__(self, folder):
        random = np.random.default_rng(0)
        rows = [(NAMES.index(name), parent, False, False) for name, parent in PARENTS.items()]
        rows += [(NAMES.index(name), child, True, False) for name, kinds in CHILDREN.items() for child in kinds]
        relatives = pa.table(list(map(list, zip(*rows, strict=True))), schema=RELATIVES)
        self.phrases = Hierarchy(NAMES, relatives, [], None).phrases((), "{name} in {parent}", "see {}")
        self.prompts = build_prompts(NAMES, {"templates": TEMPLATES})
        centres = random.normal(size=(len(NAMES), 16))
        self.text = {
            row["text"]: (centres[row["class_index"]] + 0.5 * random.normal(size=16)) * random.uniform(1, 5)
            for row in self.prompts.to_pylist() + self.phrases.to_pylist()
        }
        raw = random.normal(size=(COUNT, 16))
        self.image = {view: raw + (view != "raw") * 0.3 * random.normal(size=raw.shape) for view in VIEWS}
        self.texts = TextVectors(self.text, np.float32(list(self.text.values())), 9)
        index = {"sha256": [str(n) for n in range(COUNT)] * 3, "view": np.repeat(VIEWS, COUNT)}
        self.images = write(folder / "images", np.concatenate(list(self.image.values())), index).images()

    def score(self, image, name, templates, rule="unit_mean"):
        vectors = [self.text[template.format(name)] for template in templates]
        if rule == "mean_cosine":
            return np.mean([cos(image, vector) for vector in vectors])
        return cos(image, sum(vector / np.linalg.norm(vector) for vector in vectors))

    def order(self, image, templates, rule="unit_mean"):
        return sorted(NAMES, key=lambda name: -self.score(image, name, templates, rule))


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("world"))


@pytest.fixture(autouse=True)
def _many_batches(monkeypatch):
    monkeypatch.setattr(images_module, "ROWS_AT_ONCE", 25)
    monkeypatch.setattr(images_module, "SCORES_AT_ONCE", 100)


@pytest.mark.parametrize("rule", ["unit_mean", "mean_cosine"])
@pytest.mark.parametrize(
    ("count", "sets"),
    [
        (None, [["{}"], TEMPLATES, TEMPLATES[:3], TEMPLATES[3:]]),
        (3, [TEMPLATES[:2], TEMPLATES[2:4], TEMPLATES[4:]]),
        (99, [[template] for template in TEMPLATES]),
    ],
)
def test_algorithm_1(world, count, sets, rule):
    flags = flag_images(Prompts(world.prompts, world.texts, rule), world.images, count, VIEWS[1:]).to_pylist()
    for n, image in enumerate(world.image["raw"]):
        by_text = len({world.order(image, templates, rule)[0] for templates in sets}) > 1
        by_view = {v: world.order(world.image[v][n], ["{}"])[0] != world.order(image, ["{}"])[0] for v in VIEWS[1:]}
        in_any = any(by_view.values())
        assert flags[n] == {
            "sha256": str(n),
            "templates": by_text,
            **by_view,
            "views": in_any,
            "any": by_text or in_any,
        }
    assert 0 < sum(row["any"] for row in flags) < COUNT


def test_the_continuous_score(world):
    prompts = Prompts(world.prompts, world.texts, "unit_mean")
    bare = rank_by_templates(prompts, world.images).scores("bare").best
    expected = [
        np.mean([world.order(image, [template])[0] == world.order(image, ["{}"])[0] for template in TEMPLATES])
        for image in world.image["raw"]
    ]
    assert agreement(template_votes(prompts, world.images), bare).tolist() == expected


@pytest.mark.parametrize(
    "changes",
    [{}, {"top_k": 1}, {"top_k": 3}, {"top_k": 50}, {"top_down": False}, {"bottom_up": False}, {"blend": 0.5}],
)
def test_algorithm_2_and_the_blend(world, changes):
    params = DEFAULTS.hierarchy.model_copy(update=changes)
    prompts = Prompts(world.prompts, world.texts, "unit_mean")
    flagged = np.arange(COUNT) % 3 > 0
    table = rerank_images(prompts, world.images, before(prompts, world), flagged, world.phrases, world.texts, params)

    def new_score(image, name, templates, blended):
        words = [name, *(CHILDREN.get(name, []) if params.bottom_up else [])]
        words = [f"{word} in {PARENTS[name]}" if params.top_down and name in PARENTS else word for word in words]
        best = max(cos(image, world.text[f"see {word}" if blended else word]) for word in words)
        return best + blended * params.blend * world.score(image, name, templates)

    changed = 0
    for method in of_stage("rerank"):
        ranking = table.scores(method).ranking
        templates, blended = TEMPLATES if "templates" in method else ["{}"], "blended" in method
        for n, image in enumerate(world.image["raw"]):
            order = world.order(image, templates)
            movers = [name for name in order[: params.top_k * flagged[n]] if name != "h"]
            queue = iter(sorted(movers, key=lambda name: -new_score(image, name, templates, blended)))
            expected = [next(queue) if name in movers else name for name in order]
            assert [NAMES[index] for index in ranking.classes[n]] == expected[:5]
            weights = {name: np.exp(9 * world.score(image, name, templates)) for name in NAMES}
            assert ranking.max_softmax[n] == pytest.approx(weights[expected[0]] / sum(weights.values()), rel=1e-4)
            changed += expected[0] != order[0]
    assert (changed > 0) == (params.top_k > 1)


def test_with_no_image_flagged_nothing_moves(world):
    prompts = Prompts(world.prompts, world.texts, "unit_mean")
    bases, flags = before(prompts, world), np.zeros(COUNT, bool)
    after = rerank_images(prompts, world.images, bases, flags, world.phrases, world.texts, DEFAULTS.hierarchy)
    for name, method in of_stage("rerank").items():
        np.testing.assert_equal(after.scores(name), bases[method.fallback])


@given(
    st.permutations(range(6)), st.lists(st.sampled_from([np.nan, 0, 1, 2]), min_size=6, max_size=6), st.integers(1, 7)
)
def test_a_class_without_a_match_never_loses_its_place(best, scores, k):
    [after] = rerank(np.array([best]), np.array([scores], np.float32), k).tolist()
    assert (sorted(after[:k]), after[k:]) == (sorted(best[:k]), best[k:])
    assert all(after.index(c) == best.index(c) for c in best if np.isnan(scores[c]))


def test_pruning_drops_the_nodes_whose_norms_vary_least():
    norms = np.array([[9, 9.1], [1, 5], [3, 3], [2, 3], [7, 9]], np.float32)
    assert rare_nodes(norms, 0.6).tolist() == [True, False, True, True, False]
    assert not rare_nodes(norms, 0).any()
