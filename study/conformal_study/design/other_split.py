"""The splits that a file's columns suggest, if this study could run under them."""

from collections.abc import Sequence
from typing import Any

from ..core.errors import DATES, REPEATED_ID
from ..core.method import Method
from ..core.parameters import keywords_of
from ..core.rows import GROUP, TIME
from ..engine.plan import Cell
from ..store.manifest import Notice
from ..tasks.task import Task
from .grid import Setting

_HINTS = {REPEATED_ID: (GROUP, "new ones"), DATES: (TIME, "those")}
_SHARES = {"calibration": 0.3, "test": 0.3}  # they suit any number of groups that a hint accepts
_FEWEST_GROUPS = 2  # that a share must leave, so that it survives being taken of a remainder


def other_splits(
    task: Task, cells: Sequence[tuple[Setting, Cell]], methods: Sequence[Method[Any]]
) -> list[dict[str, Any]]:
    """For each, the keys of [split] that change. All data sets share them, and need the column."""
    files, found = [cell.source.fixed for _, cell in cells], []
    for key, column in files[0].could_split_by.items() if files[0] else ():
        if key not in keywords_of(task.splits.usual):
            continue
        kind = task.splits.suiting({key, cells[0][0].kind.offers})
        everywhere = all(rows and rows.could_split_by.get(key) == column for rows in files)
        if everywhere and not any(method.needs & kind.rules_out.keys() for method in methods):
            resize = key == GROUP and not all(_suits_groups(*cell) for cell in cells)
            found.append({key: column} | (_SHARES if resize else {}))
    return found


def with_flags(notice: Notice, splits: Sequence[dict[str, Any]]) -> Notice:
    """A notice of a repeated id or of dates, with the flags that act on it if there are any."""
    key, tested = _HINTS.get(notice.kind, ("", ""))
    for keys in (keys for keys in splits if key in keys):
        sizes = "".join(f" --{name} {keys[name]}" for name in keys if name != key)
        advice = f'To test on {tested}, pass --{key} "{keys[key]}"{sizes}.'
        return Notice(text=f"{notice.text} {advice}", kind=notice.kind)
    return notice


def _suits_groups(setting: Setting, cell: Cell) -> bool:
    """Under --group the sizes count groups, of which there are fewer than rows."""
    assert cell.source.sample
    sample, sizes = cell.source.sample, cell.dealer.sizes
    counts = any(isinstance(setting.split[key], int) for key in _SHARES)
    smallest = min(sizes.calibration, sizes.test, sizes.train or sizes.test)
    return not counts and smallest * sample.units / sample.size >= _FEWEST_GROUPS
