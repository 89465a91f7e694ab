"""How many rows train, calibrate and are tested."""

import math
from typing import Any

from ..core.draw import Sizes
from ..core.errors import InputError
from ..core.rank_rule import as_typed


def with_training(rows: int, test: Any, calibration: Any) -> Sizes:
    """`test` is taken from all rows and `calibration` from the rest; what remains trains."""
    tested = _amount("test", test, rows)
    if tested >= rows:
        raise _no_rows("test", test, "calibration or training", rows)
    calibrating = _amount("calibration", calibration, rows - tested)
    if calibrating >= rows - tested:
        raise _no_rows("calibration", calibration, "training", rows - tested)
    return Sizes(rows - tested - calibrating, calibrating, tested)


def without_training(rows: int, test: Any, calibration: Any) -> Sizes:
    """`calibration` is taken from all rows, and the rest is tested, up to `test`."""
    calibrating = _amount("calibration", calibration, rows)
    if calibrating >= rows:
        raise _no_rows("calibration", calibration, "test", rows)
    most = rows if test is None else _amount("test", test, rows)
    return Sizes(0, calibrating, min(rows - calibrating, most))


def _amount(part: str, value: Any, rows: int) -> int:
    is_count = type(value) is int and value >= 0
    if not (is_count or (type(value) is float and 0 <= value < 1)):
        raise InputError(
            f"split.{part} cannot be {value!r}: give a whole number of rows, such as 500, "
            "or a share between 0 and 1, such as 0.2."
        )
    amount = value if is_count else math.floor(as_typed(value) * rows)
    if amount == 0:
        raise _no_rows(part, value, part, rows)
    return amount


def _no_rows(part: str, value: Any, lacking: str, rows: int) -> InputError:
    return InputError(
        f"split.{part} = {value} leaves no {lacking} rows: there are {rows:,} rows to take it from."
    )
