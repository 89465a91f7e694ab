"""Which columns of a sheet hold probabilities, where the user has not listed them."""

from contextlib import suppress

import numpy as np

from ..core.arrays import Floats
from ..core.errors import InputError, listing
from ..core.probabilities import UNTOUCHED_WITHIN
from . import matching, typed
from .labels import Classes, LabelColumn
from .sheet import Sheet


def probability_columns(
    sheet: Sheet, available: list[str], classes: Classes, labels: LabelColumn, logits: bool
) -> list[str]:
    match = matching.by_name(available, classes) if sheet.named else None
    if match:
        prefix, named = match
        seen = [column for column, key in named.items() if key in classes.keys]
        # A class that no row has still has a column: one of those that complete the sum to 1.
        others = []
        for column in (column for column in named if column not in seen):
            with suppress(InputError):  # a fault in a column that is ignored does not matter
                if could_be_class(sheet, column, logits):
                    others.append(column)
        if logits and prefix and others:  # such as logit_max; logits have no sum that could tell
            raise InputError(
                f"No row has the class of column {listing(others)}, so it may be no class at all. "
                "List the columns of logits with --columns."
            )
        if logits and others:
            known = sheet.matrix(seen)
            seen += [c for c in others if _is_unseen_class(sheet.required_numbers(c), known)]
        elif not logits and _gap(sums := _sums(sheet, seen)) > UNTOUCHED_WITHIN:
            options = [[], others, *([other] for other in others)]
            seen += min(options, key=lambda option: _gap(sums + _sums(sheet, option)))
        return [column for column in named if column in seen]
    numeric = [column for column in available if could_be_class(sheet, column, logits)]
    if sheet.named and len(numeric) > 1:
        matching.refuse_partial_match(numeric, classes, labels)
    if not numeric:
        for column in available:
            sheet.cells(column)  # refuses lists, which are then likely the probabilities
    if not numeric or (logits and sheet.named and len(numeric) not in (1, len(classes.keys))):
        raise InputError(
            f"No columns of {sheet.name} are named for the classes ({listing(classes.names)}) or "
            "plainly hold their probabilities. List them with --columns; for logits add --logits."
        )
    return numeric


def could_be_class(sheet: Sheet, column: str, logits: bool) -> bool:
    if typed.is_time(sheet.frame[column]) or typed.holds_lists(sheet.frame[column]):
        return False
    values = sheet.numbers(column)
    if values is None or np.isnan(values).all():
        return False
    if logits:
        return bool(np.any(values[np.isfinite(values)] % 1))  # whole numbers are ids or folds
    return not np.any((values < -1e-9) | (values > 1.02))


def are_like_logits(values: Floats, known: Floats) -> bool:
    """In the range of the `known` ones, unlike a share or an amount."""
    values, known = values[np.isfinite(values)], np.ma.masked_invalid(known)
    if not len(values) or np.all((values >= 0) & (values <= 1)):
        return False
    low, high = known.min() - 3 * known.ptp(), known.max() + known.ptp()
    return bool(low <= values.min() and values.max() <= high)


def _is_unseen_class(values: Floats, known: Floats) -> bool:
    """No row has it, so its logits are low, unlike a column of each row's largest."""
    if not are_like_logits(values, known):
        return False
    values, known = values[np.isfinite(values)], np.ma.masked_invalid(known)
    return bool(values.min() <= np.ma.median(known) and values.mean() < known.max(axis=1).mean())


def _sums(sheet: Sheet, columns: list[str]) -> Floats:
    return np.nansum([sheet.required_numbers(column) for column in columns], axis=0)


def _gap(sums: Floats) -> float:
    """How far the rows are from summing to 1."""
    return float(np.abs(np.where(sums == 0, 1, sums) - 1).max())  # 0 is a row that has none
