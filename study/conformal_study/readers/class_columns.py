"""Which columns of a file hold probabilities, and of which class. A doubtful match is refused."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.errors import InputError, listing, warn
from ..core.probabilities import RESCALED_WITHIN, UNTOUCHED_WITHIN
from ..core.schema import Schema
from . import typed
from .labels import FOR_REGRESSION, Classes, is_number
from .sheet import Sheet, SheetColumn, name_key

_FEWEST_ROWS = 20  # in fewer, any column may fit the others by chance
_NAME_THEM = "Name each column for its class: in a file's header, or for an array with --columns"
_BINARY = (["0", "1"], ["-1", "1"], ["false", "true"], ["no", "yes"])


def probability_columns(
    sheet: Sheet, available: list[str], classes: Classes, labels: SheetColumn, logits: bool
) -> list[str]:
    match = by_name(available, classes) if sheet.named else None
    if match:
        prefix, named = match
        seen = [column for column, key in named.items() if key in classes.keys]
        # A class that no row has still has a column: one of those that complete the sum to 1.
        others = [c for c in named if c not in seen and _numbers(sheet, c, logits) is not None]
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
        refuse_partial_match(numeric, classes, labels)
    if not numeric:
        for column in available:
            sheet.cells(column)  # refuses lists, which are then likely the probabilities
    if not numeric or (logits and sheet.named and len(numeric) not in (1, len(classes.keys))):
        raise InputError(
            f"No columns of {sheet.name} are named for the classes ({listing(classes.names)}) or "
            "plainly hold their probabilities. List them with --columns; for logits add --logits. "
            f"{FOR_REGRESSION}"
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
    with suppress(InputError):  # a fault in a column that is no class does not matter
        return sheet.numbers(column) if _could_be_class(sheet, column, logits) else None
    return None


def _fits(values: Floats, known: Floats, logits: bool) -> bool:
    """Probabilities sum to 1 better with it. Logits have no sum, so their range must do."""
    if logits:
        return _are_like_logits(values, known)
    without, together = (np.abs(known.sum(axis=1) + extra - 1).max() for extra in (0, values))
    return bool(together < without / 10)


def match_columns(
    p: Floats, names: Sequence[str], listed: bool, classes: Classes, labels: SheetColumn
) -> tuple[Ints, tuple[str, ...]]:
    """Each class's column, and the class name of each column. The user `listed` the names."""
    match = by_name(names, classes)
    if match is None or len(match[1]) < len(names):
        if names and not all(map(is_number, classes.keys)):
            refuse_partial_match(names, classes, labels)
        positions, class_names = _by_position(p, classes, labels)
        guessed = bool(names) and not listed
        if _another_order_fits(p, classes, positions):
            doubt = (
                "The probabilities fit the labels clearly better with the columns in another order."
            )
            if guessed:
                raise InputError(f"{doubt} List them in the order of the classes with --columns.")
            warn(f"{doubt} The model may be that bad. {_NAME_THEM}.")
        elif guessed:
            warn(f"Columns {listing(names)} are taken as the classes {listing(class_names)}.")
        return positions, class_names
    keys = list(match[1].values())
    spelt = dict(zip(classes.keys, classes.names, strict=True))
    return np.array([keys.index(key) for key in classes.keys]), tuple(spelt.get(k, k) for k in keys)


def check_lone_column(p: Floats, names: list[str], classes: Classes) -> None:
    certain = bool(names) and classes.key(names[0]) in classes.keys
    if not certain and _another_order_fits(p, classes, np.arange(2)):
        raise InputError(
            "The one column fits the other class clearly better. Name it exactly as its class, "
            f"{' or '.join(classes.names)}; for an array, give that name with --columns."
        )


def warn_of_unrelated(p: Floats, y: Ints) -> None:
    """Labels of other rows still give valid sets, so no verdict would show the mistake."""
    own = p[np.arange(len(y)), y]
    gain = own.mean() - p.mean(axis=0)[y].mean()
    if len(y) >= 200 and gain < 3 * own.std() / np.sqrt(len(y)):
        warn(
            "The probabilities fit the labels hardly better than chance. Check that both are of "
            "the same rows, in the same order."
        )


def _by_prefix(columns: Sequence[str], classes: Classes) -> dict[str, dict[str, str]]:
    """For each prefix under which a column names a class: all that it names, by column."""
    keys = set(classes.keys)
    prefixes = {
        name[:cut]
        for name in map(classes.fold, columns)
        for cut in range(len(name))
        if classes.key(name[cut:]) in keys and not _splits_word(name, cut)
    }
    return {
        prefix: {
            column: classes.key(name[len(prefix) :])
            for column in columns
            if (name := classes.fold(column)).startswith(prefix) and name != prefix
        }
        for prefix in sorted(prefixes)
    }


def _splits_word(name: str, cut: int) -> bool:
    """Whether the cut falls inside a number, or before a space that the label would swallow."""
    return name[cut] == " " or (cut > 0 and name[cut - 1 : cut + 1].isdigit())


