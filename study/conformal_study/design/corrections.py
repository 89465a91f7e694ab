"""What lets this version continue the folders of version 0.2, but never mix their numbers.

A part whose numbers a correction may have moved gets one more setting, and so another key. All
other parts keep the settings, and so the keys, that version 0.2 gave them.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from ..core.rows import CUTOFF, FEATURES, GROUP, HORIZON, TEST_FILE, TIME, WEIGHTS
from ..store.manifest import CORRECTED
from ..usercode.reference import Reference
from .data import FILES
from .entries import Entry
from .grid import Setting

_MARK = {CORRECTED: "0.3.0"}
# The keys that version 0.2 did not have.
_LATER_IN_DATA, _LATER_IN_SPLIT = (WEIGHTS, TEST_FILE, FEATURES), ("time_format", CUTOFF, HORIZON)
_FIRST_FILES = ("probabilities", "predictions", "table")


def cell_settings(cell: Setting, by: Sequence[str], users_code: bool) -> dict[str, Any]:
    data, split = dict(cell.data), dict(cell.split)
    if split:
        split["order"] = (
            None if cell.sampling.tested in ("held out", "all") else cell.sampling.order
        )
        split = _without_unset(split, _LATER_IN_SPLIT)
        if by or users_code or split.get(TIME) is not None or split.get(GROUP) is not None:
            split |= _MARK
    if "table" in data and "source" not in data:
        data["raw"] = {None: False, False: "forced off", True: True}[data["raw"]]
    if "source" not in data:
        data = _without_unset(data, _LATER_IN_DATA)
    return {"data": data, "split": split}


def without_later_files(table: Mapping[str, Any]) -> dict[str, Any]:
    """A user's method may have a parameter such as `scores`, which gives no rows."""
    later = {*FILES, FEATURES} - {*_FIRST_FILES}
    return {key: value for key, value in table.items() if key not in later}


def _without_unset(table: dict[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in keys or value is not None}


def entry_mark(kind: str, entry: Entry, task: str) -> dict[str, str]:
    """A user's code may have drawn from a stale generator, or got a table in other types."""
    moved = ("svm", "forest") if task == "regression" else ("svm",)
    return _MARK if not entry.is_builtin or (kind == "model" and entry.name in moved) else {}


def metric_mark(code: Reference | None) -> dict[str, str]:
    """Until version 0.4, a parameter with one of these names could get the sizes."""
    names = code.signature.parameters if code and code.signature else {}
    return {CORRECTED: "0.4.0"} if {"prediction", "subgroup"} & set(names) else {}
