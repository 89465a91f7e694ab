"""The first file trains and calibrates, and every row of the second is tested."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.claims import SECOND_FILE
from ..core.draw import Draw, Sizes
from ..core.errors import InputError
from ..core.rows import GROUP, TEST_FILE, Rows
from ..core.source import Source
from ..core.split import Dealer, Split
from ..core.streams import Streams
from . import by_group, by_row


def pooled(source: Source, sizes: Sizes, leakage: object) -> Dealer:
    """The yardstick: the rows or groups of both files, dealt at random at the same sizes."""
    return (by_group if source.unit == GROUP else by_row).dealer(source, sizes, leakage)


def dealer(source: Source, sizes: Sizes, leakage: object) -> Dealer:
    if leakage == "groups":
        raise InputError('leakage = "groups" cannot go with --test-file. Leave one of them out.')
    breaches = pooled(source, sizes, leakage).breaches | {SECOND_FILE}
    return Dealer(sizes, partial(_deal, sizes, bool(leakage)), breaches)


def _deal(sizes: Sizes, leakage: bool, rows: Rows, seeds: Sequence[Streams]) -> Draw:
    places = np.arange(len(rows))
    units = places if rows.groups is None else rows.groups
    first, second = np.split(places, [np.count_nonzero(units < sizes.train + sizes.calibration)])
    if not sizes.train:
        return Draw(rows.take(slice(0)), rows, first[None], second[None], seeds, given=True)
    trains = by_row.shuffled(sizes.train + sizes.calibration, seeds[0])[units[first]] < sizes.train
    train = seeds[0]("order of training rows").permutation(first[trains])
    dealt = rows.take(np.concatenate([train, first[~trains], second]))
    draw = Draw.in_order(dealt, len(train), len(first) - len(train), leakage, seeds)
    return replace(draw, given=True)


POOLED = Split("pooled", pooled, offers=TEST_FILE)
GIVEN = Split("given", dealer, "as the two files give them", TEST_FILE, False, POOLED.name)
