"""What the answer says of rows in time order, and of forecasts several steps ahead."""

import math
from collections.abc import Iterator, Sequence

from ....core.claims import SUBGROUP
from ....core.errors import FEW_CUTOFFS
from ....core.rows import HORIZON
from ....inference import groups
from ....inference.analysis import Analysis
from ....inference.evidence import one_series as series
from ....inference.findings import Obstacle, SummaryRow, grouped
from ....inference.remedy import builtin_score, protecting_forms
from ....store.manifest import Manifest
from ...phrases import joined, number, p_value, percent, setting, span
from ..findings import against_target, costs_of, subject, where, worst
from ..steps import Step, add_methods, protect
from .kind import Remark, Wording
from .repeated_seeds import OfRepeatedSeeds

HORIZON_MEANING = "A horizon counts the time stamps from a forecast's cutoff to its time."


class _InTimeOrder(Wording):
    tested = " in time order"
    eligible = "reach the target in time order and stay informative"

    def remarks(self, advised: Sequence[SummaryRow]) -> Iterator[Remark]:
        if short := {row: at for row in advised if (at := series.unexamined_shortfall(row))}:
            row = min(short, key=lambda row: short[row].coverage - row.aim.target)
            yield row, f"covers only {number(short[row].coverage)} at horizon {short[row].steps}"
        if lagging := [row for row in advised if series.lags(row)]:
            row = min(lagging, key=lambda row: row.aim.lead)
            miss, allowed = number(-row.aim.lead), number(series.allowance(row))
            yield row, f"misses the target by {miss}, within the {allowed} that chance allows"

    def details(self) -> Iterator[str]:
        """A long-run promise can be met with useless intervals, so it comes with what it took."""
        rows = [row for row in self.rows if row.promises_long_run and row.seeds]
        for method, own in grouped(rows, lambda row: row.method).items():
            row = min(own, key=lambda row: row.mean("worst_window"))
            worst_window = row.mean("worst_window")
            yield (
                f"{method}{where(self.analysis, row)} covers {number(row.first.mean.value, 4)}, "
                f"and guarantees {number(row.first.target)} over these steps whatever the series "
                f"does. Its worst 100 steps have a coverage of {number(worst_window, 2)}, and "
                f"{row.mean('infinite'):.1%} of its steps rule nothing out.{_in_each_group(row)}"
            )
        yield from _periods(self.analysis.manifest)
        yield from _on_cutoffs(self.analysis.manifest)
        yield from super().details()

    def later_steps(self) -> Iterator[Step]:
        for choice in self.analysis.choices:
            row = choice.nearest
            if row.promises_long_run and choice.obstacles[row] is Obstacle.TOO_LITTLE:
                how = "give it a larger `gamma` (for -aci) or `eta` (for -tracking) in a study file"
                yield Step(f"make {row.method} adjust faster", [], how, by_hand=True)


class OfGeneratedSeries(_InTimeOrder, OfRepeatedSeeds):
    pass


