"""The advice where methods promise different things: one line for each aim, in plain counts."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...core.claims import SUBGROUP
from ...inference.aims import doubtful_subgroups, short_subgroups
from ...inference.analysis import Analysis
from ...inference.choice import Choice
from ...inference.eligibility import Obstacle
from ...inference.findings import Finding
from ...inference.standing import Standing, grouped
from ...inference.student import FEWEST_SEEDS
from ...store.manifest import ClaimRecord
from ..phrases import counted, joined, percent, this_file
from ..view import choose_view
from .findings import achieved, amount
from .places import where
from .reasons import idles, passed_over, why_not

_MOST_LINES = 12
_UNLUCKY = 20  # one seed in so many is worse than the figure that is given


def for_each_aim(analysis: Analysis) -> list[str]:
    if len(analysis.choices) <= _MOST_LINES:
        return [on_aim(analysis, choice) for choice in analysis.choices]
    *lines, last = (on_aim(analysis, c) for c in analysis.choices_in[choose_view(analysis).setting])
    others = counted(len(analysis.choices_in) - 1, "other setting")
    return [*lines, f"{last} The table marks what to use in the {others}."]


def on_aim(analysis: Analysis, choice: Choice) -> str:
    if not (first := choice.rows[0]).overall:
        return "No method is recommended, since none states a promise."
    said = f"To {_purpose(analysis, first.aim.claim)}{where(analysis, first)}"
    if requirements := analysis.manifest.requirements:
        said += f" and meet {joined(map(str, requirements))}"
    if not choice.recommended:
        row = choice.nearest
        why = f"{row.method} {why_not(analysis, choice, row)}"
        if len(choice.rows) > 1 and not any(own.promised for own in choice.rows):
            why = "none makes that promise here"
        return f"{said}, no method is recommended: {why}."
    best, *others = choice.recommended
    names, who = joined((row.method for row in choice.recommended), 4, link="or"), "it"
    if others:
        names, who = f"{names}, which these seeds cannot tell apart", best.method
    remarks = [f"{who} {_picture(analysis, best)}", *_remarks(analysis, choice, best)]
    return f"{said}, use {names}: {'; '.join(remarks)}."


def _purpose(analysis: Analysis, claim: ClaimRecord) -> str:
    """It follows "to"."""
    aim = analysis.quantities[claim.quantity].aim
    assert aim
    said = aim.purpose.format(side=claim.side, share=percent(claim.target), level=claim.target)
    if claim.delta is None:
        return f"{said} on average"
    return f"{said} for {percent(1 - claim.delta)} of calibration sets"


def _picture(analysis: Analysis, row: Standing) -> str:
    assert analysis.task.words.picture
    seeds = {name: analysis.per_seed(name, row) for name in analysis.quantities}
    return analysis.task.words.picture(seeds, row.cell.facts)


def _remarks(analysis: Analysis, choice: Choice, best: Standing) -> Iterator[str]:
    claim, values = best.aim.claim, analysis.per_seed(best.aim.claim.quantity, best)
    if best.seeds < FEWEST_SEEDS:
        yield f"with fewer than {FEWEST_SEEDS} seeds, this advice is provisional"
    elif claim.delta is None and best.cell.tests_all:
        worst = claim.sign * np.quantile(claim.sign * values, 1 / _UNLUCKY, method="higher")
        if claim.sign * (worst - claim.target) < 0:
            reached = amount(analysis.quantities[claim.quantity], [float(worst)])
            yield f"one calibration set in {_UNLUCKY} ends with {reached} or worse"
    if best.idle and best.idle.is_worth_saying:
        yield f"but it {idles(best)}"
    elif best.arm.caveat and best.arm.caveat.pressing:
        yield best.arm.caveat.reason
    if short := short_subgroups(best):
        yield f"but in this file it {_worst_of(analysis, short)}"
    elif doubtful := doubtful_subgroups(best):
        yield f"it {achieved(analysis, doubtful[0])}, which are too few to judge"
    near = Obstacle.UNDECIDED, Obstacle.REQUIREMENT
    for row in [row for row in choice.passed_over if choice.obstacles[row] in near][:1]:
        yield f"{row.method} {passed_over(analysis, choice, row)}"


def _worst_of(analysis: Analysis, short: Sequence[Finding]) -> str:
    said = achieved(analysis, short[0])
    return f"{said} (the worst of {len(short):,} such subgroups)" if len(short) > 1 else said


def on_the_others(analysis: Analysis) -> Iterator[str]:
    """Details: the methods that no line of the answer is about, in one setting."""
    if not analysis.task.has_aims:
        return
    best = {choice.recommended[0] for choice in analysis.choices if choice.recommended}
    for row in (row for row in choose_view(analysis).rows if row not in best):
        yield f"{row.method}{where(analysis, row)} {_picture(analysis, row)}."
    resampled = (row for row in analysis.rows if row.cell.tests_all)
    if broken := [row.method for row in resampled if row.arm.black_box and row.broken]:
        yield (
            "Resampled rows are among the test rows, and so tie with them. If "
            f"{joined(broken, link='or')} assumes that nothing ties, also try --no-resample."
        )


def on_the_subgroups(analysis: Analysis) -> Iterator[str]:
    """Details: for each method, the subgroups in which it misses its own aim."""
    for method, rows in grouped(analysis.rows, lambda row: row.method).items():
        if row := next((row for row in rows if short_subgroups(row)), None):
            short = _worst_of(analysis, short_subgroups(row))
            yield (
                f"In this file {method} {short}{where(analysis, row)}. It promises nothing for "
                "a subgroup."
            )
        elif any(row.about(SUBGROUP) for row in rows):
            yield f"No subgroup misses the aim of {method} by more than its few rows may explain."


def on_the_file(analysis: Analysis) -> Iterator[str]:
    """Details: how far the figures reach."""
    cells = analysis.manifest.cells
    if any(cell.tests_all for cell in cells):
        yield (
            "Each seed draws its calibration rows with replacement, and tests all rows. Its "
            "figures are therefore the true ones, if new rows are just like these."
        )
    if any(cell.only_file for cell in cells):
        limit = (
            f"figures, verdicts and comparisons describe {this_file(analysis.manifest)}, and have "
            "no bounds for new data."
        )
        if any(finding.proved for finding in analysis.findings):
            yield f"A theorem carries a built-in promise over to new rows. All other {limit}"
        else:
            yield f"All {limit}"
