"""One second file: it is tested once, by a known law, and set beside both files shuffled."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...core.arrays import Floats
from ...core.claims import CLASS, COMBINATIONS, MEAN, OVERALL
from ...core.method import TWO_FILES
from ...core.rank_rule import rank
from ...core.schema import Sample, SecondFile
from ...methods.forms import pac_rank
from ...store.batch import Group
from ..bounds import POPULATION_ERROR, clopper_pearson
from ..findings import NEGLECT, Case, Evidence, Finding, Obstacle, SummaryRow, rows_to_trust
from ..law import OneRun, Ranked, TwoSamples
from ..verdict import HOLDS, INCONCLUSIVE, VIOLATED, Judgement, grave_level

_STEEP_CHANCE = 1e-4


class OneSecondFile(Evidence):
    has_law_of_a_run = True

    @property
    def _second(self) -> SecondFile:
        assert self.cell.second
        return self.cell.second

    @property
    def sample(self) -> Sample:
        return self._second.sample

    def completed(
        self, case: Case, sums: Mapping[Group, Floats], kept: Mapping[str, Floats]
    ) -> Case:
        claim, coverage = case.claim, case.claim.as_coverage(case.readings.sums.mean)
        if math.isnan(coverage):
            return case
        if claim.ranked_in:
            return replace(case, run=OneRun(self._thresholds(case, sums), coverage))
        compared = kept.get(TWO_FILES + claim.quantity)
        if compared is None or case.kind != OVERALL or claim.sense != MEAN:
            return case
        gap, error, freedom, skewness = compared.tolist()
        run = TwoSamples(
            coverage=coverage,
            expected=claim.as_coverage(claim.target),
            rows=round(self.units(case)),
            gap=claim.sign * gap,
            error=error,
            freedom=freedom,
            skewness=claim.sign * skewness,
        )
        return replace(case, run=run)

    def _thresholds(self, case: Case, sums: Mapping[Group, Floats]) -> tuple[Ranked, ...]:
        claim, alpha = case.claim, case.arm.alpha
        if claim.single_rank is not None:
            n, m = claim.ranked_rows or (self.cell.n_calibration, self.cell.n_test)
            return ((n, m, claim.single_rank),)
        own = (sums[key] for key in sums if self._is_within(case, key))
        rank_of = partial(pac_rank, delta=claim.rank_delta) if claim.rank_delta else rank
        return tuple((int(s[-1]), int(s[1]), rank_of(int(s[-1]), alpha)) for s in own if s[1])

    def _is_within(self, case: Case, key: Group) -> bool:
        """Whether the rows of `key` share a threshold, and are among those of the case."""
        (grouping, name), claim = key, case.claim
        if grouping != (CLASS if claim.ranked_in == CLASS else COMBINATIONS):
            return False
        if claim.grouping == OVERALL:
            return True
        own = name if grouping == CLASS else self.cell.combinations[name][claim.grouping]
        return case.group == own

    def judge(self, case: Case) -> Judgement:
        claim, run = case.claim, case.run
        if not run:
            return Judgement(INCONCLUSIVE)
        bounds = clopper_pearson(run.coverage, min(run.rows, self.units(case)), POPULATION_ERROR)
        target = claim.as_coverage(claim.target)
        enough = bounds[0] >= target - claim.tolerance and bounds[1] >= target
        verdict = VIOLATED if run.chance < case.risk else HOLDS if enough else INCONCLUSIVE
        return Judgement(verdict, *sorted(map(claim.as_coverage, bounds)))

    def could_fail(self, row: SummaryRow) -> bool:
        claim, run = row.first.claim, row.first.run
        return bool(run and run.shown_at(row.first.risk) >= claim.as_coverage(grave_level(claim)))

    def obstacle(self, row: SummaryRow, doubted: bool) -> Obstacle | None:
        """Once the file shows that the data have changed, a theorem is no longer enough."""
        if not (row.promised and row.first.run):
            return Obstacle.NO_PROMISE
        if row.aim.rows < rows_to_trust(row.arm.alpha):
            return Obstacle.FEW_ROWS
        if row.aim.misses(NEGLECT):
            return Obstacle.TOO_LITTLE
        if doubted and row.verdict != HOLDS:
            return Obstacle.CHANGED
        return None if row.aim.proved or row.aim.verdict == HOLDS else Obstacle.UNDECIDED

    def of_groups(self, row: SummaryRow) -> list[Finding]:
        """A second file may have few rows of a group, or none, so both files together count too."""
        pooled = row.shuffled.of_groups if row.shuffled else []
        lent = (replace(own, position=row.position, arm=row.arm) for own in pooled)
        return [*lent, *row.of_groups]


@dataclass(frozen=True)
class Change:
    given: Finding
    shuffled: float  # the yardstick's figure for the same rows; NaN until that has run

    @property
    def fall(self) -> float:
        """To the wrong side, in standard errors, so that a few unlucky rows do not come first."""
        usual = self.given.target if math.isnan(self.shuffled) else self.shuffled
        spread = math.sqrt(max(usual * (1 - usual), 0.01) / max(self.given.units, 1))
        return self.given.claim.sign * (usual - self.given.mean.value) / spread

    @property
    def is_steep(self) -> bool:
        """Whether it deserves a look. This is no verdict, for it ignores the calibration's luck."""
        from scipy.stats import binom

        given = self.given
        now, usual = map(given.claim.as_coverage, (given.mean.value, self.shuffled))
        unlikely = binom.cdf(round(now * given.rows), given.rows, usual) < _STEEP_CHANCE
        return bool(unlikely and usual - now > given.arm.alpha)


def changes(row: SummaryRow) -> list[Change]:
    """That of all rows, and then those of the groups, from a violated one and the largest fall."""
    pooled = row.shuffled.findings if row.shuffled else ()
    usual = {(own.about, own.claim.quantity): own.mean.value for own in pooled}
    of_all, *of_groups = (
        Change(own, usual.get((own.about, own.claim.quantity), math.nan))
        for own in (row.first, *row.of_groups)
    )
    return [of_all, *sorted(of_groups, key=lambda own: (own.given.verdict != VIOLATED, -own.fall))]


def absent(row: SummaryRow) -> list[Finding]:
    """The classes and subgroups that only the first file has."""
    tested = {own.about for own in row.findings}
    pooled = row.shuffled.of_groups if row.shuffled else []
    return [own for own in pooled if own.about not in tested]


def most_telling(rows: Sequence[SummaryRow]) -> Finding | None:
    """A violated claim, or else the tested one about all rows that chance explains least."""
    tested = [own for row in rows for own in row.findings if own.run]
    violated = [own for own in tested if own.verdict == VIOLATED]
    overall = [own for own in violated or tested if not own.group]
    return min(overall or violated, key=_unlikeliness, default=None)


def _unlikeliness(finding: Finding) -> tuple[float, float]:
    assert finding.run
    return round(finding.run.chance, 12), finding.run.coverage  # a convolution is no finer


def in_focus(rows: Sequence[SummaryRow]) -> SummaryRow:
    """Of the rows that were judged on a second file, that which the answer is about."""
    if telling := most_telling(rows):
        return next(row for row in rows if row.position == telling.position)
    promising = [row for row in rows if row.shuffled and row.shuffled.promised]
    # One run cannot show a share of seeds, and some rates are not measured in subgroups.
    of_means = [row for row in promising or rows if row.first.claim.delta is None]
    of_groups = [row for row in of_means if row.of_groups]
    return max(of_groups or of_means or promising or rows, key=lambda row: changes(row)[0].fall)
