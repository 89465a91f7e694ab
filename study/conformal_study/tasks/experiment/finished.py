"""A simulation that has run elsewhere. Its repetitions are replayed as the seeds of a study."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import unquote

import numpy as np

from ...core.claims import Claim
from ...core.draw import Sizes
from ...core.errors import InputError
from ...core.estimates import ESTIMATE, LOWER, REPETITIONS, SE, UPPER, Estimates, Scenario
from ...core.method import NO_FITS, Method, Numbers, Trial
from ...core.parameters import Name, Names
from ...core.quantity import Quantity
from ...core.rows import SAVED, AsDrawn, Rows
from ...core.source import NOTHING_MORE, Request, Source
from ...core.streams import Streams
from ...metrics.estimators import of_each_seed
from ..task import Parameters


def results(
    request: Request = NOTHING_MORE,
    *,
    results: Any = None,
    truth: str | float | None = None,
    estimate: Name = None,
    se: Name = None,
    lower: Name = None,
    upper: Name = None,
    repetition: Name = None,
    compare: Name = None,
    drop: Names = None,
    header: bool = True,
) -> Source:
    """A table with a row for each repetition, method and scenario."""
    from ...readers.result_columns import COMPARE, REPETITION
    from ...readers.results import read_results

    named = {ESTIMATE: estimate, SE: se, LOWER: lower, UPPER: upper}
    named |= {REPETITION: repetition, COMPARE: compare}
    request = replace(request, drop=drop, header=header)
    scenarios, description = read_results(results, truth, named, request)
    sources = tuple(_source(own, description) for own in scenarios)
    return replace(sources[0], scenarios=tuple(zip(scenarios, sources, strict=True)))


def _source(scenario: Scenario, description: str) -> Source:
    """It is not `fixed`, since each seed is a draw of its own and no split of the same rows."""
    make, facts = partial(_rows, scenario), {REPETITIONS: scenario.repetitions}
    return Source(0, make, description, frozenset({SAVED}), facts=facts)


def _rows(scenario: Scenario, sizes: Sizes, streams: Streams) -> Rows:
    return Rows(AsDrawn(scenario), np.empty(0))


def name_of(label: str) -> str:
    """Of the entry for a method in the file. With a colon, it would name code to be run.

    >>> name_of("os:abort")
    'os%3Aabort'
    """
    return label.replace("%", "%25").replace(":", "%3A")


def method(name: str, parameters: Parameters) -> Method[Any, Estimates]:
    if parameters:
        raise InputError(f"'{name}' has already run, so it takes no parameters.")
    apply = partial(_replayed, unquote(name))
    return Method(apply, (Claim(),), frozenset(), refits=NO_FITS, black_box=True)


def _replayed(label: str, trial: Trial[Any], alphas: Sequence[float]) -> Estimates:
    seeds = slice(trial.draw.streams[0].seed, trial.draw.streams[-1].seed + 1)
    return {name: own[seeds] for name, own in trial.draw.held.as_drawn.methods[label].items()}


def numbers(
    given: Estimates, trial: Trial[Any], alphas: Sequence[float], quantities: Sequence[Quantity]
) -> Numbers:
    each = [of_each_seed(given, alpha) for alpha in alphas]
    return Numbers({name: np.stack([own[name] for own in each]) for name in each[0]})