def by_name(columns: Sequence[str], classes: Classes) -> tuple[str, dict[str, str]] | None:
    """The one prefix under which every class has a column, and what it names."""
    complete = {
        prefix: named
        for prefix, named in _by_prefix(columns, classes).items()
        if set(classes.keys) <= set(named.values())
    }
    if len(complete) > 1:
        choices = " or ".join(f"'{prefix}{classes.names[0]}'" for prefix in complete)
        raise InputError(
            f"Several sets of columns are named for the classes, such as {choices}. "
            "Choose one with --columns."
        )
    for named in complete.values():
        for key in classes.keys:
            if len(twins := [column for column in named if named[column] == key]) > 1:
                raise InputError(f"Columns {listing(twins)} name the same class. Rename them.")
    return next(iter(complete.items()), None)


def refuse_partial_match(columns: Sequence[str], classes: Classes, labels: SheetColumn) -> None:
    """Where names fit some classes only, a match by position would be a guess."""
    for named in _by_prefix(columns, classes).values():
        lacking = [i for i, key in enumerate(classes.keys) if key not in named.values()]
        if len(classes.keys) - len(lacking) >= min(2, len(columns) - 1):
            labels.sheet.refuse(
                classes.codes == lacking[0],
                f"no column is named for the label '{classes.names[lacking[0]]}'; there are "
                f"{listing(columns)}. Correct the label, or name a column for it",
            )


def _by_position(p: Floats, classes: Classes, labels: SheetColumn) -> tuple[Ints, tuple[str, ...]]:
    """Each class's column where no names tell, and the class name of each column."""
    width, keys = p.shape[1], classes.keys
    whole = [int(key) for key in keys if is_number(key) and "." not in key]
    if len(set(whole)) == len(keys) and whole[0] >= 0 and whole[-1] < width:
        if whole[0] > 0:
            raise InputError(
                f"The labels run from {whole[0]} to {whole[-1]} and there are {width} columns, so "
                f"they may count from 0 or from 1. {_NAME_THEM}."
            )
        return np.array(whole), tuple(map(str, range(width)))
    if len(keys) != width:
        indices = set(map(str, range(width)))
        outside = next(i for i, key in enumerate(keys) if key not in indices)
        labels.sheet.refuse(
            classes.codes == outside,
            f"label '{classes.names[outside]}' is not a column index from 0 to {width - 1}, and "
            f"{len(keys)} different labels do not match {width} columns in order. {_NAME_THEM}",
        )
    in_order, rows = np.arange(width), np.flatnonzero(classes.codes >= 0)
    # The label −1 may mean that there is none, and the columns would then count from the next.
    doubtful = not all(map(is_number, keys)) or (keys[0].startswith("-") and keys != ["-1", "1"])
    if doubtful and any(_best_columns(p, classes, in_order, rows) != in_order):
        raise InputError(
            "No column is named for a class, and the probabilities do not fit the labels in "
            f"sorted order ({listing(classes.names)}). {_NAME_THEM}."
        )
    warn(f"The columns are taken to be the classes {listing(classes.names)}, in that order.")
    return in_order, classes.names


def _another_order_fits(p: Floats, classes: Classes, columns: Ints) -> bool:
    """Whether other columns give the labels more probability, by four standard errors.

    Half of the rows choose them and the others judge, or chance would always find some.
    """
    rows = np.flatnonzero(classes.codes >= 0)
    best = _best_columns(p, classes, columns, rows[::2])
    judging, labels = rows[1::2], classes.codes[rows[1::2]]
    gain = p[judging, best[labels]] - p[judging, columns[labels]]
    return bool(gain.sum() > 4 * np.sqrt(gain @ gain))


def _best_columns(p: Floats, classes: Classes, columns: Ints, rows: Ints) -> Ints:
    """The column for each class that gives `rows` the most probability; `columns` in a tie."""
    labels, codes = classes.codes[rows], range(len(columns))
    totals = np.array([p[rows[labels == code]].sum(axis=0, dtype=float) for code in codes])
    totals[codes, columns] += 1e-9
    if len(set(favourites := totals.argmax(axis=1))) == len(columns):
        return favourites
    from scipy.optimize import linear_sum_assignment  # it is slow to import

    return linear_sum_assignment(totals, maximize=True)[1]


def _joins(before: str, after: str) -> bool:
    """Whether two characters belong to one word or one number."""
    return bool(before) and ((before + after).isalpha() or (before + after).isdigit())


def class_of_lone_column(column: str | None, classes: Classes) -> int:
    """Which of two classes a single column gives the probability of."""
    if len(classes.names) != 2:
        raise InputError(
            f"One column of probabilities serves two classes, but the labels have "
            f"{len(classes.names)}: {listing(classes.names)}. For a file of features, use --table. "
            f"{FOR_REGRESSION}"
        )
    name = classes.fold(column or "").rstrip(")]")
    named = [
        index
        for index, key in enumerate(classes.keys)
        if key and name.endswith(key) and not _joins(name.removesuffix(key)[-1:], key[0])
    ]
    if named:
        return max(named, key=lambda index: len(classes.keys[index]))
    if classes.keys in _BINARY:
        return 1
    first, second = classes.names
    raise InputError(
        f"The one column may be the probability of '{first}' or of '{second}'. Name it for its "
        f"class, such as p_{second}; for an array, pass --columns {second}."
    )
