"""pydantic's errors, as one line for each key at fault."""

import difflib
from typing import Any, get_args

from pydantic import BaseModel, ValidationError


def fault_lines(error: ValidationError, shape: type[BaseModel]) -> list[str]:
    faults: dict[str, str] = {}
    for fault in error.errors():
        key, known = _follow(shape, fault["loc"])
        faults.setdefault(key, _explain(fault, known))
    return [f"{key}: {fault}" if key else fault for key, fault in faults.items()]


def _follow(shape: Any, location: tuple[int | str, ...]) -> tuple[str, list[str]]:
    """The dotted key at a fault's location, without pydantic's names for union members, and that key's siblings."""
    parts, siblings = [], []
    for part in location:
        if isinstance(shape, type) and issubclass(shape, BaseModel):
            siblings = list(shape.model_fields)
            shape = shape.model_fields[str(part)].annotation if part in siblings else None
        elif getattr(shape, "__origin__", None) is dict:
            shape = get_args(shape)[1]
        else:
            break
        parts.append(str(part))
    return ".".join(parts), siblings


def _explain(fault: Any, known: list[str]) -> str:
    match fault["type"]:
        case "extra_forbidden":
            close = difflib.get_close_matches(str(fault["loc"][-1]).lower(), known, n=1)
            return f"unknown key; did you mean {close[0]}?" if close else f"unknown key; use one of {', '.join(known)}"
        case "missing":
            return "this key is missing"
        case "model_type":
            return f"should be a block of keys, not {fault['input']!r}"
        case "value_error":
            return str(fault["ctx"]["error"])
        case _:
            return f"{fault['msg']}, not {fault['input']!r}"
