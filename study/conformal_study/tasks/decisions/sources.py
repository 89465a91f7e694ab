"""Scored rows from a file, or generated. The keyword-only arguments are the keys of [data]."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le

from ...core.errors import InputError
from ...core.parameters import Name, Names, Share
from ...core.rows import Rows
from ...core.source import NOTHING_MORE, Request, Source

_NO_POSITIVES = (
    "These rows are all negatives, so a study cannot tell what a threshold catches. To set one "
    "anyway, use the command calibrate with --method false-alarms or --method outlier-fdr."
)


def scores(
    request: Request = NOTHING_MORE,
    *,
    scores: Any = None,
    label: Any = None,
    score: Name = None,
    positive: str | bool | int | float | None = None,
    drop: Names = None,
    header: bool = True,
    weights: Any = None,
    test_file: Any = None,
) -> Source:
    """A model's scores, for rows that it was not trained on."""
    from ...readers.scores import read_scores

    request = replace(
        request, label=label, drop=drop, header=header, weights=weights, test_file=test_file
    )
    return _source(*read_scores(scores, score, positive, request))


def rare_events(
    *,
    rows: Annotated[int, Ge(2), Le(10**7)] = 20_000,
    share: Share = 0.03,
    separation: Annotated[float, Ge(0), Le(10)] = 3.0,
) -> Source:
    """One normal feature, shifted for the positives. The score is the true probability of one."""
    if not 0 < (positives := round(share * rows)) < rows:
        raise InputError(f"A share of {share:g} of {rows:,} rows leaves one of the labels no row.")
    y = np.arange(rows) < positives
    feature = np.random.default_rng(0).normal(separation * y)
    odds = share / (1 - share) * np.exp(separation * (feature - separation / 2))
    said = f"{rows:,} generated scores, of which {positives:,} are of positives"
    return _source(Rows(odds / (1 + odds), y), said)


def _source(rows: Rows, description: str) -> Source:
    source = Source.of(rows, description, ())
    negatives, positives = np.bincount(rows.y, minlength=2).tolist()
    facts = {"positives": positives, "negatives": negatives}
    return replace(source, facts=facts, unfit="" if positives else _NO_POSITIVES)
