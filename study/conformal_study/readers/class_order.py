"""Which column holds the probability of which class. A doubtful match is refused."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.errors import InputError, listing, warn
from .labels import Classes, is_number
from .sheet import SheetColumn

_NAME_THEM = "Name each column for its class: in a file's header, or for an array with --columns."
_BINARY = (["0", "1"], ["-1", "1"], ["false", "true"], ["no", "yes"])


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
            warn(f"{doubt} The model may be that bad. {_NAME_THEM}")
        elif guessed:
            warn(f"Columns {listing(names)} are taken as the classes {listing(class_names)}.")
        return positions, class_names
    keys = list(match[1].values())
    spelt = dict(zip(classes.keys, classes.names, strict=True))
    return np.array([keys.index(key) for key in classes.keys]), tuple(spelt.get(k, k) for k in keys)


def match_lone_column(
    p: Floats, names: list[str], classes: Classes
) -> tuple[Ints, tuple[str, ...]]:
    certain = bool(names) and classes.key(names[0]) in classes.keys
    if not certain and _another_order_fits(p, classes, np.arange(2)):
        raise InputError(
            "The one column fits the other class clearly better. Name it exactly as its class, "
            f"{' or '.join(classes.names)}; for an array, give that name with --columns."
        )
    return np.arange(2), classes.names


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
            raise InputError(
                f"{labels.where(classes.first_row(lacking[0]))}: no column is named for the label "
                f"'{classes.names[lacking[0]]}'; there are {listing(columns)}. Correct the label, "
                "or name a column for it."
            )


def _by_position(p: Floats, classes: Classes, labels: SheetColumn) -> tuple[Ints, tuple[str, ...]]:
    """Each class's column where no names tell, and the class name of each column."""
    width, keys = p.shape[1], classes.keys
    whole = [int(key) for key in keys if is_number(key) and "." not in key]
    if len(set(whole)) == len(keys) and whole[0] >= 0 and whole[-1] < width:
        if whole[0] > 0:
            raise InputError(
                f"The labels run from {whole[0]} to {whole[-1]} and there are {width} columns, so "
                f"they may count from 0 or from 1. {_NAME_THEM}"
            )
        return np.array(whole), tuple(map(str, range(width)))
    if len(keys) != width:
        indices = set(map(str, range(width)))
        outside = [i for i, key in enumerate(keys) if key not in indices]
        raise InputError(
            f"{labels.where(classes.first_row(outside[0]))}: label '{classes.names[outside[0]]}' "
            f"is not a column index from 0 to {width - 1}, and {len(keys)} different labels do "
            f"not match {width} columns in order. {_NAME_THEM}"
        )
    in_order, rows = np.arange(width), np.flatnonzero(classes.codes >= 0)
    # The label −1 may mean that there is none, and the columns would then count from the next.
    doubtful = not all(map(is_number, keys)) or (keys[0].startswith("-") and keys != ["-1", "1"])
    if doubtful and any(_best_columns(p, classes, in_order, rows) != in_order):
        raise InputError(
            "No column is named for a class, and the probabilities do not fit the labels in "
            f"sorted order ({listing(classes.names)}). {_NAME_THEM}"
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
    from scipy.optimize import linear_sum_assignment
    from scipy.sparse import csr_array

    shape = len(columns), len(p)
    totals = csr_array((np.ones(len(rows)), (classes.codes[rows], rows)), shape) @ p
    totals[np.arange(len(columns)), columns] += 1e-9
    return linear_sum_assignment(totals, maximize=True)[1]


def _joins(before: str, after: str) -> bool:
    """Whether two characters belong to one word or one number."""
    return bool(before) and ((before + after).isalpha() or (before + after).isdigit())


def class_of_lone_column(column: str | None, classes: Classes) -> int:
    """Which of two classes a single column gives the probability of."""
    if len(classes.names) != 2:
        raise InputError(
            f"One column of probabilities serves two classes, but the labels have "
            f"{len(classes.names)}: {listing(classes.names)}. For a file of features, use --table."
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
