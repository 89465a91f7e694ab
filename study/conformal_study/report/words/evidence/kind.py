"""What the answer asks of any kind of evidence. Each kind says only what it has to add."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from ....core.claims import COVERAGE, PAIR
from ....core.errors import DATES
from ....inference.analysis import Analysis
from ....inference.evidence.one_series import besides_horizons
from ....inference.findings import Finding, SummaryRow
from ....inference.verdict import HOLDS, INCONCLUSIVE, VIOLATED
from ...phrases import counted, number, this_file
from ..findings import SINGULAR, About, unpromised_outcome
from ..ranks import Sentence
from ..steps import Step


@dataclass(frozen=True)
class Status:
    """A row's verdict and promise together."""

    text: str
    look: str  # a class of the page's style sheet, which is also a style of the terminal


def _lack_of_promise(row: SummaryRow) -> str:
    if row.only_in_subgroups:
        return "promise to subgroups"
    return "long-run promise" if row.long_run else "no promise"


@dataclass(frozen=True)
class Wording:
    analysis: Analysis
    rows: Sequence[SummaryRow]  # those of the study that have this kind of evidence

    tested: ClassVar[str] = ""  # it follows a figure, and says on which rows
    caption: ClassVar[str] = ""  # it follows a sentence of the caption of a paper's table
    untested: ClassVar[str] = ""  # why a method is not recommended, if no promise can be tested

    @property
    def own_rows(self) -> list[SummaryRow]:
        return [row for row in self.rows if not row.evidence.is_yardstick]

    @property
    def newsworthy_rows(self) -> list[SummaryRow]:
        """For the sentences on promises. A yardstick is news only if a promise breaks there."""
        return [row for row in self.rows if not row.evidence.is_yardstick or row.broken]

    def status(self, row: SummaryRow) -> Status:
        if row.always_failed:
            return Status("failed in every seed", "broken")
        if not row.overall:
            return Status("no promise", "unpromised")
        if row.broken_in_part:
            return Status("promise broken in part", "broken")
        if row.broken:
            return Status("violated: promise broken", "broken")
        if row.keeps_promise:
            return Status("holds: promise kept", "kept")
        if not row.promised and row.verdict in (HOLDS, VIOLATED):
            look = "short" if row.verdict == VIOLATED else "unpromised"
            outcome = unpromised_outcome(row.first).format_map(SINGULAR)
            return Status(f"{_lack_of_promise(row)}: {outcome}", look)
        return self.open_status(row)

    def open_status(self, row: SummaryRow) -> Status:
        if not row.promised:
            return Status(f"{_lack_of_promise(row)}: {INCONCLUSIVE}", "unpromised")
        why = ": needs resampling" if row.first.needs_resampling else ""
        return Status(INCONCLUSIVE + why, "open")

    def lacking(self, row: SummaryRow) -> str:
        """What --check needs, before it could fail this row."""
        if row.aim.needs_resampling:
            return "a promise about single seeds needs --resample"
        return f"{counted(row.seeds, 'seed')} cannot show that, so pass --seeds auto"

    def limit(self) -> str:
        """What the answer takes for granted when it speaks of the data that follow a file."""
        first, *_ = files = [row.evidence for row in self.analysis.own_rows if row.cell.fixed]
        said = f"that the {first.cell.sampling.unit}s are independent"
        if first.cell.sampling.weighted:
            said += " and the weights right"
        elif first.repeated:
            said += " and like those to come"
        if ids := next((own.sample for own in files if own.sample.id_column), None):
            said += f", although “{ids.id_column}” looks like an id with only {ids.units:,} values"
        elif any(notice.kind == DATES for notice in self.analysis.manifest.notices):
            said += ", which a column of dates puts in doubt"
        if first.only_file:
            return f"The figures describe {this_file(self.analysis.manifest)}, and assume {said}"
        return f"This assumes {said}"

    def sentences(self) -> Iterable[Sentence]:
        return ()

    def undecided(self) -> Iterable[About]:
        """On the promises that are neither kept nor broken."""
        return ()

    def remarks(self, advised: Sequence[SummaryRow]) -> Iterable[Sentence]:
        """On the recommended methods."""
        return ()

    def urgent_steps(self) -> Iterable[Step]:
        """They come before those that would find a better method."""
        return ()

    def more_seeds(self) -> Iterable[Step]:
        """Where a study cannot run them itself."""
        return ()

    def later_steps(self) -> Iterable[Step]:
        return ()

    def group_figures(self, rows: Sequence[SummaryRow]) -> dict[Finding, str]:
        """The entries of the table of subgroups for one setting, in their order."""
        return {own: self._figure(own) for row in rows for own in besides_horizons(row)}

    def pair_figures(self, rows: Sequence[SummaryRow]) -> dict[Finding, str]:
        """The same for each class in each subgroup."""
        return {own: self._figure(own) for row in rows for own in row.about(PAIR)}

    def _figure(self, finding: Finding) -> str:
        quantity = self.analysis.quantities[finding.claim.quantity]
        return number(finding.mean.value, 3 if quantity.name == COVERAGE else quantity.digits)

    def group_sizes(self, findings: Sequence[Finding]) -> tuple[str, list[str]]:
        """The heading of that table's column of sizes, and its entry for each of these."""
        if all(own.among for own in findings):
            return "of rows", [f"{own.rows_behind:,.0f}" for own in findings]
        tested: Counter[tuple[int, str]] = Counter()
        for own in findings:
            tested[own.position, own.claim.grouping] += own.rows
        shares = (own.rows / (tested[own.position, own.claim.grouping] or 1) for own in findings)
        return "share of rows", [f"{share:.1%}" for share in shares]

    def group_note(self) -> str:
        """It goes under that table, in place of the usual one."""
        return ""
