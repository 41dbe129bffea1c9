"""The paper's two questions: which attributes tell the classes apart, and how each class looks in each."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from coldshot.files import tidy

DEFAULT_ENDPOINT = "https://api.openai.com/v1"
CLASSES_SHOWN = 200


class RefusalError(Exception):
    pass


class BadReplyError(Exception):
    """A reply that is not whole. Its text says how."""


class Server(NamedTuple):
    """All that a reply depends on, besides its question."""

    endpoint: str
    model: str
    sampling: dict[str, Any]


class Question(NamedTuple):
    prompt: str
    schema: dict[str, Any]
    check: Callable[[Any], Any]  # from the parsed reply to what is stored


def attributes_question(prompt: str, names: Sequence[str], domain: str, count: int) -> Question:
    def check(reply: Any) -> dict[str, Any]:
        listed = reply.get("attributes") if isinstance(reply, dict) else None
        if not isinstance(listed, list) or not listed or not all(isinstance(a, str) and tidy(a) for a in listed):
            raise BadReplyError("no list of attributes")
        return {"classes": list(names), "attributes": list(dict.fromkeys(tidy(a).lower() for a in listed))[:count]}

    shown = names[:: len(names) // (CLASSES_SHOWN + 1) + 1]
    # Azure's strict schemas do not take minItems and maxItems.
    items = {"type": "array", "items": {"type": "string"}, "description": f"Exactly {count} attributes."}
    return Question(_fill(prompt, classes=shown, domain=domain, count=count), _object({"attributes": items}), check)


def sentences_question(prompt: str, name: str, parent: str | None, domain: str, attributes: Sequence[str]) -> Question:
    def check(reply: Any) -> dict[str, str]:
        found = reply if isinstance(reply, dict) else {}
        if lacking := [a for a in attributes if not isinstance(found.get(a), str) or not tidy(found[a])]:
            raise BadReplyError(f"no sentence for {lacking[0]!r}")
        return {attribute: tidy(found[attribute]) for attribute in attributes}

    subject = f"{name} (a kind of {parent})" if parent else name
    schema = _object({attribute: {"type": "string"} for attribute in attributes})
    return Question(_fill(prompt, name=subject, domain=domain, attributes=attributes), schema, check)


def _object(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _fill(prompt: str, **values: object) -> str:
    """Each value goes in as JSON, in one pass, so that a class name is read as a name and never as a slot."""
    return re.sub(rf"\{{({'|'.join(values)})\}}", lambda slot: json.dumps(values[slot[1]], ensure_ascii=False), prompt)
