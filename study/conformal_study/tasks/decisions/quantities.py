"""What is measured of the rows that a method flags."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...core.arrays import Array, Bools, Floats, Ints
from ...core.claims import counted_under
from ...core.draw import Draw
from ...core.method import Trial
from ...core.outcome import Numbers
from ...core.quantity import HIGHER, LOWER, Aim, Phrases, Quantity, measured
from ...core.rows import Rows
from ...metrics.measurement import count_by
from .counts import Counts, levels_of, tested_counts

_CURVE_POINTS = 300


@dataclass(frozen=True)
class Flagged:
    """What a method does to the test rows of B seeds at A alphas."""

    positives: Ints  # (A, B): how many it flags
    negatives: Ints
    flags: Callable[[], Bools]  # (A, B, m); only subgroups need them


@dataclass(frozen=True)
class Confusion:
    caught: Array
    alarms: Array
    positives: Array  # of the test rows
    negatives: Array

    @classmethod
    def among(cls, test: Counts, caught: Array, alarms: Array) -> "Confusion":
        return cls(caught, alarms, test.positives[:, -1], test.negatives[:, -1])

    @classmethod
    def down_to(cls, whole: Counts, levels: Ints) -> "Confusion":
        """Of one sample, if it is flagged down to each of the `levels`."""
        return cls.among(whole, whole.positives[0, levels], whole.negatives[0, levels])

    @property
    def flagged(self) -> Array:
        return self.caught + self.alarms

    @property
    def rows(self) -> Array:
        return self.positives + self.negatives


def _recall(seen: Confusion) -> Floats:
    return seen.caught / np.where(seen.positives, seen.positives, np.nan)


def _false_alarms(seen: Confusion) -> Floats:
    return seen.alarms / np.where(seen.negatives, seen.negatives, np.nan)


def _false_share(seen: Confusion) -> Floats:
    return seen.alarms / np.maximum(seen.flagged, 1)


def _flagged(seen: Confusion) -> Floats:
    return seen.flagged / seen.rows


def _flags_none(seen: Confusion) -> Bools:
    return seen.flagged == 0


def _flags_all(seen: Confusion) -> Bools:
    return seen.flagged == seen.rows


NONE_FLAGGED = Quantity(
    "none_flagged",
    _flags_none,
    "the share of seeds in which no row is flagged",
    phrases=Phrases(happens="flags nothing"),
    with_error=False,
)
ALL_FLAGGED = Quantity(
    "all_flagged",
    _flags_all,
    "the share of seeds in which every row is flagged",
    phrases=Phrases(happens="flags every row"),
    with_error=False,
)
_losing_recall = partial(Aim, costs=("recall",), idle=(NONE_FLAGGED.name,), lenient=True)
RECALL = Quantity(
    "recall",
    _recall,
    "the share of the positives that are flagged",
    HIGHER,
    phrases=Phrases(
        amount="a recall of {share}",
        noun="recall",
        does="catches {value} of the positives",
        in_group="catches only {share} of the {units} positives {whose}",
    ),
    shown=True,
    compared=True,
    aim=Aim(
        "catch {side} {share} of the positives",
        ("false_alarms",),
        (NONE_FLAGGED.name, ALL_FLAGGED.name),
        among="positives",
        lenient=True,
    ),
)
FALSE_ALARMS = Quantity(
    "false_alarms",
    _false_alarms,
    "the share of the negatives that are flagged",
    LOWER,
    phrases=Phrases(
        amount="a false-alarm rate of {share}",
        noun="false-alarm rate",
        does="flags {value} of the negatives",
        in_group="flags {share} of the {units} negatives {whose}",
    ),
    shown=True,
    compared=True,
    digits=4,
    aim=_losing_recall("flag {side} {share} of the negatives", among="negatives"),
)
FDP = Quantity(
    "FDP",
    _false_share,
    "the share of the flags that are false, which is 1 − precision",
    LOWER,
    phrases=Phrases(amount="{share} of its flags false"),
    shown=True,
    aim=_losing_recall("have {side} {share} of the flags be false", among="flags"),
)
FLAGGED = Quantity(
    "flagged",
    _flagged,
    "the share of all rows that are flagged",
    phrases=Phrases(amount="{share} of the rows flagged"),
    shown=True,
    aim=_losing_recall("flag {side} {share} of all rows"),
)
QUANTITIES = RECALL, FALSE_ALARMS, FDP, FLAGGED, NONE_FLAGGED, ALL_FLAGGED


def numbers_of_flags(
    flagged: Flagged, trial: Trial[Any], alphas: Sequence[float], quantities: Sequence[Quantity]
) -> Numbers:
    draw = trial.draw
    seen = Confusion.among(draw.once(tested_counts), flagged.positives, flagged.negatives)
    return Numbers(
        measured(seen, quantities),
        np.stack([seen.rows - seen.flagged, seen.flagged], axis=-1)[:, :, None],
        _by_subgroup(flagged.flags(), draw) if draw.held.subgroups else {},
        draw.held.once(_every_threshold) if draw.streams[0].seed == 0 else {},
    )


def _by_subgroup(flags: Bools, draw: Draw) -> dict[tuple[str, tuple[str, ...]], Array]:
    counted = {}
    for name, column in draw.held.subgroups.items():
        slots, in_file = draw.held.once(_slots, name)
        counts = np.empty((*flags.shape[:2], len(in_file), 3), np.int32)
        counts[..., :2] = count_by(slots.take(draw.test), flags, len(in_file))
        counts[..., 2] = in_file
        for quantity, own in zip((FALSE_ALARMS, RECALL), np.split(counts, 2, axis=2), strict=True):
            counted[counted_under(quantity.name, name), column.names] = own
    return counted


def _slots(rows: Rows, name: str) -> tuple[Ints, Ints]:
    """Each row's subgroup, first among the negatives and then among the positives; their sizes."""
    column = rows.subgroups[name]
    slots = column.codes + rows.y * len(column.names)
    return slots, np.bincount(slots, minlength=2 * len(column.names))


def _every_threshold(rows: Rows) -> dict[str, Array]:
    """The curve on which any threshold lies. Its points are closest where few rows are flagged."""
    whole = rows.once(levels_of).whole
    spaced = [space(1, whole.levels, _CURVE_POINTS) for space in (np.geomspace, np.linspace)]
    levels = np.unique(np.rint(spaced).astype(int))
    return measured(Confusion.down_to(whole, levels), [own for own in QUANTITIES if own.aim])


def picture(seeds: Mapping[str, Floats], facts: Mapping[str, Any]) -> str:
    """
    >>> seeds = {"recall": np.array([0.7, 0.9]), "false_alarms": np.array([0.01, 0.03])}
    >>> picture(seeds, {"positives": 50, "negatives": 950})
    'catches about 40 of the 50 positives, and raises 19 false alarms among the 950 negatives'
    """
    caught, alarms = (
        seeds[quantity.name].mean() * facts[among]
        for quantity, among in ((RECALL, "positives"), (FALSE_ALARMS, "negatives"))
    )
    return (
        f"catches about {_count(caught)} of the {facts['positives']:,} positives, and raises "
        f"{_count(alarms)} false alarms among the {facts['negatives']:,} negatives"
    )


def _count(mean: float) -> str:
    return f"{mean:.1f}" if 0.05 < mean < 1.5 else f"{mean:,.0f}"
