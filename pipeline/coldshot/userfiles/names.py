"""From the ids that datasets use to words fit for a prompt."""

import re
import unicodedata
from collections.abc import Collection

WNID = re.compile(r"n\d{8}")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]\d+)?")
_LETTER = r"(?=[^\W\d_])"
_PREFIX = re.compile(rf"^(?:n\d{{8}}[-_ ]+|\d+\.\s*){_LETTER}")
_COUNTER = re.compile(rf"^\d+[-_ ]+{_LETTER}")
# "AnnualCrop" and "USBCable" part; "iPhone" and "McLaren" do not.
_WORD_START = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")


def is_code(text: str) -> bool:
    """Whether a label is a number or a WordNet id, which says nothing to a model."""
    return bool(_NUMBER.fullmatch(text) or WNID.fullmatch(text))


def readable(label: str) -> str:
    """`AnnualCrop`, `004.Groove_billed_Ani` and `n02085620-Chihuahua` as lower-case words."""
    return " ".join(_WORD_START.sub(" ", _PREFIX.sub("", label)).replace("_", " ").lower().split())


def readable_names(labels: Collection[str]) -> dict[str, str]:
    """Words for each label. `01_cat` loses its number only if each label has its own, unlike `2012 Audi`."""
    numbers = {match[0] for label in labels if (match := _COUNTER.match(label))}
    counted = len(numbers) == len(labels) > 1
    return {label: readable(_COUNTER.sub("", label) if counted else label) for label in labels}


def folded(name: str) -> str:
    """The form in which two spellings of one name are equal."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())


def label_text(value: object) -> str | None:
    """A label that a file stores as text or as a number."""
    if isinstance(value, float):  # pandas stores whole numbers as floats in a column with gaps
        value = None if value != value else int(value) if value.is_integer() else value
    return None if value is None else str(value).strip() or None


def natural_order(label: str) -> tuple[list[str | int], str]:
    """A sort key that puts `2` before `10`."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", label.casefold()))], label
