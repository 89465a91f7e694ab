"""What the answer says of repeated seeds: what they leave open, and how far they reach."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ....core.rank_rule import rows_needed
from ....core.rows import GROUP
from ....inference.analysis import Analysis
from ....inference.bounds import FEWEST_SEEDS
from ....inference.findings import SummaryRow, grouped
from ....inference.judging import by_betting
from ....inference.law import REJECTED, TIES
from ....inference.verdict import FAMILY_ERROR, HOLDS, INCONCLUSIVE
from ...phrases import joined, number, roughly, this_file
from ..findings import (
    About,
    amount,
    does,
    in_all_settings,
    phrases_of,
    subject,
    where,
    who,
)
from ..ranks import Rank, Sentence
from .kind import Wording

_UNLUCKY = 20  # one seed in so many is worse than the figure that is given
_BUT_PROVED = ", but a theorem backs the promise"


class OfRepeatedSeeds(Wording):
    def sentences(self) -> Iterator[Sentence]:
        analysis, rows = self.analysis, self.own_rows
        yield from _too_few_groups(analysis, rows)
        if any(row.evidence.overdrawn for row in rows):
            yield Rank.BAD_NEWS, "More rows calibrate than there are, so this is only a forecast"
        if broken := [r.method for r in rows if r.evidence.exact and r.arm.black_box and r.broken]:
            assumes = f"{joined(broken, link='or')} assumes that no test row ties with another row"
            yield Rank.BAD_NEWS, f"If {assumes}, also try --no-resample"
        yield from _for_new_data(analysis, rows)
        yield from ((Rank.DETAIL, text) for text in self.details())

    def details(self) -> Iterator[str]:
        yield from _still_open(self.analysis, self.own_rows)
        yield from _on_the_law(self.rows)
        yield from _on_the_error_rate(self.analysis, self.own_rows)
        yield from _on_the_file(self.analysis, self.own_rows)

    def undecided(self) -> Iterator[About]:
        rows = self.newsworthy_rows
        for (_, proved), own in grouped(
            (row for row in rows if row.waits_for_seeds),
            lambda row: (self.is_stuck(row), row.first.proved and not row.failed),
        ).items():
            some = "" if in_all_settings(own, rows) else " in some settings"
            said = f"{subject(own, '{is} still undecided')}{some}{self.why_open(own)}"
            yield own, said + _BUT_PROVED * proved
        estimated = (row for row in rows if row.undecided and row.first.needs_resampling)
        for proved, own in grouped(estimated, lambda row: row.first.proved).items():
            said = subject(own, "cannot be judged without resample = true")
            yield own, said + _BUT_PROVED * proved

    def is_stuck(self, row: SummaryRow) -> bool:
        """Whether failed seeds are what leaves it open."""
        return row.failed > 0

    def why_open(self, rows: list[SummaryRow]) -> str:
        """For rows of which all are stuck, or none."""
        seeds = f"{rows[0].evidence.seed_name}s"
        return (
            f", because {f'some {seeds} failed' if rows[0].failed else f'the {seeds} are too few'}"
        )

    def remarks(self, advised: Sequence[SummaryRow]) -> Iterator[Sentence]:
        if not (row := advised[0]).evidence.exact or row.has_few_seeds:
            return
        if (claim := row.aim.claim).delta:
            return
        values = claim.sign * self.analysis.per_seed(claim.quantity, row)
        unlucky = claim.sign * float(np.quantile(values, 1 / _UNLUCKY, method="higher"))
        if claim.sign * (unlucky - claim.target) < 0:
            reached = amount(self.analysis.quantities[claim.quantity], [unlucky])
            ends = f"{who(self.analysis, row)} ends with {reached} or worse"
            yield Rank.REMARK, f"For one calibration set in {_UNLUCKY}, {ends}"


def _too_few_groups(analysis: Analysis, rows: Sequence[SummaryRow]) -> Iterator[Sentence]:
    """Then nothing else says what a new group would get."""
    for row in rows:
        has, needs = row.cell.n_calibration, rows_needed(row.arm.alpha)
        is_plain = row.seeds and row.arm.score and not row.promised
        if is_plain and row.cell.sampling.unit == GROUP and has < needs:
            few = f"α = {row.arm.alpha:g} needs {needs:,} to calibrate, and there are {has:,}"
            yield Rank.FINDING, f"The groups are too few for a finite threshold: {few}"
            yield Rank.FINDING, f"On new groups, {who(analysis, row)} {does(analysis, row.aim)}"
            return


def _still_open(analysis: Analysis, rows: Sequence[SummaryRow]) -> Iterator[str]:
    rows = [row for row in rows if row.verdict == INCONCLUSIVE and row.seeds]
    rows = [
        row
        for row in rows
        if not (by_betting(analysis.manifest, row.first.claim) or row.first.claim.delta)
    ]
    if blocked := [row.method for row in rows if row.failed and math.isnan(row.first.seeds_needed)]:
        yield (
            f"Failed seeds leave {joined(blocked)} inconclusive, and more seeds will not help "
            "until the failures are mended."
        )
    if rows := [row for row in rows if not math.isnan(row.first.seeds_needed)]:
        few = any(row.has_few_seeds for row in rows)
        yield (
            (f"A verdict needs at least {FEWEST_SEEDS} seeds. " if few else "")
            + f"A fixed number of {roughly(max(row.first.seeds_needed for row in rows))} seeds "
            f"would decide {joined((row.method for row in rows), 6)}, if the means stay as they "
            "are. --seeds auto has stricter bounds, and often takes several times as many."
        )


def _for_new_data(analysis: Analysis, rows: Sequence[SummaryRow]) -> Iterator[Sentence]:
    """No theorem carries the promise of a user's method from a file to its population."""
    kept = (row for row in rows if row.keeps_promise and not row.first.only_file)
    unsure = (row for row in kept if row.first.population.verdict != HOLDS)
    for method, (row, *_) in grouped(unsure, lambda row: row.method).items():
        found, noun = row.first.population, phrases_of(analysis, row.first).noun
        said = f"{method} is shown to hold only on this file{where(analysis, row)}"
        if not math.isnan(found.lower):
            between = f"{number(found.lower)} and {number(found.upper)}"
            said += f", so on new data its {noun} lies somewhere between {between}"
        yield Rank.BAD_NEWS, said


