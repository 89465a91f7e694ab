"""What flags have added to a stored study. It stays when the study's file is run again."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..store.folder import read_manifest
from ..store.manifest import Manifest
from .entries import as_default
from .study import Study, design_of

GROWING = ("methods", "models", "alpha", "metrics", "by")  # flags add to these of a stored study
Additions = Mapping[str, list[Any]]  # by key of the study


def stored_in(folder: Path | None) -> Manifest | None:
    """None if there is no study to go on with. A run says what is wrong with a damaged one."""
    with suppress(InputError):
        return read_manifest(folder) if folder else None
    return None


def with_additions(study: Study, stored: Manifest, added: Additions) -> Study:
    """The study itself, if it has all of them."""
    given, grown = design_of(study).given, {}
    for key, items in added.items():
        listed = list(getattr(study, key))
        if key == "methods" and key not in given and stored.default_methods:
            listed = list(map(as_default, stored.default_methods))  # as its rows called for them
        known = {getattr(own, part, own) for own in listed for part in ("name", "label")}
        if new := [item for item in items if item not in known]:
            grown[key] = listed + new
    return Study(**{key: getattr(study, key) for key in given} | grown) if grown else study
