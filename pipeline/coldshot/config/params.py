"""The shape of params.yaml. defaults.yaml has the default and the meaning of each key."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    ValidationError,
    field_validator,
)
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from coldshot.config.param_faults import fault_lines
from coldshot.config.slot import SLOT
from coldshot.config.views import View
from coldshot.errors import ColdshotError
from coldshot.files import read_text, tidy

DEFAULTS = Path(__file__).with_name("defaults.yaml")
DEFAULT_DATASET = "main"
Text = Annotated[str, Field(min_length=1)]
Templates = Text | Annotated[list[Text], Field(min_length=1)]
TemplateSets = Templates | Annotated[dict[str, Templates], Field(min_length=1)]


def _one_of(*choices: str) -> AfterValidator:
    def check(value: str) -> str:
        if value not in choices:
            raise ValueError(f"should be one of {', '.join(choices)}, not {value!r}")
        return value

    return AfterValidator(check)


def _holds(pattern: str, slots: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.search(pattern, value):
            raise ValueError(f"{value!r} must hold {slots}")
        return value

    return AfterValidator(check)


def _endpoint(url: str) -> str:
    if not re.fullmatch(r"https?://[^@?#\s]+", url):  # the value is not quoted, in case it holds a key
        raise ValueError("should be an http or https URL with no password or query; the key goes in OPENAI_API_KEY")
    return url


def _distinct(values: list[Any]) -> list[Any]:
    return list(dict.fromkeys(values))


def _most_first(shots: list[int]) -> list[int]:
    """The first run gives a method's predictions. With no shots there is no run."""
    return sorted(filter(None, shots), reverse=True)


NAME = r"[A-Za-z][A-Za-z0-9_-]*"
Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(gt=0, lt=1)]
Size = Annotated[float, Field(gt=0, allow_inf_nan=False)]
ONE_OR_MORE = (BeforeValidator(lambda value: value if isinstance(value, list) else [value]), AfterValidator(_distinct))
Line = Annotated[str, AfterValidator(tidy)]
Template = Annotated[Line, _holds(SLOT.pattern, "{}, {c} or {label}")]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, str_strip_whitespace=True)


class ModelParams(Section):
    name: Text
    revision: Text | None
    precision: Literal["fast", "exact"]
    detail: bool


class PromptParams(Section):
    templates: TemplateSets
    contexts: Templates | None
    ensemble: Literal["unit_mean", "mean_cosine"]


class PredictParams(Section):
    method: Text
    baselines: Annotated[list[Text], *ONE_OR_MORE]


class ConfidenceParams(Section):
    threshold: Annotated[float, Field(ge=0, le=1)] | None
    template_sets: Annotated[int, Field(ge=2)] | None
    views: list[Annotated[str, _one_of(*(view for view in View if view is not View.RAW))]]
    abstain: list[Annotated[int, Field(ge=0, lt=100)]]
    coverage: Share
    precision: Share


class HierarchyParams(Section):
    enabled: bool
    top_k: Annotated[int, Field(ge=1)]
    top_down: bool
    bottom_up: bool
    blend: Annotated[float, Field(ge=0, le=1000)]
    blend_template: Template
    phrase: Annotated[Line, _holds(r"\{name\}", "{name}"), _holds(r"\{parent\}", "{parent}")]
    max_children: Annotated[int, Field(ge=0)] | None
    abstract: list[Text]
    prune: Annotated[float, Field(ge=0, lt=1)]
    wordnet: Text | None


class DescribeParams(Section):
    enabled: bool
    model: Annotated[list[Text], Field(min_length=1), *ONE_OR_MORE]
    endpoint: Annotated[str, AfterValidator(_endpoint)] | None
    domain: Text
    attributes: Annotated[int, Field(ge=1, le=100)] | Annotated[list[Text], Field(min_length=1, max_length=100)]
    attributes_prompt: Text
    sentences_prompt: Annotated[str, _holds(r"\{name\}", "{name}")]
    temperature: Annotated[float, Field(ge=0, le=2)] | None
    max_tokens: Count | None
    max_requests: Annotated[int, Field(ge=0)]
    concurrency: Annotated[int, Field(ge=1, le=256)]


class VdtParams(Section):
    template: Template
    renormalise: bool
    random_words: Annotated[int, Field(ge=0, le=1000)]


