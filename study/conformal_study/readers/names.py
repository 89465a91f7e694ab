"""Columns whose cells are names, such as ids and codes. Unlike labels, 3.1 and 3.10 are two."""

import re
from functools import lru_cache

import numpy as np
import pandas as pd

from ..core.arrays import Ints
from ..core.rows import Column
from .labels import label_key, label_order
from .numerals import MISSING
from .sheet import name_key, tidy
from .typed import is_categorical

_ABSENT = "\0"  # in place of a missing name; no file holds it


def distinct_names(cells: pd.Series) -> Column:
    """Spaces, letter case and a closing .0 are ignored. A missing cell has the code −1."""
    rows, values = pd.factorize(cells)
    if is_categorical(cells):  # each category is a name, however it is spelt
        exact = [str(value) for value in values]
        plain = [_plain(text) for text in exact]
        spellings = plain if len(set(plain)) == len(plain) else exact
    else:
        spellings = [_plain(value) for value in values]
        commonest: dict[str, str] = {}
        for index in np.argsort(-np.bincount(rows[rows >= 0]), kind="stable"):
            commonest.setdefault(name_key(spellings[index]), spellings[index])
        spellings = _known([commonest[name_key(text)] for text in spellings])
    names = sorted(set(spellings) - {_ABSENT}, key=lambda name: (label_order(name), name))
    return _coded(rows, spellings, names)


def distinct_ids(cells: pd.Series) -> Column:
    """Ids stay as typed, but for spaces around them. A missing cell has the code −1."""
    rows, values = pd.factorize(cells)
    if is_categorical(cells) or cells.dtype.kind in "iu":  # nothing to tidy, and none is NA
        ids = [str(value) for value in values]
        return _coded(rows, ids, sorted(set(ids)))
    ids = _known([str(value).strip() for value in values])
    return _coded(rows, ids, sorted(set(ids) - {_ABSENT}, key=lambda id: (name_key(id), id)))


def known_names(values: list[object], names: tuple[str, ...], missing: str) -> list[str]:
    """The one of `names` that each value means, or else its own spelling, or `missing`."""
    exact, by_key, by_number = _lookups(names)
    new: dict[str, str] = {}

    def name_of(value: object) -> str:
        key = name_key(text := _plain(value))
        if str(value) in exact:
            return str(value)
        # A frame has the number 7 where a file had the text 007.
        alike = by_key.get(_day(key)) or (
            not isinstance(value, str) and by_number.get(label_key(value))
        )
        if alike and len(alike) == 1:
            return alike[0]
        return missing if key in MISSING else new.setdefault(key, text)

    return list(map(name_of, values))


@lru_cache(maxsize=64)
def _lookups(names: tuple[str, ...]) -> tuple[set[str], dict[str, list[str]], dict[str, list[str]]]:
    by_key: dict[str, list[str]] = {}
    by_number: dict[str, list[str]] = {}
    for name in names:
        by_key.setdefault(_day(name_key(name)), []).append(name)
        by_number.setdefault(label_key(name), []).append(name)
    return set(names), by_key, by_number


def _day(key: str) -> str:
    """A frame has a time stamp at midnight where a file had a date."""
    return key.removesuffix("+00:00").removesuffix(" 00:00:00")


def _plain(value: object) -> str:
    return re.sub(r"^([+-]?\d+)[.,]0$", r"\1", tidy(value))


def _known(spellings: list[str]) -> list[str]:
    """NA is a name, such as Namibia's, where at least half of the others are two capitals too."""
    missing = {text for text in spellings if name_key(text) in MISSING}
    others = set(spellings) - missing
    codes = sum(bool(re.fullmatch("[A-Z]{2}", text)) for text in others)
    if codes and 2 * codes >= len(others):
        missing.discard("NA")
    return [_ABSENT if text in missing else text for text in spellings]


def _coded(rows: Ints, spellings: list[str], names: list[str]) -> Column:
    position = {name: index for index, name in enumerate(names)}
    codes = np.array([*(position.get(text, -1) for text in spellings), -1], dtype=np.intp)
    return Column(codes[rows], tuple(names))
