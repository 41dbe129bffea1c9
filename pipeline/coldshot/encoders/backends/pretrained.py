"""Loading a model's parts with transformers, which is imported only then: that takes seconds."""

from pathlib import Path
from typing import Any

from coldshot.errors import ColdshotError


def load_part(kind: str, name: str, folder: Path, **options: Any) -> Any:
    """`kind` names one of transformers' Auto classes. Its bars, and warnings about unused settings, are hidden."""
    import transformers
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return getattr(transformers, kind).from_pretrained(folder, trust_remote_code=False, **options)
    except Exception as error:  # each file format raises its own kinds
        raise ColdshotError(f"transformers cannot load the model {name}: {error}") from None
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
