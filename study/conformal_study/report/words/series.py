"""What the answer says about rows in time order."""

import math
from collections.abc import Iterator

from ...inference.analysis import Analysis
from ...inference.eligibility import falls_behind
from ...inference.series import chance_without_order, hardest_future
from ...inference.standing import Standing, grouped
from ...store.manifest import Manifest
from ..phrases import joined, number, p_value, setting, span
from .horizons import on_the_shortfall
from .places import where


def of_the_future(analysis: Analysis) -> Iterator[str]:
    """A clause on a file in time order: what the future got, and what shuffling suggests."""
    if row := hardest_future(analysis):
        said = f"{row.method} covers {number(row.aim.mean.value)} in time order"
        if place := where(analysis, row):
            said += f" in its worst setting{place}"
        said += f" for a target of {row.aim.target:g}"
        if row.shuffled:
            said += f", against {number(row.shuffled.aim.mean.value, 2)} on shuffled rows"
        yield said + on_the_shortfall(analysis, row)


def periods(manifest: Manifest) -> list[str]:
    """Each part's first and last time, by which a reader sees that the dates were read right."""
    places: dict[str, int] = {}
    for place, cell in enumerate(manifest.cells):
        spans = [f"the {part} rows from {a} to {b}" for part, (a, b) in cell.periods.items()]
        if spans:
            places.setdefault(joined(spans).replace(" rows from", " rows run from", 1), place)
    if len(places) == 1:
        return [f"In time order, {spans}." for spans in places]
    return [f"With {setting(manifest, place)}, {spans}." for spans, place in places.items()]


def on_cutoffs(manifest: Manifest) -> Iterator[str]:
    timelines = [cell.timeline for cell in manifest.cells if cell.timeline]
    if ahead := [(own.dropped, own.backlog) for own in timelines if own.backlog]:
        dropped, backlog = (span(counts) for counts in zip(*ahead, strict=True))
        yield (
            "Each forecast uses only the true values that were known at its cutoff. Training and "
            f"calibration rows whose value came too late for that are dropped: {dropped}. The most "
            f"test rows that waited for their value at one time is {backlog}."
        )


def on_the_order(analysis: Analysis) -> Iterator[str]:
    """The exact law's lower tail, for a plain method on a file in time order."""
    if (row := hardest_future(analysis)) and not math.isnan(chance := chance_without_order(row)):
        yield (
            f"If the order of the rows did not matter, {row.method} would cover so little "
            f"or less with a probability of {p_value(chance)}. A small one need not mean "
            "drift: neighbouring rows that resemble each other are enough."
        )


def long_run(analysis: Analysis) -> Iterator[str]:
    """Such a promise can be met with useless intervals, so it comes with what it took."""
    rows = [row for row in analysis.rows if row.in_time_order and row.promises_long_run]
    for method, own in grouped((row for row in rows if row.seeds), lambda row: row.method).items():
        row = min(own, key=lambda row: row.mean("worst_window"))
        yield (
            f"{method}{where(analysis, row)} covers {number(row.first.mean.value, 4)}, and "
            f"guarantees {number(row.first.target)} over these steps whatever the series does. Its "
            f"worst 100 steps have a coverage of {number(row.mean('worst_window'), 2)}, and "
            f"{row.mean('infinite'):.1%} of its steps rule nothing out.{_in_each_subgroup(row)}"
        )
    if any(map(falls_behind, rows)):
        yield (
            "A larger gamma for -aci, or eta for -tracking, makes them adjust faster. The default "
            "gamma is at most 0.05, divided by the most test rows that waited for their value."
        )


def _in_each_subgroup(row: Standing) -> str:
    if not (levels := [own.target for own in row.promised_to_groups]):
        return ""
    return (
        f" Each subgroup has a guarantee of its own, of which the lowest is {number(min(levels))}."
    )
