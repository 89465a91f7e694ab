"""What the answer says about a second file: whether coverage fell, for whom, and the remedy."""

import math
from collections.abc import Iterator

from ...core.claims import CLASS
from ...inference.analysis import Analysis
from ...inference.findings import Finding
from ...inference.groups import neglected
from ...inference.population import sample_of
from ...inference.second_file import (
    Change,
    absent,
    changes,
    given_rows,
    ids_could_explain,
    in_focus,
    most_telling,
)
from ...inference.standing import Standing, Status, grouped
from ...inference.verdict import FAMILY_ERROR, VIOLATED
from ..phrases import continuing, counted, joined, number, unrounded
from .advice import recommendation
from .findings import amount, group_name, subject, whose
from .places import where
from .reasons import leaves_out

_MOST_NAMED = 3  # or one class and one subgroup
_SMALLEST_CHANCE = 1e-12
_NARROW_CHANCE = 0.01
_NOTABLE_FALL = 1  # in standard errors


def on_the_check(analysis: Analysis) -> str:
    """A clause, or nothing without a second file."""
    if not (row := in_focus(analysis)):
        return ""
    if not ((finding := most_telling(analysis)) and finding.run):
        return (
            "No method here has a law by which a second file could be tested, so there is no "
            f"verdict and --check cannot fail: {_beside_shuffled(analysis, row)}"
        )
    covers = f"{row.method}{where(analysis, row)} covers {number(finding.mean.value)}"
    if finding.group:
        covers += f" of the {counted(finding.rows, 'row')} {whose(finding)}"
    if finding.verdict == VIOLATED:
        said = (
            f"On the second file the coverage is lower than chance allows: {covers}, where "
            f"{number(finding.run.expected)} was expected"
        )
        others = [own.method for own in given_rows(analysis) if own.broken]
        if others := [method for method in others if method != row.method]:
            said += f", and {subject(others, 'fails', 'fail')} too"
        if ids_could_explain(finding):
            said += (
                ", though chance could explain it if the rows that share a value of "
                f"“{sample_of(row.cell).id_column}” resemble each other"
            )
        return said
    said = "the coverage is as chance would have it"
    if all(own.status is Status.KEPT for own in given_rows(analysis) if own.promised):
        said = "the overall promise holds, and the coverage is no lower than chance allows"
    return (
        f"On the second file {said}: {covers} for a target of {finding.target:.4g}, and "
        f"{counted(finding.rows, 'row')} {_would_show(finding)}"
    )


def who_fell(row: Standing) -> str:
    said = _who_fell(row)
    if lacking := absent(row):
        said += f"; the second file has no rows of {joined(map(_name, lacking), _MOST_NAMED)}"
    return f"{said}."


