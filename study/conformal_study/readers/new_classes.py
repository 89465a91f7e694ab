"""A class that a later file has a column for, and that the calibration rows did not know."""

from contextlib import suppress

import numpy as np

from ..core.arrays import Floats
from ..core.errors import InputError, listing
from ..core.probabilities import RESCALED_WITHIN, UNTOUCHED_WITHIN
from ..core.schema import Schema
from .columns import are_like_logits, could_be_class
from .sheet import Sheet, name_key

_FEWEST_ROWS = 20  # in fewer, any column may fit the others by chance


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
        return sheet.numbers(column) if could_be_class(sheet, column, logits) else None
    return None


def _fits(values: Floats, known: Floats, logits: bool) -> bool:
    """Probabilities sum to 1 better with it. Logits have no sum, so their range must do."""
    if logits:
        return are_like_logits(values, known)
    without, together = (np.abs(known.sum(axis=1) + extra - 1).max() for extra in (0, values))
    return bool(together < without / 10)
