"""The [split] table of a cell, and the design that it asks for."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from annotated_types import Ge, Le

from ..core.errors import InputError, warn
from ..core.parameters import Name, plain, with_defaults
from ..core.rows import CUTOFF, GROUP, HORIZON, RESAMPLE, ROW, TEST_FILE, TIME, WEIGHTS
from ..core.sampling import ALL, HELD_OUT, LATEST, ORDER, SECOND, UNDIVIDED, Sampling
from ..core.source import Source
from ..splits.dealing import Dealer, dealer, sizes_of, undivided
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
_FEWEST_UNITS = 2  # that a share must leave, so that one is left after rounding


def split_keys(
    *,
    test: Any = None,
    calibration: Any = None,
    leakage: bool | Literal["groups"] | None = None,
    group: Name | Literal[False] = None,
    time: Name | Literal[False] = None,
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
        return undivided(source)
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


def with_keys(task: Task, cell: Setting, **keys: Any) -> Setting:
    """A cell of a file or of a user's generator, with other keys of [split]."""
    offers = {key for key in (WEIGHTS, TEST_FILE) if cell.data.get(key) is not None}
    return with_sampling(task, replace(cell, split=cell.split | keys), cell.trains, offers)


def as_shares(cell: Setting, count: int, units: int) -> dict[str, float]:
    """The cell's sizes, which count `count` rows or groups, for so many other `units` instead."""
    shares, rest = {}, float(count)
    for key in (key for key in ("test", "calibration") if cell.split[key]):
        share = cell.split[key] / rest if type(cell.split[key]) is int else cell.split[key]
        if type(share) is float and 0 < share < 1:  # any other is refused when the rows are dealt
            shares[key] = max(share, _FEWEST_UNITS * count / rest / units)
            rest *= 1 - share * cell.trains
    return shares
