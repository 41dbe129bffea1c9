"""Reading descriptions: JSON or YAML with a list for each class, or the VDT authors' .pt files."""

import io
import pickle
import zipfile
from pathlib import Path
from typing import Any, Literal, NoReturn, TypedDict, get_args

from coldshot.errors import ColdshotError, some
from coldshot.files import MAX_TEXT_BYTES, read_document, tidy
from coldshot.userfiles.attribute_table import is_attribute_table, read_attribute_table
from coldshot.userfiles.names import folded

MAX_SENTENCES = 1000

# whole: used as it is. sentences: follows the class's template. phrases: completes "{name}, which has ...".
# values: an attribute's value, as in "{name} has a {value} {attribute}."
Form = Literal["whole", "sentences", "phrases", "values"]


class Descriptions(TypedDict):
    """`classes` holds, for each class as the file spells it, a text for each attribute."""

    form: Form
    classes: dict[str, dict[str, str]]


def read_descriptions(path: Path) -> Descriptions:
    if is_attribute_table(path):
        return Descriptions(form="values", classes=read_attribute_table(path))
    if path.suffix.lower() not in (".pt", ".json", ".yaml", ".yml"):
        raise ColdshotError(
            f"{path} must be a .json, .yaml or .pt file of descriptions, or a .csv table of attributes."
        )
    content, form = (_unpickle(path), "whole") if path.suffix.lower() == ".pt" else (read_document(path), None)
    if isinstance(content, dict) and isinstance(content.get("classes"), dict):
        if unknown := content.keys() - {"classes", "form", "written_by"}:
            raise ColdshotError(f"{path} has {some(sorted(unknown))} beside `classes`. Move each class under it.")
        content, form = content["classes"], content.get("form")
    if form not in (None, *get_args(Form)):
        raise ColdshotError(f"{path} has the form {form!r}. Use one of {', '.join(get_args(Form))}.")
    if not isinstance(content, dict):
        raise ColdshotError(f"{path} must map each class to a list of sentences.")
    classes = {tidy(str(name)): _texts(f"The class {name!r} of {path}", texts) for name, texts in content.items()}
    if len(classes) < len(content):
        raise ColdshotError(f"{path} lists a class twice, with different spacing.")
    if not any(classes.values()):
        raise ColdshotError(f"{path} holds no descriptions.")
    return Descriptions(form=form or _guess_form(classes), classes=classes)  # type: ignore[typeddict-item]


def _texts(where: str, texts: Any) -> dict[str, str]:
    if texts is None or isinstance(texts, str):
        texts = [texts or ""]
    if isinstance(texts, list):
        texts = {f"sentence {number}": text for number, text in enumerate(texts, 1)}
    if not isinstance(texts, dict) or not all(isinstance(text, str | None) for text in texts.values()):
        raise ColdshotError(f"{where} must have a list of sentences. In YAML, quote a sentence that holds a colon.")
    if len(texts) > MAX_SENTENCES:
        raise ColdshotError(f"{where} has {len(texts):,} sentences, and the limit is {MAX_SENTENCES:,}.")
    return {tidy(str(attribute)): tidy(text) for attribute, text in texts.items() if text and text.strip()}


def _guess_form(classes: dict[str, dict[str, str]]) -> Form:
    """By most of the texts: CuPL's sentences name their class, and DCLIP's phrases are no sentences."""
    texts = [(name, text) for name, described in classes.items() for text in described.values()]
    if 2 * sum(folded(name) in folded(text) for name, text in texts) > len(texts):
        return "whole"
    return (
        "sentences" if 2 * sum(text[0].isupper() or text[-1] in ".!?" for _, text in texts) > len(texts) else "phrases"
    )


class _PlainData(pickle.Unpickler):
    """Builds strings, lists and dicts. A pickle can run code only through a class or a function, and gets none."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")


def _unpickle(path: Path) -> Any:
    try:
        with zipfile.ZipFile(path) as archive:
            [member] = [member for member in archive.infolist() if member.filename.endswith("/data.pkl")]
            if member.file_size > MAX_TEXT_BYTES:
                raise ValueError(f"it holds more than {MAX_TEXT_BYTES >> 20} MB")
            return _PlainData(io.BytesIO(archive.read(member))).load()
    except Exception as error:  # a damaged pickle raises many kinds
        raise ColdshotError(f"{path} is not a dict of sentences saved by torch.save: {error}.") from None
