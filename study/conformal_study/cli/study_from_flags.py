"""The study that the flags describe. Its imports are slow, so --help must not wait for it."""

from pathlib import Path
from typing import Any

from ..core.errors import InputError, listing
from ..core.estimates import RESULTS, TRUTH
from ..design.additions import GROWING, Additions, stored_in
from ..design.data import files_in, is_saved
from ..design.entries import as_default
from ..design.grid import without
from ..design.study import Study
from ..design.studyfile import located, read_settings, stored_settings
from ..store.folder import read_manifest
from ..store.outputs import MANIFEST
from ..tasks import TASKS
from ..usercode.reference import locate
from .flags import Flags, Several


def build_study(flags: Flags) -> Study:
    file, top, data = flags.file, dict(flags.top), flags.data
    if file and (file / MANIFEST).exists():
        manifest = read_manifest(file)
        settings = stored_settings(manifest, file)
        usual, asked = manifest.default_methods, top.get("methods", [])
        if asked:  # they may have another aim
            settings.pop("aim", None)
        if "aim" in top and usual:  # an earlier aim has left some of them out
            usual = [*TASKS[manifest.task].methods.defaults, *usual]
            settings["methods"] = _added(list(dict.fromkeys(usual)), settings["methods"])
        top |= {key: _added(settings.get(key, []), top[key]) for key in GROWING if key in top}
        top["methods"] = [
            as_default(own) if own in usual and own not in asked else own
            for own in top.get("methods", settings["methods"])
        ]
    else:
        settings = read_settings(file) if file else located({}, Path.cwd())
    if files_in(data):
        _replace_data(settings, data)
    if TRUTH in data and RESULTS not in data and not _has_results(settings):
        top[TRUTH] = data[TRUTH]  # under [data], it would be a parameter of the generator
        data = without(data, TRUTH)
    if data and isinstance(settings["data"], list):
        raise InputError(f"The study has several [[data]]. Set {listing(data)} in each of them.")
    for section, keys in (("data", data), ("split", flags.split)):
        for key, value in keys.items():
            settings["grid"].pop(f"{section}.{key}", None)
            if isinstance(value, Several):
                settings["grid"][f"{section}.{key}"] = list(value)
            else:
                settings[section][key] = value
    return Study(**settings | top)


def additions(flags: Flags, out: Path | None) -> Additions:
    """Flags add to a folder's study, but take the place of what a file says."""
    given = {key: flags.top[key] for key in GROWING if key in flags.top}
    if not (stored := stored_in(flags.file)):
        earlier = stored.added if (stored := stored_in(out)) else {}
        return {key: items for key, items in earlier.items() if key not in given}
    added = dict(stored.added)
    for key, items in given.items():
        had = [*stored.study.get(key, []), *stored.rivals]
        items = located({key: items}, Path.cwd())[key]
        if new := [item for item in items if item not in had]:
            added[key] = [*added.get(key, []), *new]
    return added


def _has_results(settings: dict[str, Any]) -> bool:
    return not isinstance(settings["data"], list) and RESULTS in files_in(settings["data"])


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
            settings.pop("models", None)  # they were fitted, or those of another file
