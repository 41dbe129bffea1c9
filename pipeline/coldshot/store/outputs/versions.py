"""The version that each stored file carries."""

from coldshot.errors import ColdshotError


def check_version(what: object, found: int, known: int) -> None:
    if found > known:
        raise ColdshotError(
            f"{what} has format version {found}, and this coldshot reads up to version {known}. Upgrade coldshot."
        )
