"""The tables of `Results`, as DataFrames and as files.

The name of a new column must be reserved in store/columns.py, or a user's quantity may take it.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...core.claims import CLASS
from ...core.quantity import FIT, RAW
from ...inference.analysis import Analysis
from ...inference.causes import cause_of
from ...inference.findings import Finding
from ...inference.judging import by_betting
from ...inference.quantities import pooled_name
from ...store import ownership
from ...store.manifest import ArmRecord
from ...store.outputs import PAPER_TABLE, TABLES
from ...store.spreadsheet import as_csv
from .layout import lay_out
from .paper import Table

Columns = dict[str, Any]
Shown = Sequence[Finding | None]  # one for each row of a table, if it has any


def summary(analysis: Analysis) -> pd.DataFrame:
    rows, quantities = analysis.rows, analysis.quantities
    firsts = [row.first if row.overall else None for row in rows]
    table = _of_arms(analysis, [row.arm for row in rows])
    if rows[0].cell.n_test:
        table["n_calibration"] = [row.cell.n_calibration for row in rows]
        table["n_test"] = [row.cell.n_test for row in rows]
    table.update(seeds=[row.seeds for row in rows], failed=[row.failed for row in rows])
    bare = [own for own in quantities.values() if not own.with_error and own.role != RAW]
    for quantity in (*quantities.with_role(FIT), *quantities.claimed, *quantities.estimated, *bare):
        name = quantity.name
        table[name] = [row.mean(name) for row in rows]
        if quantity.with_error and quantity.role != FIT:
            table[f"{name}_se"] = [row.means[name].error for row in rows]
        if quantity.known_spread:
            table[f"expected_{name}"] = [row.expected for row in rows]
        if quantity.pooled:
            pooled = pooled_name(quantity)
            table[pooled] = [row.mean(pooled) for row in rows]
            table[f"{pooled}_se"] = [row.means[pooled].error for row in rows]
    table.update(promise=[row.promise for row in rows], verdict=[row.verdict for row in rows])
    if quantities.measures:
        table["cause"] = [cause_of(row) for row in rows]
    if any(own.known_spread for own in quantities.claimed) or any(f and f.run for f in firsts):
        table.update(law_p=[row.law_p for row in rows], law=[row.law for row in rows])
    table |= _bounds(analysis, firsts)
    table.update(cell=[row.arm.cell for row in rows], target=_each(firsts, lambda own: own.target))
    table["bounds"] = _each(firsts, partial(_kind_of_bounds, analysis), "")
    table["quantity"] = _each(firsts, lambda own: own.claim.quantity, "")
    table["recommended"] = [row in analysis.recommended for row in rows]
    table["chosen"] = [row in analysis.chosen for row in rows]
    table |= _beyond_the_mean(analysis, firsts)
    if any(claim.pooled for claim in analysis.manifest.claims):
        table["n_effective"] = [row.effective_rows for row in rows]
    return _frame(table)


def claims(analysis: Analysis) -> pd.DataFrame:
    found = analysis.findings
    table = _of_arms(analysis, [own.arm for own in found])
    table.update(claim=[own.claim.grouping for own in found], group=[own.group for own in found])
    table["target"] = [own.target for own in found]
    table |= _verdicts(analysis, found) | _bounds(analysis, found)
    if analysis.manifest.cells[0].n_test:
        table["rows"] = [own.rows for own in found]
    table["cell"] = [own.arm.cell for own in found]
    table["quantity"] = [own.claim.quantity for own in found]
    table["estimate"] = [own.mean.value for own in found]
    table["estimate_se"] = [own.mean.error for own in found]
    table |= _beyond_the_mean(analysis, found)
    if any(own.evidence.has_law_of_a_run for own in found):
        table["law_p"] = [own.run.chance if own.run else math.nan for own in found]
    return _frame(table)


def classes(analysis: Analysis) -> pd.DataFrame:
    found = [finding for finding in analysis.findings if finding.kind == CLASS]
    table = _of_arms(analysis, [own.arm for own in found])
    table["cell"], table["class"] = [own.arm.cell for own in found], [own.group for own in found]
    return _frame(table | {"rows": [own.rows for own in found]} | _verdicts(analysis, found))


def comparisons(analysis: Analysis) -> pd.DataFrame:
    pairs, gaps = analysis.differences, [pair.estimate for pair in analysis.differences]
    table = _of_arms(analysis, [pair.one.arm for pair in pairs])
    table.update(cell=[pair.one.arm.cell for pair in pairs], method=table.pop("method"))
    table.update(other=[pair.other.method for pair in pairs], metric=[p.quantity for p in pairs])
    table.update(difference=[gap.value for gap in gaps], se=[gap.error for gap in gaps])
    table.update(lower=[gap.lower for gap in gaps], upper=[gap.upper for gap in gaps])
    table["population_lower"] = [pair.population.lower for pair in pairs]
    table["population_upper"] = [pair.population.upper for pair in pairs]
    return _frame(table)


def distributions(analysis: Analysis) -> pd.DataFrame:
    """Empty unless the study has a file of quantiles."""
    rows = [row for row in analysis.rows if row.together and analysis.is_leading(row)]
    table = _of_arms(analysis, [row.arm for row in rows])
    del table["alpha"]
    table["cell"] = [row.arm.cell for row in rows]
    for name in (quantity.name for quantity in analysis.task.of_levels):
        table[name] = [row.mean(name) for row in rows]
        table[f"{name}_se"] = [row.means[name].error for row in rows]
    return _frame(table | {"chosen": [row in analysis.chosen for row in rows]})


def replications(analysis: Analysis) -> pd.DataFrame:
    """One row for each arm and finished seed. A failed one has NaNs and its `error`."""
    tally, arms = analysis.tally, analysis.manifest.arms
    positions, seeds = np.nonzero(tally.done)
    of_arms = _of_arms(analysis, arms).items()
    table: Columns = {key: pd.Series(values).array.take(positions) for key, values in of_arms}
    table["seed"] = seeds
    stored = (name for name, own in analysis.quantities.items() if own.in_each_seed)
    table |= {name: tally.metrics[name][tally.done] for name in stored}
    table["error"] = pd.array(list(tally.messages)).take(tally.errors[tally.done])
    table["cell"] = np.take([arm.cell for arm in arms], positions)
    return pd.DataFrame(table, copy=False)


def write_tables(analysis: Analysis, folder: Path) -> None:
    """Those that a study's folder holds."""
    for name, make in zip(
        TABLES, (summary, comparisons, classes, claims, distributions), strict=True
    ):
        if len(table := make(analysis)):
            ownership.write(folder, name, as_csv(table))
    ownership.write(folder, PAPER_TABLE, Table(lay_out(analysis)).to_latex().encode())


