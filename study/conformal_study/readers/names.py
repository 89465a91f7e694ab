"""Columns whose cells are names, such as ids and codes. Unlike labels, 3.1 and 3.10 are two."""

import re

import numpy as np
import pandas as pd

from ..core.arrays import Ints
from ..core.rows import Column
from .labels import label_order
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
    if is_categorical(cells):
        ids = [str(value) for value in values]
        return _coded(rows, ids, sorted(set(ids)))
    ids = _known([str(value).strip() for value in values])
    return _coded(rows, ids, sorted(set(ids) - {_ABSENT}, key=lambda id: (name_key(id), id)))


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