def _on_the_law(rows: Sequence[SummaryRow]) -> Iterator[str]:
    """A rejection breaks a promise, and is told with the others."""
    law = "the exact law, which is how a correct method's coverage varies over seeds"
    if all(row.evidence.is_yardstick for row in rows):
        law += " on shuffled rows"
    if any(row.law == REJECTED for row in rows):
        return
    if tied := [row.method for row in rows if row.law == TIES]:
        yield f"Coverage of {joined(tied, 6)} lies above {law}. It is {TIES}."
    elif tested := [row.method for row in rows if row.law]:
        yield f"The seeds of {joined(tested, 6)} agree with {law}."


def _on_the_error_rate(analysis: Analysis, rows: Sequence[SummaryRow]) -> Iterator[str]:
    manifest = analysis.manifest
    held = [
        row.seeds
        for row in rows
        if row.verdict == HOLDS
        and not row.first.claim.pooled
        and not by_betting(manifest, row.first.claim)
    ]
    if held:
        unseen = 1 - FAMILY_ERROR ** (1 / min(held))  # all seeds may have missed such a share
        yield (
            f"{min(held):,} seeds cannot rule out a method that fails badly in up to "
            f"{100 * unseen:.2g}% of its seeds. --seeds auto allows for that."
        )
    if manifest.until_decided and manifest.claims:
        said = "The run looked at its verdicts again and again"
        if any(claim.pooled for claim in manifest.claims):
            yield f"{said}, so their error rates are approximate."
        else:
            yield f"{said}. Those in the table allow for that; other error rates are approximate."


def _on_the_file(analysis: Analysis, rows: Sequence[SummaryRow]) -> Iterator[str]:
    """How far the figures reach."""
    if resampled := [row for row in rows if row.evidence.exact]:
        units = f"{resampled[0].cell.sampling.unit}s"
        yield (
            f"Each seed draws its calibration {units} with replacement, and tests all {units}. Its "
            f"figures are therefore the true ones, if new {units} are just like these."
        )
    file = this_file(analysis.manifest)
    if any(row.evidence.only_file for row in rows):
        yield (
            f"Unless a theorem backs them, all figures, verdicts and comparisons describe {file}, "
            "and have no bounds for new data."
        )
    elif analysis.differences and any(not row.evidence.compares_for_new_data for row in rows):
        yield f"The comparisons of methods describe {file}, and have no bounds for new data."
    if any(row.cell.fixed for row in rows):
        yield "A split at random makes past and future alike, so it says nothing about drift."