def _of_arms(analysis: Analysis, arms: Sequence[ArmRecord]) -> Columns:
    """Every table starts with the columns that say which arm a row is about."""
    cells, factors = analysis.manifest.cells, analysis.manifest.factors
    table = {factor: [cells[arm.cell].factors[factor] for arm in arms] for factor in factors}
    if analysis.task.models:
        table["model"] = [arm.model for arm in arms]
    return table | {"method": [arm.method for arm in arms], "alpha": [arm.alpha for arm in arms]}


def _frame(table: Columns) -> pd.DataFrame:
    return pd.DataFrame(table, dtype=None if table["method"] else object)


def _kind_of_bounds(analysis: Analysis, finding: Finding) -> str:
    if finding.run:
        return "clopper-pearson"
    if finding.evidence.speaks_of_new_data(finding):
        return "blocks"
    return "betting" if by_betting(analysis.manifest, finding.claim) else "student"


def _verdicts(analysis: Analysis, found: Sequence[Finding]) -> Columns:
    table: Columns = {}
    for name, about in _by_quantity(analysis, found):
        table[name] = _each(about, lambda own: own.mean.value)
        table[f"{name}_se"] = _each(about, lambda own: own.mean.error)
    table["promised"] = [own.claim.promised for own in found]
    return table | {"verdict": [own.verdict for own in found]}


def _bounds(analysis: Analysis, found: Shown) -> Columns:
    table: Columns = {}
    for name, about in _by_quantity(analysis, found):
        table[f"{name}_lower"] = _each(about, lambda own: own.mean.lower)
        table[f"{name}_upper"] = _each(about, lambda own: own.mean.upper)
    return table | {"seeds_needed": _each(found, lambda own: own.seeds_needed)}


def _beyond_the_mean(analysis: Analysis, found: Shown) -> Columns:
    """What is found of single seeds, and of new data."""
    table: Columns = {}
    if analysis.quantities.over_seeds or any(claim.delta for claim in analysis.manifest.claims):
        table["delta"] = _each(found, lambda own: own.claim.delta or math.nan)
        table["beyond"] = _each(found, lambda own: own.beyond.value)
        table["beyond_lower"] = _each(found, lambda own: own.beyond.lower)
        table["beyond_upper"] = _each(found, lambda own: own.beyond.upper)
    found = [None if own and own.only_file else own for own in found]
    table["population_lower"] = _each(found, lambda own: own.population.lower)
    table["population_upper"] = _each(found, lambda own: own.population.upper)
    return table | {"population_verdict": _each(found, lambda own: own.population.verdict, "")}


def _by_quantity(analysis: Analysis, found: Shown) -> Iterator[tuple[str, Shown]]:
    for name in (quantity.name for quantity in analysis.quantities.claimed):
        yield name, [own if own and own.claim.quantity == name else None for own in found]


def _each(found: Shown, read: Callable[[Finding], Any], otherwise: Any = math.nan) -> list[Any]:
    return [read(finding) if finding else otherwise for finding in found]