class FewshotParams(Section):
    adapters: Annotated[list[Text], *ONE_OR_MORE]
    settings: Annotated[list[Annotated[str, _one_of("all", "base_to_new")]], Field(min_length=1), *ONE_OR_MORE]
    shots: Annotated[list[Annotated[int, Field(ge=0)]], *ONE_OR_MORE, AfterValidator(_most_first)]
    seeds: Annotated[list[Annotated[int, Field(ge=0, lt=2**63)]], Field(min_length=1), *ONE_OR_MORE]
    betas: Annotated[list[Annotated[float, Field(ge=0, lt=1)]], Field(min_length=1), *ONE_OR_MORE]
    steps: Count
    learning_rate: Annotated[float, Field(gt=0, le=10)]
    views: Annotated[int, Field(ge=0, le=100)]
    max_train: Annotated[int, Field(ge=0)] | None
    max_shots: Annotated[int, Field(ge=0)]
    max_seeds: Annotated[int, Field(ge=0, le=1000)]


class DatasetParams(Section):
    images: Text
    classes: Text | None
    templates: TemplateSets | None
    hierarchy: Text | None
    descriptions: Text | dict[str, Text] | None
    domain: Text | None
    new_classes: Text | list[Text | int] | None
    labels: Annotated[list[Text], *ONE_OR_MORE] | None
    background: Annotated[list[Annotated[Text, AfterValidator(tidy)]], *ONE_OR_MORE] | None
    proportions: Literal["equal"] | dict[Text | int, Size] | None
    split: Text | None
    calibration_split: Text | None
    holdout: Count | None
    holdout_seed: Annotated[int, Field(ge=0)]
    labelled: bool
    folders: Text | None
    metadata: Text | None
    label_column: Text | None
    numbered_from: Annotated[int, Field(ge=0)] | None

    @property
    def description_sets(self) -> dict[str, str]:
        return {"file": self.descriptions} if isinstance(self.descriptions, str) else self.descriptions or {}


class Params(Section):
    model: ModelParams
    prompts: PromptParams
    predict: PredictParams
    confidence: ConfidenceParams
    hierarchy: HierarchyParams
    describe: DescribeParams
    vdt: VdtParams
    fewshot: FewshotParams
    methods: dict[str, dict[str, JsonValue] | None]
    datasets: Annotated[dict[str, DatasetParams], Field(min_length=1)]

    @field_validator("datasets", mode="before")
    @classmethod
    def _names_are_safe(cls, datasets: Any) -> Any:
        # A name becomes a folder, a stage's name and a word in a shell command.
        names = list(datasets) if isinstance(datasets, dict) else []
        for name in names:
            if not isinstance(name, str) or not re.fullmatch(NAME, name):
                raise ValueError(f"the name {name!r} must start with a letter and hold only letters, digits, _ and -")
        if len({name.lower() for name in names}) < len(names):
            raise ValueError("two names differ only in case, and would share a folder on macOS and Windows")
        return datasets


@cache
def _defaults() -> dict[str, Any]:
    return dict(YAML(typ="safe").load(DEFAULTS))


def with_defaults(values: Any) -> Any:
    """The values, and the default of each key that they lack. What has the wrong shape is left for the check."""
    if not isinstance(values, dict):
        return values

    def filled(block: Any, defaults: dict[str, Any]) -> Any:
        return defaults | (block or {}) if isinstance(block, dict | None) else block

    sections = {name: filled(values.get(name), keys) for name, keys in _defaults().items() if name != "datasets"}
    if isinstance(datasets := values.get("datasets"), dict):
        optional = {key: value for key, value in _defaults()["datasets"][DEFAULT_DATASET].items() if key != "images"}
        sections["datasets"] = {name: filled(block, optional) for name, block in datasets.items()}
    return values | sections


def default_params(changes: Mapping[str, Any] | None = None) -> Params:
    """For work outside a project, which has no dataset."""
    return check_params({"datasets": {DEFAULT_DATASET: {"images": "."}}, **(changes or {})}, "The options are")


def load_params(path: Path) -> Params:
    if not path.is_file():
        raise ColdshotError(f"There is no {path} here. Change to a project's folder, or make one with `coldshot init`.")
    try:
        if re.search(r"(?m)^\s*[\w-]+:\xa0", text := read_text(path)):
            raise ColdshotError(f"{path} has a no-break space after a key, as pasted text may. Type a plain space.")
        return check_params(YAML(typ="safe").load(text) or {})
    except YAMLError as error:
        raise ColdshotError(f"{path} is not valid YAML: {error}") from None


def check_params(values: object, what: str = "params.yaml is") -> Params:
    try:
        return Params.model_validate(with_defaults(values))
    except ValidationError as error:
        raise ColdshotError("\n  ".join([f"{what} not valid:", *fault_lines(error, Params)])) from None


def llm_sets(params: DescribeParams) -> dict[str, str]:
    """Each language model in use, by the name of its set of descriptions."""
    return {re.sub(r"[^a-z0-9]+", "_", model.lower()): model for model in params.model if params.enabled}
