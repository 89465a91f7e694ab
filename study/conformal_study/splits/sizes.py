"""How many rows, or groups, train, calibrate and are tested."""

import math
from typing import Any

from ..core.draw import Sizes
from ..core.errors import InputError
from ..core.rank_rule import as_typed
from ..core.sampling import ALL, Sampling

_MOST_DRAWN = 10**7


def sizes_of(count: int, *, sampling: Sampling, trains: bool, test: Any, calibration: Any) -> Sizes:
    """For `count` rows or groups, from the keys `test` and `calibration`.

    With training, `test` is taken from all and `calibration` from the rest, and what remains
    trains. Without it, `calibration` is taken from all, and the rest is tested, up to `test`.

    >>> sizes_of(1000, sampling=Sampling(), trains=True, test=0.1, calibration=0.2)
    Sizes(train=720, calibration=180, test=100)
    """
    unit, tests_all = sampling.unit, sampling.tested == ALL
    if trains:
        tested = _amount("test", test, count, unit)
        if tested >= count:
            raise _none_left("test", test, "calibration or training", count, unit)
        calibrating = _amount("calibration", calibration, count - tested, unit)
        if calibrating >= count - tested:
            raise _none_left("calibration", calibration, "training", count - tested, unit)
        return Sizes(count - tested - calibrating, calibrating, tested + tests_all * calibrating)
    calibrating = _amount("calibration", calibration, count, unit)
    if tests_all:  # so more than there are may calibrate
        if calibrating > max(count, _MOST_DRAWN):
            raise InputError(f"split.calibration can be at most {max(count, _MOST_DRAWN):,}.")
        return Sizes(0, calibrating, count)
    if calibrating >= count:
        raise _none_left("calibration", calibration, "test", count, unit)
    most = count if test is None else _amount("test", test, count, unit)
    return Sizes(0, calibrating, min(count - calibrating, most))


def _amount(part: str, value: Any, count: int, unit: str) -> int:
    is_count = type(value) is int and value >= 0
    if not (is_count or (type(value) is float and 0 <= value < 1)):
        raise InputError(
            f"split.{part} cannot be {value!r}: give a whole number of {unit}s, such as 500, "
            "or a share between 0 and 1, such as 0.2."
        )
    amount = value if is_count else math.floor(as_typed(value) * count)
    if amount == 0:
        raise _none_left(part, value, part, count, unit)
    return amount


def _none_left(part: str, value: Any, lacking: str, count: int, unit: str) -> InputError:
    return InputError(
        f"split.{part} = {value} leaves no {lacking} {unit}s: there are {count:,} {unit}s to take "
        "it from."
    )
