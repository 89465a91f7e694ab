"""What a folder says of its study: all that is needed to read the results without running it."""

import itertools
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from pydantic import BaseModel, ConfigDict

from ..methods.method import Promise

PRODUCT = "conformal-study"
FORMAT_VERSION = 1
# These change what is reported, but no per-seed number.
PRESENTATION = ("question", "tolerance", "headline", "seeds")


class CellRecord(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")

    factors: dict[str, Any]
    description: str
    n_train: int
    n_calibration: int
    n_test: int
    fixed: bool
    breach: str
    promises: dict[str, Promise]  # by method


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")

    product: str = PRODUCT
    format_version: int = FORMAT_VERSION
    task: str
    study: dict[str, Any]  # the keys of a study file, defaults filled in
    from_objects: bool  # Python objects, which `study` can only name, took part
    models: list[str]
    methods: list[str]
    cells: list[CellRecord]
    notices: list[str]
    libraries: dict[str, str]
    digests: dict[str, str] = {}

    @property
    def seeds(self) -> int:
        return self.study["seeds"]

    @property
    def alphas(self) -> list[float]:
        return self.study["alpha"]

    @property
    def tolerance(self) -> float:
        return self.study["tolerance"]

    @property
    def factors(self) -> list[str]:
        return list(self.study["grid"])

    @property
    def black_boxes(self) -> list[str]:
        """The user's own methods, which are written as `module:name` or as `<object>`."""
        names = (m["name"] if isinstance(m, dict) else m for m in self.study["methods"])
        return [
            label
            for label, name in zip(self.methods, names, strict=True)
            if ":" in name or name.startswith("<")
        ]

    @property
    def arms(self) -> list[tuple[str, str, float]]:
        return list(itertools.product(self.models, self.methods, self.alphas))


def differences(old: Manifest, new: Manifest) -> Iterator[str]:
    """Every change that forbids adding the seeds of `new` to those of `old`."""
    before, after = _design(old), _design(new)
    for key in dict.fromkeys([*after, *before]):
        if repr(before.get(key)) != repr(after.get(key)):
            yield f"{key} was {before.get(key, 'not set')}, is now {after.get(key, 'not set')}"
    for name in dict.fromkeys([*new.libraries, *old.libraries]):
        if old.libraries.get(name) != new.libraries.get(name):
            yield f"{name} was {old.libraries.get(name)}, is now {new.libraries.get(name)}"
    for name in sorted(old.digests.keys() | new.digests.keys()):
        if old.digests.get(name) != new.digests.get(name):
            yield f"{name} has changed"


def without_folders(value: Any) -> Any:
    """Paths cut to their last part: a study may move, as digests vouch for its content."""
    if isinstance(value, dict):
        return {key: without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_folders(item) for item in value]
    return (
        PurePath(value).name if isinstance(value, str) and PurePath(value).is_absolute() else value
    )


def _design(manifest: Manifest) -> dict[str, Any]:
    design = {"task": manifest.task, "the grid's order": manifest.factors}
    for key, value in without_folders(manifest.study).items():
        if isinstance(value, dict):
            design |= {f"{key}.{inner}": item for inner, item in value.items()}
        elif key not in PRESENTATION:
            design[key] = value
    return design
