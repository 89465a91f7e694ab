"""The details behind the answer, and what it must not be read without."""

import math
from collections.abc import Iterator

import numpy as np

from ...core.claims import BREACHES, COVERAGE, EVERY_SEED, GROUPED, SECOND_FILE
from ...inference.analysis import Analysis
from ...inference.findings import Finding, by_betting
from ...inference.law import REJECTED, TIES
from ...inference.standing import Status, grouped
from ...inference.student import FEWEST_SEEDS
from ...inference.verdict import HOLDS, INCONCLUSIVE, VIOLATED, unseen_failures
from ..phrases import counted, joined, number, roughly, setting
from .aims import on_the_file, on_the_others, on_the_subgroups
from .findings import promised
from .groups import left_open, on_groups
from .next_step import later_step
from .places import where
from .promises import more_on_promises
from .second_file import on_the_second_file
from .series import long_run, on_cutoffs, on_the_order, periods
from .weights import on_the_weights


def details(analysis: Analysis) -> list[str]:
    """What the lead and the table do not show."""
    return [
        *more_on_promises(analysis),
        *on_the_others(analysis),
        *on_the_second_file(analysis),
        *left_open(analysis),
        *periods(analysis.manifest),
        *on_cutoffs(analysis.manifest),
        *_still_open(analysis),
        *_further_promises(analysis),
        *_for_new_data(analysis),
        *long_run(analysis),
        *(on_the_subgroups if analysis.task.has_aims else on_groups)(analysis),
        *on_the_order(analysis),
        *_on_the_law(analysis),
        *_on_the_seeds(analysis),
        *on_the_file(analysis),
        *_on_the_split(analysis),
        *on_the_weights(analysis),
        *later_step(analysis),
    ]


def _still_open(analysis: Analysis) -> Iterator[str]:
    rows = [
        row
        for row in analysis.own_rows
        if row.verdict == INCONCLUSIVE
        and row.seeds
        and not row.cell.one_series
        and not by_betting(analysis.manifest, row.first.claim)
    ]
    if blocked := [row.method for row in rows if row.failed and math.isnan(row.first.seeds_needed)]:
        yield (
            f"Failed seeds leave {joined(blocked)} inconclusive, and more seeds will not help "
            "until the failures are mended."
        )
    if rows := [row for row in rows if not math.isnan(row.first.seeds_needed)]:
        few = any(row.seeds < FEWEST_SEEDS for row in rows)
        yield (
            (f"A verdict needs at least {FEWEST_SEEDS} seeds. " if few else "")
            + f"A fixed number of {roughly(max(row.first.seeds_needed for row in rows))} seeds "
            f"would decide {joined((row.method for row in rows), 6)}, if the means stay as they "
            "are. --seeds auto has stricter bounds, and often takes several times as many."
        )


def _further_promises(analysis: Analysis) -> Iterator[str]:
    """The overall claims that follow the one in the summary."""
    later: dict[tuple[str, int], list[Finding]] = {}
    for row in analysis.own_rows:
        for place, finding in enumerate(row.overall[1:]):
            later.setdefault((row.method, place), []).append(finding)
    for (method, _), findings in later.items():
        firsts = [analysis.rows[finding.position].first for finding in findings]
        verdicts = {finding.verdict for finding in findings}
        verdict = (
            VIOLATED if VIOLATED in verdicts else HOLDS if verdicts == {HOLDS} else INCONCLUSIVE
        )
        if findings[0].claim.promised:
            found = {HOLDS: "holds", VIOLATED: "is violated"}.get(verdict, "is still undecided")
            yield f"{method} also promises {promised(analysis, findings)}. That {found}."
        elif firsts[0].claim.sense != EVERY_SEED:
            found = {HOLDS: "reaches that too", VIOLATED: "falls short of that"}.get(
                verdict, "is not shown to reach that"
            )
            level = number(min(first.target for first in firsts))
            yield f"{method} guarantees only {level}. You asked for 1−α, and it {found}."


