"""The answer in a few sentences, and the details that it must not be read without."""

from collections.abc import Iterator

import numpy as np

from ...core.errors import CUTOFFS, FEW_CUTOFFS, SETTLED
from ...core.estimates import ESTIMATE
from ...core.quantity import RAW
from ...inference.analysis import Analysis, repeated_draws
from ...inference.findings import Finding
from ...inference.verdict import HOLDS, VIOLATED
from ..phrases import counted, joined, number, percent, setting
from ..view import DATA
from .advice import advice, on_sweeps, on_the_others
from .design import effective_rows, on_the_design
from .estimators import on_causes, on_missing_estimates, whatever_the_setting
from .evidence import wordings
from .findings import methods_of, promised
from .groups import on_groups
from .levels import as_they_stand, on_negative_bounds, on_the_best
from .next_step import later_step, next_step
from .promises import more_on_promises, on_promises, openings

_MOST_NOTICES = 3
_IGNORED_CUTOFFS = (
    "a column looks like the cutoffs of these forecasts, and since the study ignores it, its "
    "figures may be better than real use could reach"
)


def lead(analysis: Analysis) -> list[str]:
    """What was studied, whether the promises hold, what to use, who is left out, and what next."""
    if not any(row.seeds or row.failed for row in analysis.rows):
        return ["No seed has run yet.", next_step(analysis)]
    studied, promises = repeated_draws(analysis) or _studied(analysis), on_promises(analysis)
    before = (words.before_advice() for words in wordings(analysis))
    *first, last = advice(analysis)
    last = f"{last} {on_negative_bounds(analysis)}".strip()
    missing = on_missing_estimates(analysis, analysis.rows)
    why = *on_causes(analysis)[0], missing, whatever_the_setting(analysis)
    advised = *why, *before, *first, last, on_sweeps(analysis)
    if analysis.manifest.has_levels:
        rest = [promises, *advised] if openings(analysis) else [*advised, promises]
        said = [as_they_stand(analysis), on_the_best(analysis), *rest, studied]
    elif openings(analysis) and not repeated_draws(analysis):
        said = [promises, studied, *advised]
    else:
        said = [studied, promises, *advised]
    said.append(next_step(analysis))
    return [sentence for sentence in said if sentence]


def _studied(analysis: Analysis) -> str:
    manifest = analysis.manifest
    tried = counted(len(manifest.methods), "method")
    if len(manifest.models) > 1:
        tried += f" and {len(manifest.models)} models"
    alphas = f"{len(manifest.alphas)} values of α"
    if len(manifest.alphas) == 1:
        alphas = setting(manifest, alpha=manifest.alphas[0])
    *_, words = (words for words in wordings(analysis) if words.own_rows)
    how = f"using {alphas}{words.how_tested()}"
    if effective := effective_rows(analysis):
        how += f", under weights that {effective}"
    said = f"This study tried {tried} on {_data(analysis)}, {how}; {_limit(analysis)}."
    notices = [own.text for own in manifest.notices if own.kind in (SETTLED, FEW_CUTOFFS)]
    return " ".join([said, *notices[:_MOST_NOTICES]])


def _data(analysis: Analysis) -> str:
    cells = {row.arm.cell: row.cell for row in analysis.own_rows}.values()
    subject, *others = dict.fromkeys(cell.subject for cell in cells)
    if DATA in analysis.manifest.factors:
        return f"the data {joined((cell.factors[DATA] for cell in cells), 6)}"
    if others:
        return f"{len(cells):,} settings of the data"
    return f"{subject}, in {len(cells):,} settings" if len(cells) > 1 else subject


def _limit(analysis: Analysis) -> str:
    """What the answer takes for granted when it speaks of new data."""
    manifest = analysis.manifest
    if not any(cell.fixed for cell in manifest.cells):
        return "its answer covers only such data"
    if any(notice.kind == CUTOFFS for notice in manifest.notices):
        return _IGNORED_CUTOFFS
    return wordings(analysis)[0].limit()


def details(analysis: Analysis) -> list[str]:
    """What the lead and the table do not show."""
    said = [
        *more_on_promises(analysis),
        *on_causes(analysis)[1],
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
        for place, finding in enumerate(row.overall[1:] if row.seeds and not row.long_run else ()):
            later.setdefault((row.method, place), []).append(finding)
    for (method, _), findings in later.items():
        verdicts = {finding.verdict for finding in findings}
        found = "holds" if verdicts == {HOLDS} else "is still undecided"
        found = "is violated" if VIOLATED in verdicts else found
        rows = [analysis.rows[finding.position] for finding in findings]
        if findings[0].claim.promised:
            yield f"{method} also promises {promised(analysis, findings)}. That {found}."
        elif rows[0].promised:
            says = f"guarantees only {number(min(row.first.target for row in rows))}"
            says = says if rows[0].promises_less else "promises something else"
            yield f"{method} {says}. You asked for a coverage of 1−α, and that {found}."


def _on_what_is_missing(analysis: Analysis) -> Iterator[str]:
    tally = analysis.tally
    done, seeds = tally.progress()
    if done < seeds:
        yield f"The study is unfinished: {done:,} of {seeds:,} seeds have run."
    if (failed := tally.failed_seeds()) and not analysis.task.measures:
        yield (
            f"Something failed in {counted(failed, 'seed')}. Means leave failures out. A promise "
            "holds only if it would with the worst result in those seeds."
        )
    for name, quantity in analysis.quantities.items():
        if quantity.meaning and quantity.role != RAW and name != ESTIMATE:
            continue
        given = (~np.isnan(tally.metrics[name])).sum(axis=1)
        if partly := [row for row in analysis.rows if 0 < given[row.position] < row.seeds]:
            most = max(1 - given[row.position] / row.seeds for row in partly)
            yield (
                f"In some seeds {name} has no value for {joined(methods_of(partly), 6)}. Means "
                f"leave those out, which are up to {percent(most, 2)} of a method's seeds."
            )
        elif not (given.any() or quantity.meaning) and any(row.seeds for row in analysis.rows):
            yield f"No seed gave a value of {name}."
