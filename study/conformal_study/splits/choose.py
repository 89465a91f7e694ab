"""The keys of [split], and the way of dealing that suits a source's rows."""

from collections.abc import Callable
from typing import Any, Literal

from ..core.draw import Sizes, Split
from ..core.errors import InputError
from ..core.parameters import Name
from ..core.rows import GROUP, ROW, SHUFFLED, TIME
from ..core.source import Source
from . import by_group, by_row, by_time
from .sizes import with_training, without_training

Leakage = bool | Literal["groups"]

SPLITS: dict[str, Callable[[Source, Sizes, Leakage], Split]] = {
    ROW: by_row.split,
    GROUP: by_group.split,
    TIME: by_time.split,
    SHUFFLED: by_time.shuffled,
}


def split_with_training(
    source: Source,
    order: str = "",
    *,
    test: Any = 0.1,
    calibration: Any = 0.2,
    leakage: Leakage = False,
    group: Name = None,
    time: Name = None,
    time_format: str | None = None,
) -> Split:
    """`leakage` makes a deliberate mistake. The source has already read the keys after it."""
    if leakage == "groups" and source.unit != GROUP:
        raise InputError('leakage = "groups" needs groups. Name their column with --group.')
    sizes = with_training(source.count, test, calibration, source.unit)
    return SPLITS[order or source.unit](source, sizes, leakage)


def split_without_training(
    source: Source,
    order: str = "",
    *,
    test: Any = None,
    calibration: Any = 0.5,
    group: Name = None,
    time: Name = None,
    time_format: str | None = None,
) -> Split:
    sizes = without_training(source.count, test, calibration, source.unit)
    return SPLITS[order or source.unit](source, sizes, False)
