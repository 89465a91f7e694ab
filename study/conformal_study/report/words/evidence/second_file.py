"""What the answer says of a second file: whether a rate has worsened, for whom, and the remedy."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

from ....core.claims import CLASS, PAIR
from ....core.levels import as_percent
from ....core.method import RECALIBRATED
from ....inference import groups
from ....inference.evidence.second_file import (
    Change,
    absent,
    changes,
    in_focus,
    most_telling,
)
from ....inference.findings import NEGLECT, Finding, SummaryRow, grouped
from ....inference.verdict import FAMILY_ERROR, VIOLATED
from ...phrases import counted, joined, number, p_value, unrounded
from ..findings import (
    against_target,
    amount,
    does,
    group_name,
    leaves_out,
    phrases_of,
    subject,
    where,
    whose,
)
from ..ranks import Rank, Sentence
from ..steps import Step, calibrate
from .kind import Status, Wording

_MOST_NAMED = 3
_NARROW_CHANCE = 0.01
_NOTABLE_FALL = 1  # in standard errors
# By the sign of a claim, the words for its wrong side.
_WORSE, _FELL, _DROP = {1: "lower", -1: "higher"}, {1: "fell", -1: "rose"}, {1: "drop", -1: "rise"}


class OfSecondFile(Wording):
    tested = " on the second file"
    caption = " A second file is tested once, and has no standard error."
    untested = "has no promise that a second file could test"

    @cached_property
    def _judged(self) -> list[SummaryRow]:
        return [row for row in self.rows if row.seeds and row.overall]

    @cached_property
    def _spoken_of(self) -> list[SummaryRow]:
        """Unless some method fails, the answer keeps to those that it recommends."""
        chosen = [row for row in self._judged if row in self.analysis.chosen and row.first.run]
        return chosen if chosen and not any(map(_fails, self._judged)) else self._judged

    @property
    def newsworthy_rows(self) -> list[SummaryRow]:
        """The finding speaks of the others."""
        return [row for row in self.rows if row not in self._judged]

    def status(self, row: SummaryRow) -> Status:
        if row.verdict == VIOLATED and row.first.run:
            return Status(f"violated: {_WORSE[row.first.claim.sign]} than chance allows", "broken")
        return super().status(row)

    def open_status(self, row: SummaryRow) -> Status:
        if row.first.run and row.first.misses(NEGLECT):
            return Status("inconclusive: too few to tell", "open")
        if row.first.run:
            return Status("inconclusive: as chance would have it", "open")
        return Status("no verdict: no law is known", "unpromised")

    def lacking(self, row: SummaryRow) -> str:
        if not row.first.run:
            return "no method has a law by which a second file is tested, so add a built-in one"
        return f"the files have too few {row.cell.sampling.unit}s to show that"

    def limit(self) -> str:
        """A check that has passed is worth only as much as it could have shown."""
        finding = most_telling(self._spoken_of)
        if not (finding and finding.run) or finding.verdict == VIOLATED:
            return super().limit()
        among = self.analysis.quantities.aim(finding.claim).among
        rows = counted(finding.rows, among.removesuffix("s"))
        rows = rows if finding.evidence.counts_rows else counted(finding.run.rows, "group")
        shown = _would_show(finding, phrases_of(self.analysis, finding).noun)
        return f"If they are independent, the {rows} {shown}"

    def sentences(self) -> Iterator[Sentence]:
        if not self._judged:
            return
        row = in_focus(self._spoken_of)
        yield Rank.FINDING, self._finding(row)
        yield from self._on_recalibrating(row)
        yield self._who_fell(row)
        if lacking := absent(row):
            names = joined(map(_name, lacking), _MOST_NAMED)
            yield Rank.BAD_NEWS, f"The second file has no rows of {names}"
        if _fails(row) and (others := [r for r in self._judged if _fails(r) and r is not row]):
            yield Rank.VERDICT, f"{subject(others, 'fail{s}')} on the second file too"
        yield from ((Rank.DETAIL, text) for text in self._details())

    def _finding(self, row: SummaryRow) -> str:
        analysis, name = self.analysis, row.method + where(self.analysis, row)
        if not ((finding := most_telling(self._spoken_of)) and finding.run):
            return (
                f"The second file gives no verdict on these methods: {name} "
                f"{does(analysis, row.first)} there, against {number(changes(row)[0].shuffled)} on "
                "shuffled rows"
            )
        noun, worse = phrases_of(analysis, finding).noun, _WORSE[finding.claim.sign]
        gets = f"{name} {against_target(analysis, finding)}"
        if finding.verdict == VIOLATED:
            gets = f"{name} {does(analysis, finding)}"
            if finding.group:
                gets += f" of the {counted(finding.rows, 'row')} {whose(finding)}"
            expected = number(finding.claim.as_coverage(finding.run.expected))
            said = (
                f"the {noun} is {worse} than chance allows: {gets}, where {expected} was expected"
            )
        elif finding.misses(NEGLECT):
            few = f"too few {row.cell.sampling.unit}s to tell that from chance"
            said = f"{gets}, but the files have {few}"
        elif all(own.keeps_promise for own in self._judged if own.first.run):
            said = f"the overall promise holds: {gets}"
        else:
            said = f"the {noun} is as chance would have it: {gets}"
        return f"On the second file {said}"

    def _who_fell(self, row: SummaryRow) -> Sentence:
        noun, sign = phrases_of(self.analysis, row.first).noun, row.first.claim.sign
        if not (of_groups := changes(row)[1:]):
            unseen = f"No subgroup's {noun} was examined, and one may have worsened unnoticed"
            return Rank.REMARK, unseen
        fallen = (c for c in of_groups if c.fall > _NOTABLE_FALL or c.given.verdict == VIOLATED)
        named = [own[0] for own in grouped(fallen, lambda own: own.given.kind).values()][:2]
        if not named:
            kinds = joined((own.given.kind for own in of_groups), link="or")
            none = f"no {kinds} has a notably {_WORSE[sign]} {noun} than on shuffled rows"
            return Rank.REMARK, f"Under {row.method}, {none}"
        rank = Rank.BAD_NEWS if _fails(row) or any(c.is_steep for c in named) else Rank.REMARK
        fell = f"the {noun} {_FELL[sign]} most for {joined(map(_fall, named))}"
        return rank, f"Under {row.method}, {fell}"

    def _on_recalibrating(self, row: SummaryRow) -> Iterator[Sentence]:
        if _fails(row):
            yield Rank.FINDING, f"Unless the input has a fault, recalibrate {row.method}"
            if row.shuffled and (short := groups.neglected(row.shuffled)):
                still = leaves_out(self.analysis, short)
                yield Rank.BAD_NEWS, f"Even on shuffled rows, {row.method} {still}"
        elif row.first.run and (row.first.misses(NEGLECT) or not row.evidence.could_fail(row)):
            yield Rank.FINDING, "The files are too small for a sure check, so check more rows"
        elif row.first.run and (doubt := _doubt(row)):
            yield Rank.FINDING, f"The second file passes the check, but {doubt}"
        elif row.first.run:
            yield Rank.VERDICT, f"Nothing shows a need to recalibrate {row.method}"
        again, cost = row.in_first_seed(RECALIBRATED), self.analysis.quantities.cost_of(row.shape)
        rank = Rank.VERDICT if _fails(row) else Rank.DETAIL
        alone = f"Calibrated on the second file alone, {row.method} would"
        if math.isinf(again):
            yield rank, f"{alone} rule nothing out, since that has so few rows"
        elif cost and not math.isnan(again):
            now = unrounded(row.mean(cost.name))
            level = f" at the {as_percent(row.arm.alpha)}% level" * bool(row.together)
            yield rank, f"{alone} give {amount(cost, [again])}{level}, in place of {now} now"

    def _details(self) -> Iterator[str]:
        rows = self._judged
        if untested := [row for row in rows if not row.first.run]:
            yield (
                f"{subject(untested, 'get{s}')} no verdict, since a single run can be judged only "
                "where theory says how much its result varies by chance."
            )
        if (finding := most_telling(rows)) and finding.run:
            tested = sum(own.run is not None for row in rows for own in row.findings)
            yield (
                f"If both files were alike, {finding.arm.method} would do so badly or worse with a "
                f"probability of {p_value(finding.run.chance)}. With {counted(tested, 'claim')} "
                f"tested, each is violated below {finding.risk:.2g}, so that at most "
                f"{FAMILY_ERROR:.1%} of such checks fail by chance."
            )
        yield (
            "The second file is tested once, so its figures have no standard error. For "
            "comparison, each seed shuffles both files and deals them at the same sizes."
        )

    def urgent_steps(self) -> Iterator[Step]:
        """Where the file has failed its check."""
        row = in_focus(self._spoken_of) if self._judged else None
        if not (row and _fails(row) and row.arm.storable):
            return
        if math.isinf(row.in_first_seed(RECALIBRATED)):
            command = ["plan", "--alpha", str(row.arm.alpha)]
            yield Step("see how many new rows you need to recalibrate", command, "")
        else:
            purpose = f"recalibrate {row.method} on the second file"
            yield from calibrate(self.analysis, row, purpose, "that file's rows", again=True)

    def group_figures(self, rows: Sequence[SummaryRow]) -> dict[Finding, str]:
        judged = [row for row in rows if row in self._judged]
        focus = in_focus(self._spoken_of) if judged else None
        return {
            own.given: f"{number(own.given.mean.value)} ({number(own.shuffled)})"
            for row in sorted(judged, key=lambda row: row is not focus)
            for own in changes(row)[1:]
        }

    def pair_figures(self, rows: Sequence[SummaryRow]) -> dict[Finding, str]:
        """They stand among the other changes."""
        return {}

    def group_sizes(self, findings: Sequence[Finding]) -> tuple[str, list[str]]:
        return "rows", [f"{own.rows:,}" for own in findings]

    def group_note(self) -> str:
        return (
            "Each figure is for the second file, with that for shuffled rows in brackets. The "
            "worst changes come first. Only a promised class or subgroup can fail --check."
        )


def _fails(row: SummaryRow) -> bool:
    return row.broken or row.verdict == VIOLATED


def _doubt(row: SummaryRow) -> str:
    """Why a check that has passed should not put the reader at ease."""
    assert row.first.run
    run = row.first.run
    if steep := [own.given for own in changes(row)[1:] if own.is_steep]:
        change = "fall" if row.first.claim.sign > 0 else "rise"
        return f"the {change} for {joined(map(_name, steep), _MOST_NAMED)} deserves a look"
    if row.misses:
        return f"the rows miss {joined(str(miss.requirement) for miss in row.misses)}"
    if unchecked := run.rows_without_threshold:
        return (
            f"nothing is ruled out for {counted(unchecked, 'row')}, because the first file has too "
            "few of that kind"
        )
    if run.chance < _NARROW_CHANCE:
        return f"only just, since so bad a result has a probability of {run.chance:.2g}"
    return ""


def _would_show(finding: Finding, noun: str) -> str:
    assert finding.run
    claim, run = finding.claim, finding.run
    expected, shown_at = map(claim.as_coverage, (run.expected, run.shown_at(finding.risk)))
    if math.isnan(shown_at):
        return f"could not have shown any {_DROP[claim.sign]}"
    change = f"{_DROP[claim.sign]} of {number(abs(expected - shown_at))}"
    # Under the threshold of both files, a drop looks smaller than it is.
    shown = "would have shown" if finding.evidence.counts_rows else "could at best have shown"
    return f"{shown} a {change} in the {noun}"


def _fall(change: Change) -> str:
    given = change.given
    return (
        f"{_name(given)} ({number(given.mean.value)} of {counted(given.rows, 'row')}, against "
        f"{number(change.shuffled)} shuffled)"
    )


def _name(finding: Finding) -> str:
    return f"class {group_name(finding)}" if finding.kind in (CLASS, PAIR) else group_name(finding)
