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
from ...phrases import joined, number, roughly, setting, span, this_file
from ..findings import (
    amount,
    does,
    in_all_settings,
    phrases_of,
    subject,
    where,
)
from .kind import Remark, Wording

_UNLUCKY = 20  # one seed in so many is worse than the figure that is given
_BUT_PROVED = ", but a theorem backs the promise"


class OfRepeatedSeeds(Wording):
    def how_tested(self) -> str:
        said, rows = super().how_tested(), self.own_rows
        if any(row.evidence.exact for row in rows):
            sizes, unit = span([row.cell.n_calibration for row in rows]), rows[0].cell.sampling.unit
            said += f", each of which sets the thresholds on {sizes} calibration {unit}s"
        if any(row.evidence.overdrawn for row in rows):
            said += " (that is more than there are, and so only a forecast)"
        return said

    def clauses(self) -> Iterator[str]:
        rows = self.newsworthy_rows
        for (_, proved), own in grouped(
            (row for row in rows if row.waits_for_seeds),
            lambda row: (self.is_stuck(row), row.first.proved and not row.failed),
        ).items():
            said = subject(own, "{is} still undecided")
            if not in_all_settings(own, rows):
                said += " in some settings"
            said += self.why_open(own)
            yield said + _BUT_PROVED if proved else said
        estimated = (row for row in rows if row.undecided and row.first.needs_resampling)
        for proved, own in grouped(estimated, lambda row: row.first.proved).items():
            said = (
                f"{subject(own, 'cannot')} be judged without resample = true, since a test sample "
                "only estimates each seed's true risk"
            )
            yield said + _BUT_PROVED if proved else said

    def is_stuck(self, row: SummaryRow) -> bool:
        """Whether failed seeds are what leaves it open."""
        return row.failed > 0

    def why_open(self, rows: list[SummaryRow]) -> str:
        """For rows of which all are stuck, or none."""
        seeds = f"{rows[0].evidence.seed_name}s"
        return (
            f", because {f'some {seeds} failed' if rows[0].failed else f'the {seeds} are too few'}"
        )

    def before_advice(self) -> str:
        """Where the groups are too few, nothing else says what a new one would get."""
        for row in self.own_rows:
            has, needs = row.cell.n_calibration, rows_needed(row.arm.alpha)
            is_plain = row.seeds and row.arm.score and not row.promised
            if is_plain and row.cell.sampling.unit == GROUP and has < needs:
                plain = f"{row.method}{where(self.analysis, row)} {does(self.analysis, row.aim)}"
                return (
                    "The groups are too few for a finite threshold with a promise: α = "
                    f"{row.arm.alpha:g} needs {needs:,} to calibrate, and there are {has:,}. On "
                    f"new groups, {plain}."
                )
        return ""

    def remarks(self, advised: Sequence[SummaryRow]) -> Iterator[Remark]:
        if not (row := advised[0]).evidence.exact or row.has_few_seeds:
            return
        if (claim := row.aim.claim).delta:
            return
        values = claim.sign * self.analysis.per_seed(claim.quantity, row)
        unlucky = claim.sign * float(np.quantile(values, 1 / _UNLUCKY, method="higher"))
        if claim.sign * (unlucky - claim.target) < 0:
            reached = amount(self.analysis.quantities[claim.quantity], [unlucky])
            yield row, f"ends with {reached} or worse for one calibration set in {_UNLUCKY}"

    def details(self) -> Iterator[str]:
        analysis, rows = self.analysis, self.own_rows
        yield from _still_open(analysis, rows)
        yield from _for_new_data(analysis, rows)
        yield from _on_the_law(analysis, self.rows)
        yield from _on_the_error_rate(analysis, rows)
        yield from _on_the_file(analysis, rows)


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


def _for_new_data(analysis: Analysis, rows: Sequence[SummaryRow]) -> Iterator[str]:
    """No theorem carries the promise of a user's method from a file to its population."""
    kept = (row for row in rows if row.keeps_promise and not row.first.only_file)
    unsure = (row for row in kept if row.first.population.verdict != HOLDS)
    for method, (row, *_) in grouped(unsure, lambda row: row.method).items():
        found, noun = row.first.population, phrases_of(analysis, row.first).noun
        said = f"That {method} holds is shown for this file{where(analysis, row)}."
        if not math.isnan(found.lower):
            between = f"{number(found.lower)} and {number(found.upper)}"
            said += f" For new data, the file puts its {noun} only between {between}."
        yield said


def _on_the_law(analysis: Analysis, rows: Sequence[SummaryRow]) -> Iterator[str]:
    tested = [row for row in rows if row.law]
    law = "the exact law, which is how a correct method's coverage varies over seeds"
    if all(row.evidence.is_yardstick for row in tested):
        law += " on shuffled rows"
    if rejected := [row for row in tested if row.law == REJECTED]:
        odd = min(rejected, key=lambda row: row.law_p)
        yield (
            f"The seeds of {joined(row.method for row in rejected)} reject {law}: {odd.method} "
            f"covers {number(odd.first.mean.value, 4)} where the law gives "
            f"{number(odd.expected, 4)} ({setting(analysis.manifest, *odd.arm.setting)})."
        )
    elif tied := [row.method for row in tested if row.law == TIES]:
        yield f"Coverage of {joined(tied, 6)} lies above {law}. It is {TIES}."
    elif tested:
        yield f"The seeds of {joined((row.method for row in tested), 6)} agree with {law}."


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
    if broken := [row.method for row in resampled if row.arm.black_box and row.broken]:
        yield (
            "Resampled rows are among the test rows, and so tie with them. If "
            f"{joined(broken, link='or')} assumes that nothing ties, also try --no-resample."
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
        yield (
            "A split at random makes past and future alike. This study checks the methods and "
            f"measures their {analysis.task.words.noun}, but says nothing about drift after "
            "deployment."
        )
