"""What the answer says of rows in time order, and of forecasts several steps ahead."""

import math
from collections.abc import Iterator, Sequence

from ....core.errors import FEW_CUTOFFS
from ....inference import groups
from ....inference.analysis import Analysis
from ....inference.evidence import one_series as series
from ....inference.findings import Obstacle, SummaryRow, grouped
from ....inference.remedy import builtin_score, protecting_forms
from ....inference.verdict import HOLDS, INCONCLUSIVE, VIOLATED
from ....store.manifest import Manifest
from ...phrases import joined, number, percent, setting, span
from ..findings import against_target, costs_of, subject, where, who
from ..ranks import Rank, Sentence
from ..steps import Step, add_methods, protect
from .kind import Status, Wording
from .repeated_seeds import OfRepeatedSeeds

_STATUSES = {
    HOLDS: Status("holds on this series", "kept"),
    VIOLATED: Status("violated: short on this series", "short"),
    INCONCLUSIVE: Status("inconclusive: one series", "open"),
}


class _InTimeOrder(Wording):
    tested = " in time order"

    def remarks(self, advised: Sequence[SummaryRow]) -> Iterator[Sentence]:
        if lagging := [row for row in advised if series.lags(row)]:
            row = min(lagging, key=lambda row: row.aim.lead)
            why = "which chance can explain"
            if row.has_few_seeds:
                why = "and the seeds are too few to tell whether that is chance"
            elif math.isnan(row.aim.at_best):
                why = "and the series is too short to tell whether that is chance"
            misses = f"misses the target by {number(-row.aim.lead)}"
            yield Rank.BAD_NEWS, f"{who(self.analysis, row)} {misses}, {why}"

    def sentences(self) -> Iterator[Sentence]:
        manifest = self.analysis.manifest
        for text in *self._long_runs(), *_periods(manifest), *_on_cutoffs(manifest):
            yield Rank.DETAIL, text
        yield from super().sentences()

    def _long_runs(self) -> Iterator[str]:
        """Such a promise can be met with useless intervals, so it comes with what it took."""
        rows = [r for r in self.rows if r.long_run and r.seeds and self.analysis.is_leading(r)]
        for method, own in grouped(rows, lambda row: row.method).items():
            row = min(own, key=lambda row: row.mean("worst_window"))
            worst_window, bound = row.mean("worst_window"), row.overall[-1].target
            yield (
                f"{method}{where(self.analysis, row)} covers {number(row.first.mean.value, 4)}, "
                f"and guarantees {number(bound)} over these steps whatever the series "
                f"does. Its worst 100 steps have a coverage of {number(worst_window, 2)}, and "
                f"{row.mean('infinite'):.1%} of its steps rule nothing out.{_in_each_group(row)}"
            )

    def later_steps(self) -> Iterator[Step]:
        for choice in self.analysis.decisions:
            row = choice.nearest
            if row.long_run and choice.obstacles[row] is Obstacle.TOO_LITTLE:
                how = "give it a larger `gamma` (for -aci) or `eta` (for -tracking) in a study file"
                yield Step(f"make {row.method} adjust faster", [], how, by_hand=True)


class OfGeneratedSeries(_InTimeOrder, OfRepeatedSeeds):
    pass


