"""The values of flags, from the text that was typed."""

from typing import Any

from ..core.errors import InputError, listing


class Several(tuple[Any, ...]):
    """The values of a repeated flag, which become a factor of the grid."""


def each(values: list[Any] | None) -> Any:
    """For a flag that names a file or a column, of which a study may compare several."""
    distinct = Several(dict.fromkeys(values or ()))
    return distinct if len(distinct) > 1 else next(iter(distinct), None)


def only(flag: str, values: list[str] | None) -> str | None:
    """For such a flag whose values could be paired with those of others in several ways."""
    if isinstance(found := each(values), Several):
        raise InputError(
            f"{flag} is given more than once ({listing(found)}), but takes one value. To compare "
            "several, list them in a study file, under [grid] or with one [[data]] for each."
        )
    return found


def columns_or_file(flag: str, values: list[str] | None) -> str | list[str] | None:
    if not values:
        return None
    from ..readers.files import names_file  # it is slow to import, and most commands can wait

    if not any(map(names_file, values)):
        return values
    if len(set(values)) > 1:
        raise InputError(f"{flag} takes one file, or else columns; not {listing(values)}.")
    return values[0]


def amount(flag: str, text: str | None) -> int | float | None:
    """An integer is a count and a decimal a share, as in a study file."""
    if text is None:
        return None
    try:
        return int(text) if text.strip().lstrip("+-").isdigit() else float(text)
    except ValueError:
        raise InputError(
            f"{flag} takes a count such as 500 or a share such as 0.2, not '{text}'."
        ) from None


def seed_count(text: str | None) -> int | str | None:
    """Any other text than a number is left for the study to accept or refuse."""
    try:
        return None if text is None else int(text)
    except ValueError:
        return text
