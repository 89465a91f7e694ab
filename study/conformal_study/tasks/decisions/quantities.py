"""What is measured of the rows that a method flags."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...core.arrays import Array, Bools, Floats, Ints
from ...core.claims import Claim, counted_under, seeds_in
from ...core.draw import Draw
from ...core.method import Numbers, Trial
from ...core.quantity import HIGHER, LOWER, TESTED, Aim, Phrases, Quantity, measured
from ...core.rows import Rows
from ...metrics.measurement import Observed, count_by, tested_groups
from ...metrics.noise import Rate
from ...metrics.user_metrics import LABELS, Value
from ..risks import as_whole_seeds, curve_rows, subgroup_totals, with_users_metrics
from .counts import Counts, levels_of, tested_counts

_CURVE_POINTS = 300


@dataclass(frozen=True)
class Flagged:
    """What a method does to the test rows of B seeds at A alphas."""

    positives: Ints  # (A, B): how many it flags
    negatives: Ints
    flags: Callable[[], Bools]  # (A, B, m); most studies need only their numbers
    subgroup_claim: Claim | None = None  # if each subgroup has a threshold of its own


@dataclass(frozen=True)
class Confusion:
    caught: Array
    alarms: Array
    positives: Array  # of the test rows
    negatives: Array
    # The same if each group counts the same among the positives, and among the negatives.
    by_group: "Confusion | None" = None

    @classmethod
    def of_rows(cls, flags: Bools, positive: Array, negative: Array) -> "Confusion":
        """The last two (B, m) say what each row counts for as a positive, and as a negative."""
        sums = (flags * positive, flags * negative, positive, negative)
        caught, alarms, positives, negatives = (own.sum(axis=-1) for own in sums)
        return cls(caught=caught, alarms=alarms, positives=positives, negatives=negatives)

    @classmethod
    def of_counts(cls, counts: Array) -> "Confusion":
        """(A, B, 2 × subgroups, …): the negatives and the positives, left alone and flagged."""
        negatives, positives = np.split(counts[..., :2], 2, axis=2)
        return cls(positives[..., 1], negatives[..., 1], positives.sum(-1), negatives.sum(-1))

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
    seen = seen.by_group or seen
    return seen.caught / np.where(seen.positives, seen.positives, np.nan)


def _false_alarms(seen: Confusion) -> Floats:
    seen = seen.by_group or seen
    return seen.alarms / np.where(seen.negatives, seen.negatives, np.nan)


def _false_share(seen: Confusion) -> Floats:
    return seen.alarms / np.where(seen.flagged, seen.flagged, 1)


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
_losing_recall = partial(Aim, costs=("recall",), idle=(NONE_FLAGGED.name,))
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
    phrases=Phrases(
        amount="{share} of its flags false",
        noun="share of false flags",
        in_group="is wrong in {share} of its flags for the rows {whose}",
    ),
    shown=True,
    aim=_losing_recall(
        "have {side} {share} of the flags be false", among="flags", chosen=True, strict=True
    ),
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
    draw, observed = trial.draw, Observed(flagged, trial, np.array(alphas))
    rows = Confusion.among(draw.once(tested_counts), flagged.positives, flagged.negatives)
    first = draw.streams[0].seed == 0
    return Numbers(
        values=with_users_metrics(_as_they_count(rows, observed), observed, quantities),
        by_size=np.stack([rows.rows - rows.flagged, rows.flagged], axis=-1)[:, :, None],
        by_group=_by_subgroup(observed, alphas) if draw.held.subgroups else {},
        first_seed=draw.once(_every_threshold) | _units_tested(rows, observed) if first else {},
    )


def rates(flagged: Flagged, trial: Trial[Any]) -> dict[str, Rate]:
    flags, positive = flagged.flags()[:, 0], trial.draw.y_test
    return {
        RECALL.name: Rate(flags, among=positive),
        FALSE_ALARMS.name: Rate(flags, among=~positive),
        FDP.name: Rate(flags & ~positive, among=flags),
        FLAGGED.name: Rate(flags),
    }


def _flags(seen: Observed[Flagged]) -> Bools:
    return seen.outcome.flags()


def _as_they_count(rows: Confusion, seen: Observed[Flagged]) -> Confusion:
    draw = seen.trial.draw
    if (weights := draw.test_weights) is not None:
        rows = Confusion.of_rows(seen.once(_flags), weights * draw.y_test, weights * ~draw.y_test)
    if draw.held.groups is None:
        return rows
    kinds = (own * draw.claimed_weights(among=own) for own in (draw.y_test, ~draw.y_test))
    return replace(rows, by_group=Confusion.of_rows(seen.once(_flags), *kinds))


def _units_tested(rows: Confusion, seen: Observed[Flagged]) -> dict[str, Array]:
    """The test rows, or their groups, that each rate is about in the first seed."""
    draw = seen.trial.draw
    counts = {"positives": rows.positives[:1], "negatives": rows.negatives[:1]}
    counts["flags"] = rows.flagged[:, :1]
    if draw.held.groups is not None:
        marks = draw.y_test, ~draw.y_test, seen.once(_flags)[:, 0]
        for kind, each in zip(counts, marks, strict=True):
            counts[kind] = np.array([[len(set(draw.once(tested_groups)[own]))] for own in each])
    return {TESTED + kind: count for kind, count in counts.items()}


def _by_subgroup(
    seen: Observed[Flagged], alphas: Sequence[float]
) -> dict[tuple[str, tuple[str, ...]], Array]:
    """Each is counted first among the negatives, and then among the positives."""
    counted, draw, flags = {}, seen.trial.draw, seen.once(_flags)
    for name, column in draw.held.subgroups.items():
        slots, count = draw.held.once(_slots, name), 2 * len(column.names)
        both = subgroup_totals(flags, draw, slots, count)
        negatives, positives = np.split(both, 2, axis=2)
        false = [positives[..., 1], negatives[..., 1], positives[..., 2] + negatives[..., 2]]
        rates = {FALSE_ALARMS: negatives, RECALL: positives, FDP: np.stack(false, axis=-1)}
        for quantity, own in rates.items():
            counted[counted_under(quantity.name, name), column.names] = own
        if claim := seen.outcome.subgroup_claim:
            if draw.held.groups is not None and claim.quantity != FDP.name:
                weights = draw.claimed_weights(draw.y_test == (claim.quantity == RECALL.name))
                both = count_by(slots.take(draw.test), flags, count, weights)
            each_seed = measured(Confusion.of_counts(both), rates)[claim.quantity]
            under = seeds_in(counted_under(claim.quantity, name))
            counted[under, column.names] = as_whole_seeds(each_seed, claim, alphas)
    return counted


def _slots(rows: Rows, name: str) -> Ints:
    return rows.subgroups[name].codes + rows.y * len(rows.subgroups[name].names)


def _every_threshold(draw: Draw) -> dict[str, Array]:
    """The curve on which any threshold lies. Its points are closest where few rows are flagged."""
    rows, weights = curve_rows(draw)
    counts = draw.held.once(levels_of).count(rows[None], weights)
    spaced = [space(1, counts.levels, _CURVE_POINTS) for space in (np.geomspace, np.linspace)]
    levels = np.unique(np.rint(spaced).astype(int))
    return measured(Confusion.down_to(counts, levels), [own for own in QUANTITIES if own.aim])


def _flags_of_a_seed(seen: Observed[Flagged], a: int, b: int) -> Bools:
    return seen.once(_flags)[a, b]


def _scores_of_a_seed(seen: Observed[Flagged], a: int, b: int) -> Floats:
    return seen.trial.draw.held.array[seen.trial.draw.test[b]]


METRIC_VALUES = {"flagged": Value(_flags_of_a_seed), "y": LABELS, "score": Value(_scores_of_a_seed)}


def picture(seeds: Mapping[str, Floats], facts: Mapping[str, Any]) -> str:
    """
    >>> seeds = {"recall": np.array([0.7, 0.9]), "false_alarms": np.array([0.01, 0.03])}
    >>> picture(seeds, {"positives": 50, "negatives": 950})
    'catches about 40 of the 50 positives with 19 false alarms'
    """
    caught, alarms = (
        seeds[quantity.name].mean() * facts[among]
        for quantity, among in ((RECALL, "positives"), (FALSE_ALARMS, "negatives"))
    )
    positives = f"{_count(caught)} of the {facts['positives']:,} positives"
    return f"catches about {positives} with {_count(alarms)} false alarms"


def _count(mean: float) -> str:
    return f"{mean:.1f}" if 0.05 < mean < 1.5 else f"{mean:,.0f}"
