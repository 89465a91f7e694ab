"""The registry of splits, and the keys of [split]."""

from typing import Any, Literal

from ..core.errors import InputError
from ..core.parameters import Name
from ..core.rows import GROUP
from ..core.source import Source
from ..core.split import Dealer, Split
from .by_group import BY_GROUP
from .by_row import BY_ROW
from .by_time import BY_TIME, SHUFFLED
from .sizes import with_training, without_training

Leakage = bool | Literal["groups"]

SPLITS = (BY_TIME, SHUFFLED, BY_GROUP, BY_ROW)  # the first that suits the rows is taken


def split_with_training(
    source: Source,
    split: Split = BY_ROW,
    *,
    test: Any = 0.1,
    calibration: Any = 0.2,
    leakage: Leakage = False,
    group: Name = None,
    time: Name = None,
    time_format: str | None = None,
) -> Dealer:
    """`leakage` makes a deliberate mistake. The source has already read the keys after it."""
    if leakage == "groups" and source.unit != GROUP:
        raise InputError('leakage = "groups" needs groups. Name their column with --group.')
    sizes = with_training(source.count, test, calibration, source.unit)
    return split.dealer(source, sizes, leakage)


def split_without_training(
    source: Source,
    split: Split = BY_ROW,
    *,
    test: Any = None,
    calibration: Any = 0.5,
    group: Name = None,
    time: Name = None,
    time_format: str | None = None,
) -> Dealer:
    sizes = without_training(source.count, test, calibration, source.unit)
    return split.dealer(source, sizes, False)
