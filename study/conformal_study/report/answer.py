"""The study's answer in plain sentences, every one derived from the numbers."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..core.claims import BREACHES, nominal
from ..core.rows import GROUP
from ..inference.analysis import Analysis
from ..inference.law import REJECTED, TIES
from ..inference.verdict import FEWEST_SEEDS, HOLDS, INCONCLUSIVE, VIOLATED, unseen_failures
from .groups import beside_the_verdict, on_groups
from .series import long_run, of_one_series, on_the_order
from .words import counted, joined, number, roughly, setting


def headline(analysis: Analysis) -> str:
    if said := of_one_series(analysis):
        return " ".join(said)
    rows, manifest = analysis.summary, analysis.manifest
    groups: dict[str, list[str]] = {}
    for method, own in rows.groupby("method", sort=False):
        verdicts = set(own.verdict)
        if VIOLATED in verdicts:
            state = "violated" if verdicts == {VIOLATED} else "partly violated"
        else:
            state = HOLDS if verdicts == {HOLDS} else "partly open" if HOLDS in verdicts else "open"
        groups.setdefault(state, []).append(method)
    phrases = {
        "violated": "is violated for {}",
        "partly violated": "is violated in some settings for {}",
        HOLDS: f"holds to within {manifest.tolerance:g} for {{}}",
        "partly open": "is undecided in some settings for {}",
        "open": "is undecided for {}",
    }
    own_levels = (rows.target != rows.alpha.map(nominal)).any()
    subject = "Each method's own target" if own_levels else "Coverage of 1−α"
    parts = [phrase.format(joined(groups[s])) for s, phrase in phrases.items() if s in groups]
    return " ".join([f"{subject} {'; it '.join(parts)}.", *beside_the_verdict(analysis)])


def sentences(analysis: Analysis) -> list[str]:
    return [
        *_by_method(analysis),
        *on_groups(analysis),
        *on_the_order(analysis),
        *_on_the_law(analysis),
    ]


def _by_method(analysis: Analysis) -> list[str]:
    rows = analysis.summary
    one_series = rows.cell.map(lambda cell: analysis.manifest.cells[cell].one_series)
    groups = rows[~one_series | (rows.promise == "long run")].groupby("method", sort=False)
    return [" ".join(_method(analysis, method, rows)) for method, rows in groups]


def _method(analysis: Analysis, method: str, rows: pd.DataFrame) -> Iterator[str]:
    measured = rows[rows.seeds > 0]
    if measured.empty:
        yield f"{method} has no results: " + (
            "it failed." if rows.failed.any() else "no seed has run."
        )
        return
    if (measured.promise == "long run").all():
        yield long_run(method, measured.loc[measured.worst_window.idxmin()])
        if (rows.verdict == VIOLATED).any():
            yield "That breaks its promise."
        return
    holds = f"holds to within {analysis.manifest.tolerance:g}"
    phrases = {VIOLATED: "is violated", HOLDS: holds, INCONCLUSIVE: "is inconclusive"}
    counts = rows.verdict.value_counts()
    parts = [phrase + _share(counts[v], len(rows)) for v, phrase in phrases.items() if v in counts]
    violated = measured[measured.verdict == VIOLATED]
    shown = next(p for p in (violated, measured[measured.verdict != HOLDS], measured) if len(p))
    worst = shown.loc[(shown.coverage - shown.target).idxmin()]
    covers = f"covers {number(worst.coverage, 4)} for a target of {worst.target:g}"
    if len(rows) == 1:
        yield f"{method} {parts[0]}: it {covers}."
    else:
        yield f"{method} {joined(parts)}."
        among = "open setting" if worst.verdict == INCONCLUSIVE else "setting"
        yield f"In its weakest {among} ({_where(analysis, worst)}) it {covers}."
    if (rows.promise == "none").all():
        yield "It promises nothing here."
    elif len(violated):
        broken = (violated.promise != "none").any()
        yield (
            "That breaks its promise." if broken else "Its promise does not extend to that setting."
        )
    if len(undecided := rows[rows.verdict == INCONCLUSIVE]):
        yield _what_would_decide(undecided)


def _share(count: int, total: int) -> str:
    if total == 1:
        return ""
    if count == total:
        return " in both settings" if total == 2 else f" in all {total} settings"
    return f" in {count} of {total} settings"


def _where(analysis: Analysis, row: Any) -> str:
    return setting(analysis.manifest, row.cell, row.model, row.alpha)


def _what_would_decide(rows: pd.DataFrame) -> str:
    if rows.seeds_needed.notna().all():
        few = f"A verdict needs at least {FEWEST_SEEDS} seeds. " * bool(
            rows.seeds.min() < FEWEST_SEEDS
        )
        scope = (
            ", if the mean stays as it is"
            if len(rows) == 1
            else " every open setting, if the means stay as they are"
        )
        seeds = roughly(rows.seeds_needed.max())
        return f"{few}About {seeds} seeds would decide{scope}; --seeds auto runs until then."
    if rows.failed.any():
        return "The failed seeds leave it open; more seeds will not help until they are mended."
    if (rows.bounds == "betting").all():
        return "A higher --max-seeds, or a wider tolerance, is needed to decide."
    return "More seeds, as with --seeds auto, or a wider tolerance are needed to decide."


def _on_the_law(analysis: Analysis) -> list[str]:
    tested = analysis.summary[analysis.summary.law != ""]
    if tested.empty:
        return []
    said = []
    if len(rejected := tested[tested.law == REJECTED]):
        worst = rejected.loc[rejected.law_p.idxmin()]
        said.append(
            f"The exact law of coverage is rejected for {joined(rejected.method.unique())}: "
            f"{worst.method} covers {number(worst.coverage, 4)} where the law gives "
            f"{number(worst.expected_coverage, 4)} ({_where(analysis, worst)})."
        )
    if len(tied := tested[tested.law == TIES]):
        said.append(
            f"Coverage lies above the exact law for {joined(tied.method.unique())}: {TIES}."
        )
    if not said:
        said.append(
            f"The exact law of coverage is not rejected for {joined(tested.method.unique())}."
        )
    return said


def caveats(analysis: Analysis) -> Iterator[str]:
    manifest, (done, seeds) = analysis.manifest, analysis.tally.progress()
    if done < seeds:
        yield (
            f"The study is unfinished: {done:,} of {seeds:,} seeds have run. "
            "Run the same command again to continue it."
        )
    if failed := analysis.tally.failed_seeds():
        yield (
            f"Something failed in {counted(failed, 'seed')}. Means leave failures out; 'holds' "
            "counts them as coverage 0 and 'violated' as coverage 1."
        )
    rows = analysis.summary
    if manifest.until_decided:
        yield (
            f"The run looked at its verdicts until {analysis.tally.seeds:,} seeds. Those of the "
            "summary use betting bounds, which allow for that. The error rates of the exact law, "
            "the comparisons and the other claims are approximate."
        )
    elif len(held := rows[(rows.verdict == HOLDS) & (rows.promise != "long run")]):
        yield (
            f"{held.seeds.min():,} seeds cannot rule out a method that fails badly in up to "
            f"{unseen_failures(held.seeds.min()):.1%} of its seeds. --seeds auto allows for that."
        )
    for breach in dict.fromkeys(breach for cell in manifest.cells for breach in cell.breaches):
        yield (
            f"Under {breach}, {BREACHES[breach]}. The two are then not exchangeable, so the "
            "promise is 'none' for the methods that need them to be. A promise that you state for "
            "your own method is judged all the same."
        )
    if any(cell.unit == GROUP for cell in manifest.cells):
        yield (
            "Coverage is the mean over the test groups of each group's covered share. The "
            "-hierarchical form of a score promises it."
        )
    if any(cell.one_series for cell in manifest.cells):
        yield "A file is one series, so its coverage in time order has no standard error."
    elif any(cell.fixed for cell in manifest.cells):
        yield (
            "Random splits make any fixed data exchangeable. This study checks the methods and "
            f"measures their {analysis.task.noun}; it says nothing about drift after deployment."
        )
