"""What the answer says of repeated seeds: what they leave open, and how far they reach."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ....core.claims import COVERAGE
from ....inference.analysis import Analysis
from ....inference.bounds import FEWEST_SEEDS
from ....inference.findings import SummaryRow, grouped
from ....inference.judging import by_betting
from ....inference.law import REJECTED, TIES
from ....inference.verdict import FAMILY_ERROR, HOLDS, INCONCLUSIVE
from ...phrases import joined, number, roughly, setting, span, this_file
from ..findings import PLURALS, amount, group_name, methods_of, phrases_of, subject, where, worst
from .kind import Naming, Status, Wording

_UNLUCKY = 20  # one seed in so many is worse than the figure that is given


class OfRepeatedSeeds(Wording):
    def open_status(self, row: SummaryRow) -> Status:
        if row.promised and row.first.needs_resampling:
            return Status("inconclusive: needs resampling", "open")
        return super().open_status(row)

    def how_tested(self) -> str:
        said, rows = super().how_tested(), self.own_rows
        if any(row.evidence.exact for row in rows):
            sizes, unit = span([row.cell.n_calibration for row in rows]), rows[0].cell.sampling.unit
            said += f", each of which sets the thresholds on {sizes} calibration {unit}s"
        if any(row.evidence.overdrawn for row in rows):
            said += " (that is more than there are, and so only a forecast)"
        return said

    def limit(self, assumed: str, repeated_id: str) -> str:
        said = super().limit(assumed, repeated_id)
        if not repeated_id and all(not row.cell.sampling.weighted for row in self.rows):
            said += " and like those to come"
        if any(row.evidence.only_file for row in self.rows):
            return f"its figures describe {this_file(self.analysis.manifest)}, and {said}"
        if repeated_id:
            units = next(
                row.evidence.sample.units for row in self.rows if row.evidence.sample.id_column
            )
            return f"{repeated_id}, so only its {units:,} values count as independent"
        return said

    def clauses(self) -> Iterator[str]:
        rows = self.newsworthy_rows
        for (failed, proved), own in grouped(
            (row for row in rows if row.waits_for_seeds),
            lambda row: (row.failed > 0, row.first.proved and not row.failed),
        ).items():
            methods = methods_of(own)
            said = f"{subject(methods, 'is', 'are')} still undecided"
            if len(own) < sum(row.method in methods for row in rows):
                said += " in some settings"
            said += f", because {'some seeds failed' if failed else 'the seeds are too few'}"
            yield f"{said}, but a theorem backs the promise" if proved else said
        if estimated := methods_of(
            row for row in rows if row.undecided and row.first.needs_resampling
        ):
            yield (
                f"{joined(estimated, 6)} cannot be judged without resample = true, since a test "
                "sample only estimates each seed's true risk"
            )

    def slight_clauses(self) -> Iterator[str]:
        rows = (row for row in self.newsworthy_rows if row.seeds and not row.promised)
        if unknown := [row for row in rows if row.verdict == INCONCLUSIVE]:
            makes = subject(methods_of(unknown), "makes no promise", "make no promise")
            breaches = [breach for row in unknown for breach in row.cell.breaches]
            under = f"under {joined(breaches)}" if breaches else "here"
            lowest = worst(self.analysis, [row.first for row in unknown])
            yield f"{makes} {under}, and these seeds do not decide whether that matters: {lowest}"

    def remarks(self, advised: Sequence[SummaryRow], name: Naming, several: bool) -> Iterator[str]:
        for row in advised[:1]:
            claim = row.aim.claim
            if several or row.has_few_seeds or claim.delta or not row.evidence.exact:
                return
            values = claim.sign * self.analysis.per_seed(claim.quantity, row)
            unlucky = claim.sign * float(np.quantile(values, 1 / _UNLUCKY, method="higher"))
            if claim.sign * (unlucky - claim.target) < 0:
                reached = amount(self.analysis.quantities[claim.quantity], [unlucky])
                yield f"one calibration set in {_UNLUCKY} ends with {reached} or worse"

    def all_clear(self, advised: Sequence[SummaryRow]) -> str:
        few = any(row.has_few_seeds for row in advised)
        return ", though the seeds are too few to tell" if few else " with that choice"

    def details(self) -> Iterator[str]:
        analysis, rows = self.analysis, self.own_rows
        yield from _groups_left_open(analysis, rows)
        yield from _still_open(analysis, rows)
        yield from _for_new_data(analysis, rows)
        yield from _on_the_law(analysis, self.rows)
        yield from _on_the_error_rate(analysis, rows)
        yield from _on_the_file(analysis, rows)


def _groups_left_open(analysis: Analysis, rows: Sequence[SummaryRow]) -> Iterator[str]:
    """The promised groups that a finished run with `seeds = "auto"` has not decided."""
    manifest, (done, seeds) = analysis.manifest, analysis.tally.progress()
    if not (manifest.until_decided and manifest.waits_for_groups) or done < seeds:
        return
    for kind, plural in PLURALS.items():
        findings = (own for row in rows for own in row.about(kind))
        undecided = [own for own in findings if own.claim.promised and own.verdict == INCONCLUSIVE]
        undecided.sort(key=lambda finding: finding.mean.value)
        if names := list(dict.fromkeys(map(group_name, undecided))):
            methods = joined((finding.arm.method for finding in undecided), 3)
            yield (
                f"It stays open whether the promise of {methods} holds for the "
                f"{plural if len(names) > 1 else kind} {joined(names, 6)}: there are too few rows "
                f"to decide that within {manifest.seeds:,} seeds, the limit of --max-seeds."
            )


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
        and not (row.promises_long_run or row.first.claim.pooled)
        and not by_betting(manifest, row.first.claim)
    ]
    if held:
        unseen = 1 - FAMILY_ERROR ** (1 / min(held))  # all seeds may have missed such a share
        yield (
            f"{min(held):,} seeds cannot rule out a method that fails badly in up to "
            f"{100 * unseen:.2g}% of its seeds. --seeds auto allows for that."
        )
    if manifest.until_decided and manifest.claims:
        of_groups = (own for own in analysis.findings if own.group)
        others = [f"each {own.kind}" for own in of_groups if own.claim.quantity == COVERAGE]
        if any(claim.pooled for claim in manifest.claims):
            others.append("coverage under weights")
        if any(row.law for row in analysis.rows):
            others.append("the exact law")
        if analysis.differences:
            others.append("the comparisons")
        said = (
            "The run looked at its verdicts again and again, and those in the table allow for that."
        )
        yield f"{said} The error rates for {joined(others)} are approximate." if others else said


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
        limit = (
            f"figures, verdicts and comparisons describe {file}, and have no bounds for new data."
        )
        if any(finding.proved for row in rows for finding in row.findings):
            yield f"A theorem carries a built-in promise over to new rows. All other {limit}"
        else:
            yield f"All {limit}"
    elif analysis.differences and any(not row.evidence.compares_for_new_data for row in rows):
        yield f"The comparisons of methods describe {file}, and have no bounds for new data."
    if any(row.cell.fixed for row in rows):
        yield (
            "A split at random makes past and future alike. This study checks the methods and "
            f"measures their {analysis.task.words.noun}, but says nothing about drift after "
            "deployment."
        )
