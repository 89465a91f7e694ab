"""Tables of text, for the terminal and the page. Each row maps its columns' names to its cells."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ...core.claims import CLASS, PAIR
from ...core.quantity import FIT, Quantity
from ...inference.analysis import Analysis
from ...inference.causes import cause_of
from ...inference.evidence.one_series import by_horizon, first_plain
from ...inference.findings import Finding, SummaryRow, any_value, grouped
from ...inference.law import REJECTED, TIES
from ...inference.quantities import pooled_name
from ..phrases import heading, number, p_value, to_its_error, unrounded, with_error
from ..words.evidence import wording
from ..words.evidence.one_series import horizon_note
from ..words.findings import group_name
from ..words.groups import subgroup_note, subgroup_title, verdict_on_group

Cells = dict[str, str]
_LAW_NOTES = {REJECTED: " rejected", TIES: " ties"}
_MOST_METHODS = 6
_FEW_SUBGROUPS = 8  # whose numbers are worth a table even if their verdicts are all the same
_MANY_SUBGROUPS = 40  # of more, the worst come first


@dataclass(frozen=True)
class TitledTable:
    title: str
    cells: list[Cells]
    note: str


def by_model(analysis: Analysis, rows: Iterable[SummaryRow]) -> list[SummaryRow]:
    models = analysis.manifest.models
    return sorted(rows, key=lambda row: (models.index(row.arm.model), row.arm.cell, row.arm.alpha))


def whole(analysis: Analysis) -> list[Cells]:
    """The summary, with every quantity that has a value."""
    rows = by_model(analysis, analysis.rows)
    quantities = analysis.quantities
    estimated = [quantity for quantity in quantities.estimated if any_value(rows, quantity.name)]
    failures, table = any(row.failed for row in rows), []
    for row in rows:
        cells = {factor: str(value) for factor, value in row.cell.factors.items()}
        if row.arm.model:
            cells["model"] = row.arm.model
        cells |= {"alpha": f"{row.arm.alpha:g}", "method": row.method, "promise": row.promise}
        cells["target"] = f"{row.first.target:.4g}" if row.overall else "–"
        cells["verdict"] = row.verdict or "–"
        for quantity in (*quantities.claimed, *estimated):
            cells[quantity.name] = estimate(row, quantity)
            if quantity.known_spread:
                cells[f"expected_{quantity.name}"] = number(row.expected, 4)
                cells["law_p"] = p_value(row.law_p) + _LAW_NOTES.get(row.law, "")
        for name in (pooled_name(quantity) for quantity in quantities.values() if quantity.pooled):
            cells[name] = with_error(row.mean(name), row.means[name].error)
        cells |= {own.name: number(row.mean(own.name), own.digits) for own in quantities.over_seeds}
        cells |= {fit.name: unrounded(row.mean(fit.name)) for fit in quantities.with_role(FIT)}
        if quantities.measures:
            cells["cause"] = cause_of(row) or "–"
        if failures:
            cells["failed"] = f"{row.failed:,}"
        table.append(cells)
    return table


def estimate(row: SummaryRow, quantity: Quantity) -> str:
    """The scale of a user's quantity is not known, so its error decides its digits."""
    mean = row.means[quantity.name]
    if quantity.in_users_units or not quantity.meaning:
        return to_its_error(mean.value, mean.error)
    return with_error(mean.value, mean.error, quantity.digits)


def terms(analysis: Analysis, columns: Iterable[str]) -> str:
    """What a table's columns mean."""
    every = analysis.quantities.with_pooled
    known = (every[name] for name in columns if name in every)
    meant = "; ".join(f"{q.name} is {q.meaning}" for q in known if q.meaning)
    rest = (
        f"Here {meant}." if meant else "Each number is a mean over the seeds, ± its standard error."
    )
    if analysis.quantities.measures:
        rest += (
            " Each is ± its Monte Carlo error, which is its standard error over the repetitions."
        )
    seed = ", and a seed is one repetition" * analysis.rows[0].evidence.can_run_more
    return f"α is {analysis.task.words.alpha}{seed}. {rest}"


