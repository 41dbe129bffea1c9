"""Per-machine settings, from COLDSHOT_* variables. None of them changes a result."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from coldshot.errors import ColdshotError


def cache_dir() -> Path:
    return Path(os.environ.get("COLDSHOT_CACHE_DIR") or user_cache_path("coldshot", appauthor=False)).expanduser()


def pool_location() -> str:
    return os.environ.get("COLDSHOT_POOL") or str(cache_dir() / "pool")


def downloads() -> Path | None:
    folder = os.environ.get("COLDSHOT_DOWNLOADS")
    return Path(folder).expanduser() if folder else None


def data_root() -> Path | None:
    folder = os.environ.get("COLDSHOT_DATA_ROOT")
    return Path(folder).expanduser() if folder else None


def device() -> str | None:
    return os.environ.get("COLDSHOT_DEVICE") or None


def ray_address() -> str | None:
    return os.environ.get("COLDSHOT_RAY_ADDRESS", "").strip() or None


def cores() -> int:
    """Those that this process may use, by its affinity and its cgroup's quota."""
    from joblib import cpu_count

    return _count("COLDSHOT_CORES") or int(cpu_count())


def workers() -> int:
    return _count("COLDSHOT_WORKERS") or min(cores(), 16)


def batch_size() -> int | None:
    return _count("COLDSHOT_BATCH_SIZE")


def _count(variable: str) -> int | None:
    value = os.environ.get(variable, "").strip()
    if value and not (value.isdecimal() and int(value) > 0):
        raise ColdshotError(f"{variable} is {value!r}. Set it to a whole number above 0, or unset it.")
    return int(value) if value else None
