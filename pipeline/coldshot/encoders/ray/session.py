"""Starting Ray on this machine, or joining a cluster."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from coldshot.errors import ColdshotError

LOCAL = "local"


def before_importing_ray(address: str) -> None:
    """Ray reads its settings as it is imported."""
    if not find_spec("ray"):
        raise ColdshotError("COLDSHOT_RAY_ADDRESS is set, but Ray is not installed. Install coldshot[ray].")
    if "://" in address:
        raise ColdshotError(
            "COLDSHOT_RAY_ADDRESS is a URL, and Ray Data does not work through Ray Client. "
            "Run on a node of the cluster, and give the head's host:port, `auto` or `local`."
        )
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == LOCAL:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, this keeps Ray to the loopback address
    else:
        os.environ.setdefault("RAY_NUM_REDIS_GET_RETRIES", "1")  # or it tries an absent head for many minutes


@contextmanager
def ray_session(address: str) -> Iterator[None]:
    """On any exit this run's workers end, and so does a Ray that it started."""
    from unittest.mock import patch

    import ray
    import ray.data

    try:
        try:
            # Without a dashboard, that server only gathers usage, and asks the clouds' metadata addresses even when
            # reporting is off. Ray has no switch for it.
            with patch("ray._private.node.Node.start_api_server"):
                ray.init(address, include_dashboard=False, logging_level=logging.ERROR, log_to_driver=False)
        except Exception as error:  # Ray raises many kinds
            raise ColdshotError(
                f"Ray cannot be used at {address} ({first_line(error)}). Check COLDSHOT_RAY_ADDRESS, or unset it."
            ) from None
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        context.target_max_block_size = 1  # each result leaves its worker at once
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")  # nothing else bounds the retries
        yield
    finally:
        ray.shutdown()


def first_line(error: BaseException) -> str:
    return (str(error).strip() or repr(error)).split("\n")[0]
