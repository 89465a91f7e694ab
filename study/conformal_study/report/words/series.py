"""What the answer says about rows in time order."""

import math
from collections.abc import Iterator

from ...inference.analysis import Analysis
from ...inference.series import Future, hardest_future, is_useless
from ...inference.standing import grouped
from ...store.manifest import Manifest
from ..phrases import joined, number, p_value, setting
from .findings import where


def of_one_series(analysis: Analysis) -> Iterator[str]:
    """For a file: what shuffling suggests, what the future got, and which form repairs it."""
    if (future := hardest_future(analysis)) and (cost := analysis.quantities.cost):
        yield _future(analysis, future, cost.name)
        if future.needs_repair:
            yield _repair(future, cost.name)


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


def on_the_order(analysis: Analysis) -> Iterator[str]:
    """The exact law's lower tail, for a plain method on a file in time order."""
    if (future := hardest_future(analysis)) and not math.isnan(future.chance):
        yield (
            f"If the order of the rows did not matter, {future.row.method} would cover so little "
            f"or less with a probability of {p_value(future.chance)}. A small one need not mean "
            "drift: neighbouring rows that resemble each other are enough."
        )


def long_run(analysis: Analysis) -> Iterator[str]:
    """Such a promise can be met with useless intervals, so it comes with what it took."""
    rows = (row for row in analysis.rows if row.promise == "long run" and row.seeds)
    for method, own in grouped(rows, lambda row: row.method).items():
        row = min(own, key=lambda row: row.mean("worst_window"))
        yield (
            f"{method} covers {number(row.first.mean.value, 4)}, and guarantees "
            f"{number(row.first.target)} over these steps whatever the series does. Its worst 100 "
            f"steps have a coverage of {number(row.mean('worst_window'), 2)}, and "
            f"{row.mean('infinite'):.1%} of its steps rule nothing out."
        )


def _future(analysis: Analysis, future: Future, cost: str) -> str:
    row = future.row
    got = f"got {number(row.aim.mean.value)}, at {cost} {number(row.mean(cost))}"
    if sum(other.cell.one_series and other.method == row.method for other in analysis.rows) > 1:
        got += f", in the setting that falls furthest short{where(analysis, row.aim)}"
    if not future.shuffled:
        return f"In time order, with {row.method}, the future {got}."
    return (
        f"On shuffled rows {row.method} covers {number(future.shuffled.aim.mean.value, 2)}, "
        f"{'but' if future.falls else 'and'} in time order the future {got}."
    )


def _repair(future: Future, cost: str) -> str:
    if best := future.repair(cost):
        said = f"it covers {number(best.aim.mean.value)} at {cost} {number(best.mean(cost))}"
        if is_useless(best):
            said += f", but {best.mean('infinite'):.0%} of its steps rule nothing out"
        return f"{best.method} repairs that: {said}."
    if any(form.promise == "long run" for form in future.forms):
        return (
            "That is not repaired by "
            f"{joined((form.method for form in future.forms), link='or')}; a larger gamma for "
            "-aci or eta for -tracking makes them adjust faster."
        )
    return "The forms -aci and -tracking can repair that, since they adjust to what they miss."