def _for_new_data(analysis: Analysis) -> Iterator[str]:
    """No theorem carries the promise of a user's method from a file to its population."""
    kept = (row for row in analysis.own_rows if row.status is Status.KEPT)
    kept = (row for row in kept if not row.cell.only_file)
    unsure = (row for row in kept if row.first.population.verdict != HOLDS)
    for method, (row, *_) in grouped(unsure, lambda row: row.method).items():
        found = row.first.population
        yield (
            f"That {method} holds is shown for this file{where(analysis, row)}. For new data, the "
            f"file puts its coverage only between {number(found.lower)} and {number(found.upper)}."
        )


def _on_the_law(analysis: Analysis) -> Iterator[str]:
    tested = [row for row in analysis.rows if row.law]
    law = "the exact law, which is how a correct method's coverage varies over seeds"
    if all(row.is_yardstick for row in tested):
        law += " on shuffled rows"
    if rejected := [row for row in tested if row.law == REJECTED]:
        worst = min(rejected, key=lambda row: row.law_p)
        yield (
            f"The seeds of {joined(row.method for row in rejected)} reject {law}: {worst.method} "
            f"covers {number(worst.first.mean.value, 4)} where the law gives "
            f"{number(worst.expected, 4)} ({setting(analysis.manifest, *worst.arm.setting)})."
        )
    elif tied := [row.method for row in tested if row.law == TIES]:
        yield f"Coverage of {joined(tied, 6)} lies above {law}. It is {TIES}."
    elif tested:
        yield f"The seeds of {joined((row.method for row in tested), 6)} agree with {law}."


def _on_the_seeds(analysis: Analysis) -> Iterator[str]:
    manifest, tally = analysis.manifest, analysis.tally
    done, seeds = tally.progress()
    if done < seeds:
        yield f"The study is unfinished: {done:,} of {seeds:,} seeds have run."
    if failed := tally.failed_seeds():
        yield (
            f"Something failed in {counted(failed, 'seed')}. Means leave failures out. A promise "
            "holds only if it would with the worst result in those seeds."
        )
    for name in (name for name, quantity in analysis.quantities.items() if not quantity.meaning):
        given = (~np.isnan(tally.metrics[name])).sum(axis=1)
        if partly := [row.method for row in analysis.rows if 0 < given[row.position] < row.seeds]:
            yield (
                f"In some seeds {name} has no value for {joined(partly, 6)}. Means leave those out."
            )
        elif not given.any() and any(row.seeds for row in analysis.rows):
            yield f"No seed gave a value of {name}."
    held = [
        row.seeds
        for row in analysis.own_rows
        if row.verdict == HOLDS
        and not row.cell.is_given
        and not (row.promises_long_run or row.first.claim.pooled)
        and not by_betting(manifest, row.first.claim)
    ]
    if held:
        yield (
            f"{min(held):,} seeds cannot rule out a method that fails badly in up to "
            f"{100 * unseen_failures(min(held)):.2g}% of its seeds. --seeds auto allows for that."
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


def _on_the_split(analysis: Analysis) -> Iterator[str]:
    cells = analysis.manifest.cells
    breaches = dict.fromkeys(breach for cell in cells for breach in cell.breaches)
    breaches.pop(SECOND_FILE, None)  # it has sentences of its own
    for breach in breaches:
        yield f"Under {breach}, {BREACHES[breach]}."
    if breaches:
        yield (
            "A plain score promises coverage only when calibration and test rows are exchangeable, "
            "which means that their order tells nothing. A promise that you state for your own "
            "method is judged all the same."
        )
    if GROUPED in breaches:
        yield "Coverage is the mean over the test groups of each group's covered share."
    if any(cell.second for cell in cells):
        return
    if any(cell.one_series for cell in cells):
        yield "A file is one series, so its coverage in time order has no standard error."
    elif any(cell.fixed for cell in cells):
        yield (
            "A split at random makes past and future alike. This study checks the methods and "
            f"measures their {analysis.task.words.noun}, but says nothing about drift after "
            "deployment."
        )