class OfOneSeries(_InTimeOrder):
    caption = " A file in time order is run once, and has no standard error."

    def status(self, row: SummaryRow) -> Status:
        if row.always_failed or row.broken or not row.overall:
            return super().status(row)
        return _STATUSES[row.verdict]

    def lacking(self, row: SummaryRow) -> str:
        if row.aim.blocks and row.aim.blocks[2] < series.FEWEST_BLOCKS:
            return (
                f"the calibration rows and the test rows each need {series.FEWEST_BLOCKS} times as "
                "many cutoffs as the longest horizon spans"
            )
        return "the series is too short to show that"

    def limit(self) -> str:
        return "One series cannot show that the future will be like it"

    @property
    def _hardest(self) -> SummaryRow | None:
        """Of the first plain method of each setting and aim, the one that falls furthest short."""
        ran = (row for row in self.rows if row.overall and not math.isnan(row.aim.mean.value))
        rivals = grouped(ran, lambda row: (row.arm.setting, row.aim.claim.aim))
        plain = filter(self.analysis.is_leading, map(series.first_plain, rivals.values()))
        return min(plain, key=lambda row: row.aim.lead, default=None)

    def sentences(self) -> Iterator[Sentence]:
        """What the future got, and what shuffling suggests."""
        analysis = self.analysis
        # Of whole distributions, the decision says what the method to use covers.
        if (row := self._hardest) and (series.lags(row) or not row.together):
            short, name = row.aim.verdict == VIOLATED, row.method + where(analysis, row)
            said = f"{name} {against_target(analysis, row.aim, self.tested)}"
            if short:
                said = f"{name} falls short in time order: it {against_target(analysis, row.aim)}"
            if row.shuffled:
                said += f", against {number(row.shuffled.aim.mean.value, 2)} on shuffled rows"
            yield Rank.FINDING if short else Rank.VERDICT, said
            if series.lags(row) and (found := [own for own in series.by_horizon(row) if own.share]):
                most = max(found, key=lambda own: own.share)
                has = f"has {percent(most.share, 2)} of its shortfall at horizon {most.name}"
                yield Rank.BAD_NEWS if short else Rank.VERDICT, f"{name} {has}"
        ran = [row for row in self.rows if row.seeds and row.overall and not row.broken]
        unsure = {row.method for row in ran if row.aim.verdict != HOLDS or groups.short(row)}
        if held := [row for row in ran if row.method not in unsure]:
            yield Rank.VERDICT, subject(held, "hold{s} on this series")
        yield from super().sentences()

    def urgent_steps(self) -> Iterator[Step]:
        if any(notice.kind == FEW_CUTOFFS for notice in self.analysis.manifest.notices):
            how = "backtest at more cutoffs, or at ones that lie further apart"
            yield Step("get figures that you can rely on", [], how, by_hand=True)

    def later_steps(self) -> Iterator[Step]:
        """One threshold may not suit all subgroups or series."""
        analysis = self.analysis
        for choice in analysis.decisions:
            row = choice.chosen or choice.nearest
            if not ((line := row.cell.timeline) and row.seeds and row in self.rows):
                continue
            yield from protect(analysis, [*groups.short(row), *groups.doubtful(row)])
            too_short = choice.obstacles[row] is Obstacle.FEW_ROWS
            if line.series_column and not (
                analysis.manifest.study.get("by") or too_short or row.shape
            ):
                score = builtin_score(analysis, row)
                methods = [f"{score}-{form.name}" for form in protecting_forms(analysis, row)]
                methods = [name for name in methods if name not in analysis.manifest.methods]
                purpose = f"see how each value of “{line.series_column}” fares"
                yield add_methods(analysis, purpose, methods, by=line.series_column)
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
            "Each forecast uses only the true values that were known at its cutoff. Rows that are "
            f"dropped, since values of their cutoff came too late for that: {dropped}. The most "
            f"test rows that waited for their value at one time is {backlog}."
        )


def _in_each_group(row: SummaryRow) -> str:
    if not (promised := row.promised_to_groups):
        return ""
    kinds, lowest = joined(own.kind for own in promised), min(own.target for own in promised)
    return f" Each {kinds} has a guarantee of its own, of which the lowest is {number(lowest)}."


def horizon_meaning(row: SummaryRow) -> str:
    if row.cell.timeline and (unit := row.cell.timeline.horizon_unit):
        return f"A horizon counts the {unit}s from a forecast's cutoff to its time."
    return "A horizon says how far ahead a forecast was made."


def horizon_note(analysis: Analysis, focus: SummaryRow) -> str:
    """It goes under the table of horizons."""
    cost = costs_of(analysis, analysis.settings[focus.arm.setting])
    return (
        f"{horizon_meaning(focus)} Each figure is a coverage, with the {cost} in brackets. The "
        f"shortfall is the misses of {focus.method} beyond α, added up over the horizons that "
        "have too many."
    )