class OfOneSeries(_InTimeOrder):
    caption = " A file in time order is run once, and has no standard error."
    why_open = "one series"

    def how_tested(self) -> str:
        return ", once in time order"

    def limit(self) -> str:
        return "one series cannot show that the future will be like it"

    @property
    def _hardest(self) -> SummaryRow | None:
        """Of the first plain method of each setting and aim, the one that falls furthest short."""
        ran = (row for row in self.rows if row.overall and not math.isnan(row.aim.mean.value))
        rivals = grouped(ran, lambda row: (row.arm.setting, row.aim.claim.aim))
        plain = map(series.first_plain, rivals.values())
        return min(plain, key=lambda row: row.aim.lead, default=None)

    def clauses(self) -> Iterator[str]:
        """What the future got, and what shuffling suggests."""
        analysis = self.analysis
        if row := self._hardest:
            said = f"{row.method} {against_target(analysis, row.aim, self.tested)}"
            if place := where(analysis, row):
                said += f" in its worst setting{place}"
            if row.shuffled:
                said += f", against {number(row.shuffled.aim.mean.value, 2)} on shuffled rows"
            yield said + _on_the_shortfall(row)
        if unjudged := [row for row in self.rows if row.undecided and row.seeds]:
            lowest = worst(analysis, [row.first for row in unjudged])
            yield f"{subject(unjudged, 'cannot')} be judged on one series, but {lowest}"

    def details(self) -> Iterator[str]:
        yield from super().details()
        if (row := self._hardest) and not math.isnan(chance := series.chance_without_order(row)):
            yield (
                f"If the order of the rows did not matter, {row.method} would cover so little "
                f"or less with a probability of {p_value(chance)}. A small one need not mean "
                "drift: neighbouring rows that resemble each other are enough."
            )

    def urgent_steps(self) -> Iterator[Step]:
        if any(notice.kind == FEW_CUTOFFS for notice in self.analysis.manifest.notices):
            how = "backtest at more cutoffs, or at ones that lie further apart"
            yield Step("get figures that you can rely on", [], how, by_hand=True)

    def later_steps(self) -> Iterator[Step]:
        """One threshold may not suit all subgroups, horizons or series."""
        analysis = self.analysis
        for choice in analysis.choices:
            row = choice.recommended[0] if choice.recommended else choice.nearest
            if not (row.cell.timeline and row.seeds and row in self.rows):
                continue
            short = (own for own in groups.short_in_file(row) if own.kind == SUBGROUP)
            yield from protect(analysis, short)
            too_short = choice.obstacles[row] is Obstacle.SHORT_SERIES
            if analysis.manifest.study.get("by") or too_short or row.shape:
                continue
            score = builtin_score(analysis, row)
            methods = [f"{score}-{form.name}" for form in protecting_forms(row) if score]
            if series.unexamined_shortfall(row):
                purpose = "try a threshold that follows each horizon by itself"
                yield add_methods(analysis, purpose, methods, by=HORIZON)
            elif column := row.cell.timeline.series_column:
                purpose = f"see how each value of “{column}” fares"
                yield add_methods(analysis, purpose, methods, by=column)
        yield from super().later_steps()


def _periods(manifest: Manifest) -> list[str]:
    """Each part's first and last time, by which a reader sees that the dates were read right."""
    places: dict[str, int] = {}
    for place, cell in enumerate(manifest.cells):
        spans = [f"the {part} rows from {a} to {b}" for part, (a, b) in cell.periods.items()]
        if spans:
            places.setdefault(joined(spans).replace(" rows from", " rows run from", 1), place)
    if len(places) == 1:
        return [f"In time order, {spans}." for spans in places]
    return [f"With {setting(manifest, place)}, {spans}." for spans, place in places.items()]


def _on_cutoffs(manifest: Manifest) -> Iterator[str]:
    timelines = [cell.timeline for cell in manifest.cells if cell.timeline]
    if ahead := [(own.dropped, own.backlog) for own in timelines if own.backlog]:
        dropped, backlog = (span(counts) for counts in zip(*ahead, strict=True))
        yield (
            "Each forecast uses only the true values that were known at its cutoff. Training and "
            f"calibration rows whose value came too late for that are dropped: {dropped}. The most "
            f"test rows that waited for their value at one time is {backlog}."
        )


def _in_each_group(row: SummaryRow) -> str:
    if not (promised := row.promised_to_groups):
        return ""
    kinds, lowest = joined(own.kind for own in promised), min(own.target for own in promised)
    return f" Each {kinds} has a guarantee of its own, of which the lowest is {number(lowest)}."


def _on_the_shortfall(row: SummaryRow) -> str:
    """It follows the method's coverage, and is left out where chance would explain all."""
    found = [own for own in series.by_horizon(row) if own.share]
    if not (found and (series.lags(row) or any(own.is_short for own in found))):
        return ""
    most = max(found, key=lambda own: own.share)
    return f", with {percent(most.share, 2)} of its shortfall at horizon {most.steps}"


def horizon_note(analysis: Analysis, focus: SummaryRow) -> str:
    """It goes under the table of horizons."""
    cost = costs_of(analysis, analysis.settings[focus.arm.setting])
    return (
        f"{HORIZON_MEANING} Each figure is a coverage, with the {cost} in brackets. The "
        f"shortfall is the misses of {focus.method} beyond α, added up over the horizons that "
        "have too many."
    )
