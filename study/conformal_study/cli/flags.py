"""Flags laid over a study file, or over a stored study."""

from pathlib import Path
from typing import Any

from ..core.errors import InputError, listing
from ..design.data import files_in, is_saved
from ..design.study import Study
from ..design.studyfile import located, read_settings
from ..readers.files import names_file
from ..store.folder import read_manifest
from ..store.outputs import MANIFEST
from ..tasks import TASKS
from ..usercode.reference import locate

_GROWING = ("methods", "models", "alpha", "metrics", "by")  # flags add to these of a stored study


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
    if not (values and any(map(names_file, values))):
        return values or None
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


def build_study(
    file: Path | None, top: dict[str, Any], data: dict[str, Any], split: dict[str, Any]
) -> Study:
    """Flags that were not given are None."""
    top, data, split = (
        {k: v for k, v in part.items() if v is not None} for part in (top, data, split)
    )
    if file and (file / MANIFEST).exists():
        settings = _stored_settings(file)
        top |= {key: _added(settings.get(key, []), top[key]) for key in _GROWING if key in top}
    else:
        settings = read_settings(file) if file else located({}, Path.cwd())
    if files_in(data):
        _replace_data(settings, data)
    if data and isinstance(settings["data"], list):
        raise InputError(f"The study has several [[data]]. Set {listing(data)} in each of them.")
    for section, flags in (("data", data), ("split", split)):
        for key, value in flags.items():
            settings["grid"].pop(f"{section}.{key}", None)
            if isinstance(value, Several):
                settings["grid"][f"{section}.{key}"] = list(value)
            else:
                settings[section][key] = value
    return Study(**settings | top)


def _stored_settings(folder: Path) -> dict[str, Any]:
    manifest = read_manifest(folder)
    if manifest.from_objects:
        raise InputError(f"{folder} holds a study of Python objects. Continue it from Python.")
    settings, defaults = located(manifest.study, Path.cwd()), TASKS[manifest.task].defaults
    if settings.get("max_seeds") == defaults.most_seeds(manifest.alphas, settings.get("tolerance")):
        del settings["max_seeds"]  # a smaller alpha may need more
    return settings


def _added(stored: list[Any], given: list[Any]) -> list[Any]:
    """A stored module is known by its whole path."""
    return [*stored, *(item for item in given if locate(item, Path.cwd()) not in stored)]


def _replace_data(settings: dict[str, Any], flags: dict[str, Any]) -> None:
    """A file of another kind than the study's makes the study's own data keys meaningless."""
    origin = files_in(flags)[0]
    several = isinstance(settings["data"], list)
    in_grid = f"data.{origin}" in settings["grid"]
    if several or (origin not in files_in(settings["data"]) and not in_grid):
        settings["data"] = {}
        settings["grid"] = {k: v for k, v in settings["grid"].items() if not k.startswith("data.")}
        if is_saved(flags):
            settings.pop("models", None)
