"""The details behind the answer, in plain sentences that are all derived from the numbers."""

from collections.abc import Iterator

import pandas as pd

from ...core.claims import BREACHES, GROUPED, OVERALL, nominal
from ...inference.analysis import Analysis
from ...inference.law import REJECTED, TIES
from ...inference.verdict import FEWEST_SEEDS, HOLDS, INCONCLUSIVE, VIOLATED, unseen_failures
from .groups import on_groups
from .lead import lead
from .phrases import counted, joined, number, roughly, setting
from .series import in_one_series, long_run, on_the_order, periods


def headline(analysis: Analysis) -> str:
    return " ".join(lead(analysis))


def details(analysis: Analysis) -> list[str]:
    """What the lead and the table do not show."""
    rows = analysis.summary
    return [
        *periods(analysis.manifest),
        *_still_open(analysis),
        *_below_their_guarantee(analysis),
        *(
            long_run(str(method), own.loc[own.worst_window.idxmin()])
            for method, own in rows[(rows.promise == "long run") & (rows.seeds > 0)].groupby(
                "method", sort=False
            )
        ),
        *on_groups(analysis),
        *on_the_order(analysis),
        *_on_the_law(analysis),
    ]


def _still_open(analysis: Analysis) -> Iterator[str]:
    rows = analysis.summary
    rows = rows[(rows.verdict == INCONCLUSIVE) & (rows.seeds > 0) & (rows.bounds == "student")]
    rows = rows[~in_one_series(analysis, rows)]
    if len(blocked := rows[rows.seeds_needed.isna() & (rows.failed > 0)]):
        yield (
            f"Failed seeds leave {joined(blocked.method.unique())} inconclusive, and more seeds "
            "will not help until the failures are mended."
        )
    if len(rows := rows[rows.seeds_needed.notna()]):
        few = f"A verdict needs at least {FEWEST_SEEDS} seeds. " * bool(
            rows.seeds.min() < FEWEST_SEEDS
        )
        yield (
            f"{few}About {roughly(rows.seeds_needed.max())} seeds would decide "
            f"{joined(rows.method.unique(), 6)}, if the means stay as they are."
        )


def _below_their_guarantee(analysis: Analysis) -> Iterator[str]:
    """For the methods whose target is not 1 − α: whether they reach that all the same."""
    rows, claims = analysis.summary, analysis.claims
    modest = rows[(rows.target != rows.alpha.map(nominal)) & (rows.promise != "long run")]
    asked = claims[claims.index.isin(modest.index) & (claims.claim == OVERALL) & ~claims.promised]
    for method, own in asked.groupby("method", sort=False):
        found = "reaches that too" if (own.verdict == HOLDS).all() else "is not shown to reach that"
        found = "falls short of that" if (own.verdict == VIOLATED).any() else found
        level = number(rows.target[own.index].min())
        yield f"{method} guarantees only {level}. You asked for 1−α, and it {found}."


def _on_the_law(analysis: Analysis) -> Iterator[str]:
    tested = analysis.summary[analysis.summary.law != ""]
    law = "the exact law, which is how a correct method's coverage varies over seeds"
    if len(rejected := tested[tested.law == REJECTED]):
        worst = rejected.loc[rejected.law_p.idxmin()]
        yield (
            f"The seeds of {joined(rejected.method.unique())} reject {law}: {worst.method} covers "
            f"{number(worst.coverage, 4)} where the law gives {number(worst.expected_coverage, 4)} "
            f"({setting(analysis.manifest, worst.cell, worst.model, worst.alpha)})."
        )
    elif len(tied := tested[tested.law == TIES]):
        yield f"Coverage of {joined(tied.method.unique(), 6)} lies above {law}. It is {TIES}."
    elif len(tested):
        yield f"The seeds of {joined(tested.method.unique(), 6)} agree with {law}."


def caveats(analysis: Analysis) -> Iterator[str]:
    manifest, (done, seeds) = analysis.manifest, analysis.tally.progress()
    if done < seeds:
        yield f"The study is unfinished: {done:,} of {seeds:,} seeds have run."
    if failed := analysis.tally.failed_seeds():
        yield (
            f"Something failed in {counted(failed, 'seed')}. Means leave failures out. A promise "
            "holds only if it would with those seeds covering nothing."
        )
    yield from _on_the_seeds(analysis)
    breaches = dict.fromkeys(breach for cell in manifest.cells for breach in cell.breaches)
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
    if any(cell.one_series for cell in manifest.cells):
        yield "A file is one series, so its coverage in time order has no standard error."
    elif any(cell.fixed for cell in manifest.cells):
        yield (
            "A split at random makes past and future alike. This study checks the methods and "
            f"measures their {analysis.task.noun}, but says nothing about drift after deployment."
        )


def _on_the_seeds(analysis: Analysis) -> Iterator[str]:
    rows: pd.DataFrame = analysis.summary
    if analysis.manifest.until_decided:
        yield (
            "The run looked at its verdicts again and again, and those on overall coverage allow "
            "for that. The error rates of the exact law, the comparisons, the classes and the "
            "subgroups are approximate."
        )
    elif len(held := rows[(rows.verdict == HOLDS) & (rows.promise != "long run")]):
        yield (
            f"{held.seeds.min():,} seeds cannot rule out a method that fails badly in up to "
            f"{100 * unseen_failures(held.seeds.min()):.2g}% of its seeds. --seeds auto allows "
            "for that."
        )
