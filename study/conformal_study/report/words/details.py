"""The details behind the answer, and what it must not be read without."""

from collections.abc import Iterator

import numpy as np

from ...core.claims import EVERY_SEED
from ...inference.analysis import Analysis
from ...inference.findings import Finding
from ...inference.verdict import HOLDS, INCONCLUSIVE, VIOLATED
from ..phrases import counted, joined, number
from .advice import on_the_others
from .design import on_the_design
from .evidence import wordings
from .findings import promised
from .groups import on_groups
from .next_step import later_step
from .promises import more_on_promises


def details(analysis: Analysis) -> list[str]:
    """What the lead and the table do not show."""
    said = [
        *more_on_promises(analysis),
        *on_the_others(analysis),
        *_further_promises(analysis),
        *on_groups(analysis),
        *_on_what_is_missing(analysis),
        *(sentence for words in wordings(analysis) for sentence in words.details()),
        *on_the_design(analysis),
        *later_step(analysis),
    ]
    return list(dict.fromkeys(said))


def _further_promises(analysis: Analysis) -> Iterator[str]:
    """The overall claims that follow the one in the summary."""
    later: dict[tuple[str, int], list[Finding]] = {}
    for row in analysis.own_rows:
        for place, finding in enumerate(row.overall[1:] if row.seeds else ()):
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
        elif firsts[0].claim.promised and firsts[0].claim.sense != EVERY_SEED:
            found = {HOLDS: "reaches that too", VIOLATED: "falls short of that"}.get(
                verdict, "is not shown to reach that"
            )
            says = f"guarantees only {number(min(first.target for first in firsts))}"
            if not analysis.rows[firsts[0].position].promises_less:
                says = "promises something else"
            yield f"{method} {says}. You asked for 1−α, and it {found}."


def _on_what_is_missing(analysis: Analysis) -> Iterator[str]:
    tally = analysis.tally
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
