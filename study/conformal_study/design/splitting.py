"""The [split] table of a cell: the design that it asks for, and one that the columns suggest."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from annotated_types import Ge, Le

from ..core.errors import DATES, REPEATED_ID, InputError, warn
from ..core.method import Method
from ..core.parameters import Name, plain, with_defaults
from ..core.rows import CUTOFF, GROUP, HORIZON, REFIT, RESAMPLE, ROW, TEST_FILE, TIME, WEIGHTS
from ..core.sampling import ALL, HELD_OUT, LATEST, ORDER, SECOND, UNDIVIDED, Sampling
from ..core.source import Source
from ..engine.plan import Cell
from ..splits.dealing import Dealer, dealer, sizes_of, undivided
from ..store.manifest import Notice
from ..tasks.task import Task
from .grid import Setting

_WITH_TRAINING = {"test": 0.1, "calibration": 0.2, "leakage": False}
_WITHOUT_TRAINING = {"test": None, "calibration": 0.5}
_EITHER_TESTS = "each of them says which rows are tested"
_EXCLUSIVE = {
    (RESAMPLE, TIME): _EITHER_TESTS,
    (RESAMPLE, TEST_FILE): _EITHER_TESTS,
    (CUTOFF, HORIZON): "each of them says when a row was predicted",
}
_HINTS = {REPEATED_ID: (GROUP, "new ones"), DATES: (TIME, "those")}
_SHARES = {"calibration": 0.3, "test": 0.3}  # they suit any number of groups that a hint accepts
_FEWEST_GROUPS = 2  # that a share must leave, so that it survives being taken of a remainder


def split_keys(
    *,
    test: Any = None,
    calibration: Any = None,
    leakage: bool | Literal["groups"] | None = None,
    group: Name = None,
    time: Name = None,
    time_format: str | None = None,
    cutoff: Name = None,
    horizon: Annotated[int, Ge(1), Le(10**9)] | None = None,
    resample: bool | None = None,
) -> None:
    """The keys of [split], with their types."""


def with_sampling(task: Task, cell: Setting, trains: bool, offers: Collection[str]) -> Setting:
    """The cell with its keys checked and its design chosen. `offers` are those of its [data]."""
    given = {key: plain(value) for key, value in cell.split.items() if value is not None}
    if task.tested == UNDIVIDED:
        for key in given:
            raise InputError(f"An experiment has no rows to split, so leave out split.{key}.")
        return replace(cell, sampling=Sampling(tested=UNDIVIDED))
    if given.get("leakage") and not trains:
        raise InputError("No model is trained in this study, so leave out split.leakage.")
    usual = _WITH_TRAINING if trains else _WITHOUT_TRAINING
    split = with_defaults(split_keys, usual | given, "[split]")
    asked = {*offers, *(key for key, own in split.items() if own is not None and own is not False)}
    _check_together(asked, split["leakage"])
    tested = SECOND if TEST_FILE in asked else LATEST if TIME in asked else HELD_OUT
    by_default = task.tested == ALL and tested == HELD_OUT and GROUP not in asked
    sampling = Sampling(
        unit=GROUP if GROUP in asked else ROW,
        tested=ALL if given.get(RESAMPLE, by_default) else tested,
        in_time=TIME in asked,
        weighted=WEIGHTS in asked and tested != SECOND,
    )
    return replace(cell, split=split, sampling=sampling, trains=trains)


def _check_together(asked: set[str], leakage: object) -> None:
    for keys, reason in _EXCLUSIVE.items():
        if asked.issuperset(keys):
            flags = " and ".join(f"--{key.replace('_', '-')}" for key in keys)
            raise InputError(f"{flags} cannot go together, since {reason}.")
    for key in sorted(asked & {"time_format", CUTOFF, HORIZON}) if TIME not in asked else ():
        raise InputError(
            f"--{key.replace('_', '-')} needs the column of the times at which the true values "
            "became known. Name that too, with --time."
        )
    if leakage == "groups" and GROUP not in asked:
        raise InputError('leakage = "groups" needs groups. Name their column with --group.')
    if leakage == "groups" and asked & {TIME, TEST_FILE}:
        raise InputError('leakage = "groups" needs groups that are dealt at random.')
    if leakage and RESAMPLE in asked:
        raise InputError("Under --resample, leakage would train the model on the test rows too.")


def with_yardsticks(cells: Sequence[Setting]) -> list[Setting]:
    """A file that every seed would deal alike is also dealt at random: the factor `order`."""
    dealt = []
    for cell in cells:
        dealt.append(cell)
        if "source" not in cell.data and not cell.sampling.is_random:
            dealt.append(replace(cell, sampling=cell.sampling.yardstick))
    if len(dealt) == len(cells):
        return dealt
    return [replace(cell, factors=cell.factors | {ORDER: cell.sampling.order}) for cell in dealt]


def open_split(source: Source, cell: Setting) -> Dealer:
    if source.unfit:
        raise InputError(source.unfit)
    sampling, trains = cell.sampling, cell.trains
    if sampling.tested == UNDIVIDED:
        return undivided()
    if sampling.tested == ALL and source.breaches and not sampling.weighted:
        raise InputError(
            "--resample draws the calibration rows from the test rows, which would undo this "
            "source's shift."
        )
    amounts = {key: cell.split[key] for key in ("test", "calibration")}
    usual = _WITH_TRAINING if trains else _WITHOUT_TRAINING
    if source.second:
        second = source.second.sample.size
        given = {"test": second} | ({} if trains else {"calibration": source.count - second})
        for key in (key for key in given if amounts[key] != usual[key]):
            warn(f"split.{key} is ignored, since with --test-file the two files give the sizes.")
        amounts |= given
    elif sampling.tested == ALL and not trains and amounts["test"] is not None:
        warn("split.test is ignored, since all rows are tested. To use it, pass --no-resample.")
    sizing = partial(sizes_of, sampling=sampling, trains=trains, **amounts)
    return dealer(source, sampling, sizing, cell.split["leakage"] or False)


def other_splits(
    cells: Sequence[tuple[Setting, Cell]], methods: Sequence[Method[Any, Any]]
) -> list[dict[str, Any]]:
    """For each, the keys of [split] that change. All data sets share them, and need the column."""
    files, found = [cell.source.fixed for _, cell in cells], []
    refits = any(REFIT in method.needs for method in methods)
    resamples = any(setting.split.get(RESAMPLE) for setting, _ in cells)
    for key, column in files[0].could_split_by.items() if files[0] else ():
        everywhere = all(rows and rows.could_split_by.get(key) == column for rows in files)
        if everywhere and not (key == TIME and (refits or resamples)):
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
