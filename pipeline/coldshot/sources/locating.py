"""Where this machine has a file that params.yaml names."""

from pathlib import Path, PureWindowsPath

from coldshot.config import settings
from coldshot.config.urls import is_url
from coldshot.console import say
from coldshot.sources.finding import is_there
from coldshot.sources.urls import stored_url


def locate(source: str, project: Path = Path()) -> Path:
    """The place of a path or a URL: under COLDSHOT_DATA_ROOT if any tail of it is there."""
    location = stored_url(source) if is_url(source) else project / Path(source).expanduser()
    if root := settings.data_root():
        written = PureWindowsPath(source.rpartition("://")[2])  # splits at either slash, whichever platform wrote it
        parts = written.parts[bool(written.anchor) :]
        for start in range(len(parts)):
            if is_there(found := root.joinpath(*parts[start:])):
                say(f"reading {source} from {found}")
                return found
    return location