def of_groups(analysis: Analysis, rows: Sequence[SummaryRow], most: int) -> list[TitledTable]:
    """For the rows of one setting: its horizons and its subgroups, in `most` lines each."""
    if not rows:
        return []
    words, rivals = wording(analysis, rows[0]), [rows]
    if len(rows) > _MOST_METHODS:  # those of one aim stand together
        rivals = list(
            grouped(rows, lambda row: row.aim.claim.quantity if row.overall else "").values()
        )
    each = [words.group_figures(own) for own in rivals] + [words.pair_figures(rows)]
    tables = [_subgroups(analysis, rows, figures, most) for figures in each if figures]
    return list(filter(None, [_horizons(analysis, rows, most), *tables]))


def _subgroups(
    analysis: Analysis, rows: Sequence[SummaryRow], figures: dict[Finding, str], most: int
) -> TitledTable:
    """A line for each subgroup and rate, and a column for each method. No one word is repeated."""
    words, evidence = wording(analysis, rows[0]), rows[0].evidence
    findings = list(figures)
    verdicts = {own: verdict_on_group(analysis, own) for own in findings}
    in_note = len(set(verdicts.values())) == 1 and not (evidence.only_file or words.group_note())
    sized, sizes = words.group_sizes(findings)
    first = "group" if any(own.kind in (CLASS, PAIR) for own in findings) else "subgroup"
    several = len({own.claim.quantity for own in findings}) > 1
    titles = (first, "rate", sized) if several else (first, sized)
    measured = {own.arm.method for own in findings}
    blank = {heading(row.method, titles): "–" for row in rows if row.method in measured}
    lines: dict[object, Cells] = {}
    for own, size in zip(findings, sizes, strict=True):
        about = {first: group_name(own), "rate": own.claim.quantity, sized: size}
        line = {name: about[name] for name in titles} | blank
        cells = lines.setdefault((own.about, own.claim.quantity), line)
        word = "" if in_note else verdicts[own]
        cells[heading(own.arm.method, titles)] = f"{figures[own]} {word}".strip()
    if len(lines) > min(most, _MANY_SUBGROUPS) and not words.group_note():
        aimed = {own for row in rows for own in row.of_groups}
        findings.sort(
            key=lambda own: (verdicts[own] != "misses", own not in aimed, own.margin.value)
        )
    table = [
        lines[key] for key in dict.fromkeys((own.about, own.claim.quantity) for own in findings)
    ]
    note = subgroup_note(analysis, findings)
    if in_note and evidence.repeated and len(table) > _FEW_SUBGROUPS:
        table = []
    elif len(table) > most:
        note += f" The table starts with the worst, and claims.csv has all {len(table):,}."
    title = subgroup_title(analysis, findings)
    if len(measured) < len(rows) and several:
        aim = analysis.rows[findings[0].position].aim.claim.quantity
        title += f" under the methods that aim at {aim}"
    return TitledTable(title, table[:most], note)


def _horizons(analysis: Analysis, rows: Sequence[SummaryRow], most: int) -> TitledTable | None:
    """Of more than `most` horizons, it shows the worst."""
    if not (found := {row: each for row in rows if (each := by_horizon(row))}):
        return None
    focus = first_plain(list(found))
    titles = "horizon", "rows", "share of shortfall"
    every = found[focus]
    shown = sorted(sorted(range(len(every)), key=lambda place: -every[place].share)[:most])
    cells = []
    for place in shown:
        own = every[place]
        line = dict(zip(titles, (own.name, f"{own.rows:,}", f"{own.share:.0%}"), strict=True))
        for row, each in found.items():
            figures = f"{number(each[place].coverage)} ({unrounded(each[place].size)})"
            line[heading(row.method, titles)] = figures
        cells.append(line)
    note = horizon_note(analysis, focus)
    if len(shown) < len(every):
        note += f" Of {len(every):,} horizons, these have most of it."
    return TitledTable("Coverage at each horizon", cells, note)


def problems(analysis: Analysis, most: int) -> list[dict[str, Any]]:
    """Failures and warnings, each once, with the seeds and the arms that it touched."""
    arms, entries = analysis.manifest.arms, []
    for problem in analysis.tally.problems[:most]:
        models, methods = (
            list(dict.fromkeys(getattr(arms[arm], part) for arm in sorted(problem.arms)))
            for part in ("model", "method")
        )
        everything = len(methods) == len(analysis.manifest.methods) > 1
        entries.append(
            {
                "kind": "Failed" if problem.note.kind == "error" else "Warning",
                "seeds": len(problem.seeds),
                "where": ", ".join(
                    models if everything and any(models) else filter(None, [*models, *methods])
                ),
                "cell": problem.first[0],
                "seed": problem.first[1],
                "note": problem.note,
            }
        )
    return entries
