"""Tables of text, for the terminal and the page. Each row maps its columns' names to its cells."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from ...core.quantity import CLAIMED, FIT, Quantity
from ...inference.analysis import Analysis
from ...inference.groups import besides_horizons, lowest_first
from ...inference.law import REJECTED, TIES
from ...inference.quantities import pooled_name
from ...inference.second_file import changes, in_focus
from ...inference.standing import Standing, any_value, grouped
from ..phrases import heading, number, p_value, to_its_error, with_error
from ..words.findings import STATUSES, group_name
from ..words.groups import standing_of
from .rates import rates_by_subgroup

Cells = dict[str, str]
_LAW_NOTES = {REJECTED: " rejected", TIES: " ties"}
_BRIEF_COLUMNS = 8
_FEW_SUBGROUPS = 8  # whose numbers are worth a table even if their verdicts are all the same
MANY_SUBGROUPS = 40


def by_model(analysis: Analysis) -> dict[str, list[Standing]]:
    rows = sorted(analysis.rows, key=lambda row: (row.arm.cell, row.arm.alpha))
    return grouped(rows, lambda row: row.arm.model)


def brief(analysis: Analysis, row: Standing) -> Cells:
    cells = {}
    if factors := row.cell.factors:
        cells[", ".join(factors)] = ", ".join(map(str, factors.values()))
    cells |= {
        "alpha": f"{row.arm.alpha:g}",
        "method": row.method,
        "verdict": STATUSES[row.status][0],
    }
    shown = analysis.quantities.tabulated
    for quantity in shown if analysis.task.has_aims else shown[: _BRIEF_COLUMNS - len(cells)]:
        plain = quantity.meaning and quantity.role != CLAIMED
        mean = number(row.mean(quantity.name), quantity.digits)
        cells[quantity.name] = mean if plain else _estimate(row, quantity)
    if len(analysis.choices) > 1:
        cells["use"] = "yes" if row in analysis.recommended else ""
    return cells


def whole(analysis: Analysis) -> list[Cells]:
    """The summary, with every quantity that has a value."""
    rows = [row for own in by_model(analysis).values() for row in own]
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
            cells[quantity.name] = _estimate(row, quantity)
            if quantity.known_spread:
                cells[f"expected_{quantity.name}"] = number(row.expected, 4)
                cells["law_p"] = p_value(row.law_p) + _LAW_NOTES.get(row.law, "")
        for name in (pooled_name(quantity) for quantity in quantities.values() if quantity.pooled):
            cells[name] = number(row.mean(name))
        cells |= {own.name: number(row.mean(own.name), own.digits) for own in quantities.over_seeds}
        cells |= {fit.name: number(row.mean(fit.name)) for fit in quantities.with_role(FIT)}
        if failures:
            cells["failed"] = f"{row.failed:,}"
        table.append(cells)
    return table


def _estimate(row: Standing, quantity: Quantity) -> str:
    """The scale of a user's quantity is not known, so its error decides its digits."""
    mean = row.means[quantity.name]
    if not quantity.meaning:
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
    return f"α is {analysis.task.words.alpha}, and a seed is one repetition. {rest}"


def subgroups(analysis: Analysis, rows: Sequence[Standing]) -> list[Cells]:
    """One row for each subgroup, and one column for each method. It repeats no single word.

    Of many subgroups, the worst come first.
    """
    if any(row.cell.is_given for row in rows):
        return _changes(analysis, rows)
    if analysis.task.has_aims:
        return rates_by_subgroup(analysis, rows, MANY_SUBGROUPS)
    varied = len({standing_of(own) for row in rows for own in besides_horizons(row)}) > 1
    table: dict[str, Cells] = {}
    first, second = titles = "subgroup", "share of rows"
    for row in rows:
        tested: Counter[str] = Counter()
        for own in besides_horizons(row):
            tested[own.claim.grouping] += own.rows
        for own in besides_horizons(row):
            name, share = group_name(own), own.rows / tested[own.claim.grouping]
            cells = table.setdefault(name, {first: name, second: f"{share:.1%}"})
            word = standing_of(own) if varied else ""
            cells[heading(row.method, titles)] = f"{number(own.mean.value)} {word}".strip()
    # One series gives no verdicts, so its numbers are all that it has to show.
    if not varied and len(table) > _FEW_SUBGROUPS and not rows[0].cell.one_series:
        return []
    if len(table) > MANY_SUBGROUPS:
        lowest = lowest_first(own for row in rows for own in besides_horizons(row))
        table = {name: table[name] for name in map(group_name, lowest)}
    columns = dict.fromkeys(column for cells in table.values() for column in cells)
    return _filled(table.values(), columns)


def _changes(analysis: Analysis, rows: Sequence[Standing]) -> list[Cells]:
    """The classes and subgroups of a second file."""
    first, second = titles = "group", "rows"
    table: dict[tuple[str, str], Cells] = {}
    focus = in_focus(analysis)
    for row in sorted(rows, key=lambda row: row is not focus):
        for change in changes(row)[1:]:
            own = change.given
            cells = table.setdefault(own.about, {first: group_name(own), second: f"{own.rows:,}"})
            figures = f"{number(own.mean.value)} ({number(change.shuffled)})"
            cells[heading(row.method, titles)] = f"{figures} {standing_of(own)}".strip()
    columns = [first, second, *(heading(row.method, titles) for row in rows)]
    return _filled(table.values(), columns)


def _filled(table: Iterable[Cells], columns: Collection[str]) -> list[Cells]:
    return [{column: cells.get(column, "–") for column in columns} for cells in table]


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
