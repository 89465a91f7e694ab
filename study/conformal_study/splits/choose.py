"""The registry of splits, and the keys of [split]."""

from typing import Annotated, Any, Literal

from annotated_types import Ge, Le

from ..core.errors import InputError, warn
from ..core.parameters import Name
from ..core.rows import GROUP
from ..core.source import Source
from ..core.split import Dealer, Split
from .by_file import GIVEN, POOLED
from .by_group import BY_GROUP
from .by_row import BY_ROW
from .by_time import BY_TIME, SHUFFLED
from .sizes import with_training, without_training

Leakage = bool | Literal["groups"]
Horizon = Annotated[int, Ge(1), Le(10**9)] | None
_TEST_SHARE, _HALF = 0.1, 0.5

# The first that suits the rows is taken.
SPLITS = (GIVEN, POOLED, BY_TIME, SHUFFLED, BY_GROUP, BY_ROW)


def split_with_training(
    source: Source,
    split: Split = BY_ROW,
    *,
    test: Any = _TEST_SHARE,
    calibration: Any = 0.2,
    leakage: Leakage = False,
    group: Name = None,
    time: Name = None,
    time_format: str | None = None,
    cutoff: Name = None,
    horizon: Horizon = None,
) -> Dealer:
    """`leakage` makes a deliberate mistake. The source has already read the keys after it."""
    if leakage == "groups" and source.unit != GROUP:
        raise InputError('leakage = "groups" needs groups. Name their column with --group.')
    if source.second:
        _warn_if_set("test", test != _TEST_SHARE)
        test = source.second.sample.size
    sizes = with_training(source.count, test, calibration, source.unit)
    return split.dealer(source, sizes, leakage)


def split_without_training(
    source: Source,
    split: Split = BY_ROW,
    *,
    test: Any = None,
    calibration: Any = _HALF,
    group: Name = None,
    time: Name = None,
    time_format: str | None = None,
    cutoff: Name = None,
    horizon: Horizon = None,
) -> Dealer:
    if source.second:
        _warn_if_set("test", test is not None)
        _warn_if_set("calibration", calibration != _HALF)
        test, calibration = None, source.count - source.second.sample.size
    sizes = without_training(source.count, test, calibration, source.unit)
    return split.dealer(source, sizes, False)


def _warn_if_set(key: str, is_set: bool) -> None:
    if is_set:
        warn(f"split.{key} is ignored, since with --test-file the two files give the sizes.")
