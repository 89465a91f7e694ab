"""What lets this version continue the folders of version 0.2, but never mix their numbers.

A part whose numbers a correction may have moved gets one more setting, and so another key. All
other parts keep the settings, and so the keys, that version 0.2 gave them.
"""

from collections.abc import Sequence
from typing import Any

from ..core.rows import TEST_FILE, TIME, WEIGHTS
from ..store.manifest import CORRECTED
from ..usercode.reference import is_builtin
from .entries import Entry
from .grid import Setting

_MARK = {CORRECTED: "0.3.0"}
_LATER = (WEIGHTS, TEST_FILE)  # keys of a file's [data] that version 0.2 did not have


def cell_settings(cell: Setting, by: Sequence[str], users_code: bool) -> dict[str, Any]:
    data, split = dict(cell.data), dict(cell.split)
    if split:
        split["order"] = cell.kind.name if cell.kind.offers in (TIME, TEST_FILE) else None
        if split["time_format"] is None:
            del split["time_format"]
        if by or users_code or split["time"] is not None or split["group"] is not None:
            split |= _MARK
    if "table" in data and "source" not in data:
        data["raw"] = {None: False, False: "forced off", True: True}[data["raw"]]
    if "source" not in data:
        data = {key: value for key, value in data.items() if key not in _LATER or value is not None}
    return {"data": data, "split": split}


def entry_mark(kind: str, entry: Entry, task: str) -> dict[str, str]:
    """A user's code may have drawn from a stale generator, or got a table in other types."""
    moved = ("svm", "forest") if task == "regression" else ("svm",)
    return _MARK if not is_builtin(entry.name) or (kind == "model" and entry.name in moved) else {}
