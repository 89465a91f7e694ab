"""Which columns of a sheet hold probabilities, where the user has not listed them.

New rows may have one for a class that the calibration rows did not know, which is refused.
"""

from contextlib import suppress

import numpy as np

from ..core.arrays import Floats
from ..core.errors import InputError, listing
from ..core.probabilities import RESCALED_WITHIN, UNTOUCHED_WITHIN
from ..core.schema import Schema
from . import class_order, typed
from .labels import Classes
from .sheet import Sheet, SheetColumn, name_key

_FEWEST_ROWS = 20  # in fewer, any column may fit the others by chance


def probability_columns(
    sheet: Sheet, available: list[str], classes: Classes, labels: SheetColumn, logits: bool
) -> list[str]:
    match = class_order.by_name(available, classes) if sheet.named else None
    if match:
        prefix, named = match
        seen = [column for column, key in named.items() if key in classes.keys]
        # A class that no row has still has a column: one of those that complete the sum to 1.
        others = []
        for column in (column for column in named if column not in seen):
            with suppress(InputError):  # a fault in a column that is ignored does not matter
                if _could_be_class(sheet, column, logits):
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
    numeric = [column for column in available if _could_be_class(sheet, column, logits)]
    if sheet.named and len(numeric) > 1:
        class_order.refuse_partial_match(numeric, classes, labels)
    if not numeric:
        for column in available:
            sheet.cells(column)  # refuses lists, which are then likely the probabilities
    if not numeric or (logits and sheet.named and len(numeric) not in (1, len(classes.keys))):
        raise InputError(
            f"No columns of {sheet.name} are named for the classes ({listing(classes.names)}) or "
            "plainly hold their probabilities. List them with --columns; for logits add --logits."
        )
    return numeric


def _could_be_class(sheet: Sheet, column: str, logits: bool) -> bool:
    if typed.is_time(sheet.frame[column]) or typed.holds_lists(sheet.frame[column]):
        return False
    values = sheet.numbers(column)
    if values is None or np.isnan(values).all():
        return False
    if logits:
        return bool(np.any(values[np.isfinite(values)] % 1))  # whole numbers are ids or folds
    return not np.any((values < -1e-9) | (values > 1.02))


def _are_like_logits(values: Floats, known: Floats) -> bool:
    """In the range of the `known` ones, unlike a share or an amount."""
    values, known = values[np.isfinite(values)], np.ma.masked_invalid(known)
    if not len(values) or np.all((values >= 0) & (values <= 1)):
        return False
    low, high = known.min() - 3 * known.ptp(), known.max() + known.ptp()
    return bool(low <= values.min() and values.max() <= high)


def _is_unseen_class(values: Floats, known: Floats) -> bool:
    """No row has it, so its logits are low, unlike a column of each row's largest."""
    if not _are_like_logits(values, known):
        return False
    values, known = values[np.isfinite(values)], np.ma.masked_invalid(known)
    return bool(values.min() <= np.ma.median(known) and values.mean() < known.max(axis=1).mean())


def _sums(sheet: Sheet, columns: list[str]) -> Floats:
    return np.nansum([sheet.required_numbers(column) for column in columns], axis=0)


def _gap(sums: Floats) -> float:
    """How far the rows are from summing to 1."""
    return float(np.abs(np.where(sums == 0, 1, sums) - 1).max())  # 0 is a row that has none


def refuse_new_classes(known: Floats, sheet: Sheet, schema: Schema) -> None:
    """A new column is a class if it is named like the `known` ones, or its values fit theirs."""
    old = {*schema.columns, schema.label, *(how.column for how in schema.by)}
    if not (new := [column for column in sheet.columns if column not in old]):
        return
    old, prefix = set(map(name_key, old)), _prefix(schema)
    may_fit = _may_lack_one(known, schema.logits, bool(prefix))
    for column in (column for column in new if name_key(column) not in old):
        alike = prefix is not None and _is_named_alike(column, prefix, schema)
        if not (alike or may_fit) or (values := _numbers(sheet, column, schema.logits)) is None:
            continue
        if alike or _fits(values, known, schema.logits):
            raise InputError(
                f"Column '{column}' of {sheet.name} looks like that of a class, but the "
                f"calibration rows had only {listing(schema.classes)}. Calibrate again with the "
                "new model's outputs. If the column is no class, remove it."
            )


def _prefix(schema: Schema) -> str | None:
    """What stands before each class in its column's name. None if they are not named so."""
    prefix, *others = {name_key(c).removesuffix(name_key(n)) for n, c in schema.outputs.items()}
    return None if others else prefix


def _is_named_alike(column: str, prefix: str, schema: Schema) -> bool:
    """As p_fox is beside p_cat and p_dog, or p2 beside p0 and p1."""
    rest = name_key(column).removeprefix(prefix)
    if not name_key(column).startswith(prefix) or rest in map(name_key, schema.classes):
        return False
    numbered = rest.isdigit() and all(name.isdigit() for name in schema.classes)
    return numbered or not (prefix == "" or prefix[-1].isalnum())


def _may_lack_one(known: Floats, logits: bool, prefixed: bool) -> bool:
    enough = len(known) >= _FEWEST_ROWS
    if known.shape[1] == 1 or logits:
        return known.shape[1] > 1 and enough and not prefixed
    return bool((1 - known.sum(axis=1)).max() > (UNTOUCHED_WITHIN if enough else RESCALED_WITHIN))


def _numbers(sheet: Sheet, column: str, logits: bool) -> Floats | None:
    with suppress(InputError):  # a fault in a column that is only kept does not matter
        return sheet.numbers(column) if _could_be_class(sheet, column, logits) else None
    return None


def _fits(values: Floats, known: Floats, logits: bool) -> bool:
    """Probabilities sum to 1 better with it. Logits have no sum, so their range must do."""
    if logits:
        return _are_like_logits(values, known)
    without, together = (np.abs(known.sum(axis=1) + extra - 1).max() for extra in (0, values))
    return bool(together < without / 10)
