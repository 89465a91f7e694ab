"""What a second file shows: which coverage fell, beside the rows of both files shuffled."""

import math
from dataclasses import dataclass

from .analysis import Analysis
from .findings import Finding
from .standing import Standing
from .verdict import VIOLATED

_STEEP_CHANCE = 1e-4


@dataclass(frozen=True)
class Change:
    given: Finding
    shuffled: float  # the yardstick's coverage of the same rows; NaN until that has run

    @property
    def fall(self) -> float:
        """In standard errors, so that a few unlucky rows do not come before many."""
        usual = self.given.target if math.isnan(self.shuffled) else self.shuffled
        spread = math.sqrt(max(usual * (1 - usual), 0.01) / max(self.given.units, 1))
        return (usual - self.given.mean.value) / spread

    @property
    def is_steep(self) -> bool:
        """Whether it deserves a look. This is no verdict, for it ignores the calibration's luck."""
        from scipy.stats import binom

        covered, rows = round(self.given.mean.value * self.given.rows), self.given.rows
        unlikely = binom.cdf(covered, rows, self.shuffled) < _STEEP_CHANCE
        return bool(unlikely and self.shuffled - self.given.mean.value > self.given.arm.alpha)


def given_rows(analysis: Analysis) -> list[Standing]:
    return [row for row in analysis.rows if row.cell.is_given and row.seeds]


def changes(row: Standing) -> list[Change]:
    """That of all rows, and then those of the groups, from a violated one and the largest fall."""
    usual = {own.about: own.mean.value for own in (row.shuffled.findings if row.shuffled else ())}
    of_all, *of_groups = (
        Change(own, usual.get(own.about, math.nan)) for own in (row.first, *row.of_groups)
    )
    return [of_all, *sorted(of_groups, key=lambda own: (own.given.verdict != VIOLATED, -own.fall))]


def absent(row: Standing) -> list[Finding]:
    """The classes and subgroups that only the first file has."""
    tested = {own.about for own in row.findings}
    pooled = row.shuffled.of_groups if row.shuffled else []
    return [own for own in pooled if own.about not in tested]


def ids_could_explain(finding: Finding) -> bool:
    """Whether a violation would be within chance if the rows of each repeated id were one."""
    return bool(finding.run and finding.run.chance < finding.risk <= finding.run.by_id.chance)


def most_telling(analysis: Analysis) -> Finding | None:
    """A violated claim, or else the tested one about all rows that chance explains least."""
    tested = [own for row in given_rows(analysis) for own in row.findings if own.run]
    violated = [own for own in tested if own.verdict == VIOLATED]
    overall = [own for own in violated or tested if not own.group]
    return min(overall or violated, key=_unlikeliness, default=None)


def _unlikeliness(finding: Finding) -> tuple[float, float]:
    assert finding.run
    return round(finding.run.chance, 12), finding.mean.value  # a convolution is no finer


def in_focus(analysis: Analysis) -> Standing | None:
    """The row that the answer is about. None in a study without a second file."""
    if telling := most_telling(analysis):
        return analysis.rows[telling.position]
    rows = given_rows(analysis)
    promising = [row for row in rows if row.shuffled and row.shuffled.promised]
    return max(promising or rows, key=lambda row: changes(row)[0].fall, default=None)