def _who_fell(row: Standing) -> str:
    if not (of_groups := changes(row)[1:]):
        return "No subgroup was examined, and one may have fallen while the average has not"
    kinds = joined((own.given.kind for own in of_groups), link="or")
    fallen = [own for own in of_groups if own.fall > _NOTABLE_FALL or own.given.verdict == VIOLATED]
    of_kinds = grouped(fallen, lambda own: own.given.kind).values()
    if not (named := [own for some in of_kinds for own in some[: _MOST_NAMED // len(of_kinds)]]):
        return f"Under {row.method}, no {kinds} is covered notably less than on shuffled rows"
    said = f"Under {row.method}, coverage fell most for {joined(map(_fall, named))}"
    if not any(own.given.run for own in named):
        return f"{said}; there is no verdict on that, since it promises them nothing"
    if not any(own.given.verdict == VIOLATED for own in named):
        return f"{said}; no {kinds} that it promises to cover fell further than chance allows"
    return said


def on_recalibrating(analysis: Analysis, row: Standing) -> str:
    """With the advice that the rule gives."""
    gives = _recalibrated(analysis, row)
    if not row.first.run:
        return f"{row.method} {gives}." if gives else ""
    advice = continuing(recommendation(analysis, analysis.choices))
    if not row.broken:
        if short := neglected(row):
            advice = f"however, it {leaves_out(analysis, short)}, so {advice}"
        if doubt := _doubt(row):
            return f"The check passes, but {doubt}; {row.method} {gives}; {advice}"
        return f"Nothing shows a need to recalibrate {row.method}, which {gives}; {advice}"
    said = f"Unless a fault in the input is the cause, recalibrate {row.method}, which {gives}"
    return f"{said}; until then, {advice}" if analysis.recommended else f"{said}."


def _doubt(row: Standing) -> str:
    """Why a check that has passed should not put the reader at ease."""
    assert row.first.run
    run = row.first.run
    if steep := [own.given for own in changes(row)[1:] if own.is_steep]:
        return f"the fall for {joined(map(_name, steep), _MOST_NAMED)} deserves a look"
    if row.misses:
        return f"the rows miss {joined(str(miss.requirement) for miss in row.misses)}"
    if unchecked := run.rows_without_threshold:
        return (
            f"nothing is ruled out for {counted(unchecked, 'row')}, because the first file has too "
            "few of that kind"
        )
    if math.isnan(run.shown_at(row.first.risk)):
        return "it could not have failed on so few rows"
    if run.chance < _NARROW_CHANCE:
        return (
            f"only just, since so low a coverage has a probability of {run.chance:.2g}, so check "
            "again on more rows"
        )
    return ""


def _recalibrated(analysis: Analysis, row: Standing) -> str:
    """It follows the method's name."""
    shuffled, cost = row.shuffled, analysis.quantities.cost_of(row.shape)
    assert cost
    again, said = analysis.recalibrated(row), []
    if math.isinf(again):
        said.append("would rule nothing out if calibrated on so few rows as the second file has")
    elif not math.isnan(again):
        said.append(
            f"would give {amount(cost, [again])} if calibrated on the second file alone, in place "
            f"of {unrounded(row.mean(cost.name))} now"
        )
    if shuffled:
        said.append(
            f"covers {number(shuffled.aim.mean.value)} at "
            f"{amount(cost, [shuffled.mean(cost.name)])} on both files shuffled together"
        )
    return ", and ".join(said)


def on_the_second_file(analysis: Analysis) -> Iterator[str]:
    """The details."""
    rows = given_rows(analysis)
    if untested := [row for row in rows if row.status is Status.UNTESTED]:
        worst = max(untested, key=lambda row: changes(row)[0].fall)
        gets = subject((row.method for row in untested), "gets", "get")
        yield (
            f"{gets} no verdict, since a single run can be judged only for a built-in rank among "
            f"independent rows; {_beside_shuffled(analysis, worst)}."
        )
    if (finding := most_telling(analysis)) and finding.run:
        tested = sum(own.run is not None for row in rows for own in row.findings)
        chance = finding.run.chance
        shown = f"of {chance:.2g}" if chance >= _SMALLEST_CHANCE else f"below {_SMALLEST_CHANCE:g}"
        yield (
            f"If both files were alike, {finding.arm.method} would cover so little or less with a "
            f"probability {shown}. With {counted(tested, 'claim')} tested, each is violated below "
            f"{finding.risk:.2g}, so that at most {FAMILY_ERROR:.1%} of such checks fail "
            "by chance."
        )
    if rows:
        yield (
            "The second file is tested once, so its coverage has no standard error. For "
            "comparison, the rows of both files are also shuffled, and dealt at the same sizes in "
            "each seed."
        )


def _would_show(finding: Finding) -> str:
    assert finding.run
    expected, shown_at = finding.run.expected, finding.run.shown_at(finding.risk)
    if math.isnan(shown_at):
        return "could not have shown any drop"
    return (
        f"would have shown a drop of {number(expected - shown_at)}, from the expected "
        f"{number(expected)} to {number(shown_at)} or less"
    )


def _beside_shuffled(analysis: Analysis, row: Standing) -> str:
    change = changes(row)[0]
    return (
        f"{row.method}{where(analysis, row)} covers {number(change.given.mean.value)} of the "
        f"second file, against {number(change.shuffled)} on shuffled rows"
    )


def _fall(change: Change) -> str:
    given = change.given
    return (
        f"{_name(given)} ({number(given.mean.value)} of {counted(given.rows, 'row')}, against "
        f"{number(change.shuffled)} shuffled)"
    )


def _name(finding: Finding) -> str:
    return f"class {group_name(finding)}" if finding.kind == CLASS else group_name(finding)
