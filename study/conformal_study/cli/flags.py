"""Flags laid over a study file."""

from pathlib import Path
from typing import Any

from ..core.errors import InputError, listing
from ..design.data import FILES, is_saved
from ..design.study import Study
from ..design.studyfile import located, read_settings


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


def build_study(
    file: Path | None, top: dict[str, Any], data: dict[str, Any], split: dict[str, Any]
) -> Study:
    """Flags that were not given are None."""
    settings = read_settings(file) if file else located({}, Path.cwd())
    top, data, split = (
        {k: v for k, v in part.items() if v is not None} for part in (top, data, split)
    )
    if data.keys() & FILES:
        _replace_data(settings, data)
    if data and isinstance(settings["data"], list):
        raise InputError(f"The study has several [[data]]. Set {listing(data)} in each of them.")
    for section, flags in (("data", data), ("split", split)):
        settings[section] = settings[section] | flags if flags else settings[section]
        for key in flags:
            settings["grid"].pop(f"{section}.{key}", None)
    return Study(**settings | top)


def _replace_data(settings: dict[str, Any], flags: dict[str, Any]) -> None:
    """A file of another kind than the study's makes the study's own data keys meaningless."""
    origin = next(key for key in FILES if key in flags)
    several = isinstance(settings["data"], list)
    if several or (origin not in settings["data"] and f"data.{origin}" not in settings["grid"]):
        settings["data"] = {}
        settings["grid"] = {k: v for k, v in settings["grid"].items() if not k.startswith("data.")}
        if is_saved(flags):
            settings.pop("models", None)
