"""The tables of `Results`, as DataFrames.

The name of a new column must be reserved in store/columns.py, or a user's quantity may take it.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...core.claims import CLASS
from ...core.quantity import FIT
from ...inference.analysis import Analysis
from ...inference.findings import Finding, by_betting
from ...inference.quantities import pooled_name
from ...store.manifest import ArmRecord

Shown = Sequence[Finding | None]  # one for each row of a table, if it has any


def summary(analysis: Analysis) -> pd.DataFrame:
    rows, quantities = analysis.rows, analysis.quantities
    firsts = [row.first if row.overall else None for row in rows]
    has_law = any(quantity.known_spread for quantity in quantities.claimed)
    table = _Columns(analysis, [row.arm for row in rows])
    if rows[0].cell.n_test:
        table.update(n_calibration=[row.cell.n_calibration for row in rows])
        table.update(n_test=[row.cell.n_test for row in rows])
    table.update(seeds=[row.seeds for row in rows], failed=[row.failed for row in rows])
    bare = [quantity for quantity in quantities.values() if not quantity.with_error]
    for quantity in (*quantities.with_role(FIT), *quantities.claimed, *quantities.estimated, *bare):
        name = quantity.name
        table[name] = [row.mean(name) for row in rows]
        if quantity.with_error and quantity.role != FIT:
            table.update({f"{name}_se": [row.means[name].error for row in rows]})
        if quantity.known_spread:
            table.update({f"expected_{name}": [row.expected for row in rows]})
        if quantity.pooled:
            table.update({pooled_name(quantity): [row.mean(pooled_name(quantity)) for row in rows]})
    table.update(promise=[row.promise for row in rows], verdict=[row.verdict for row in rows])
    if has_law or any(own and own.run for own in firsts):
        table.update(law_p=[row.law_p for row in rows], law=[row.law for row in rows])
    table.add_bounds(firsts)
    table.update(cell=[row.arm.cell for row in rows], target=_each(firsts, lambda own: own.target))
    kinds = {True: "betting", False: "student"}

    def kind_of_bounds(own: Finding) -> str:
        return "clopper-pearson" if own.run else kinds[by_betting(analysis.manifest, own.claim)]

    table.update(bounds=_each(firsts, kind_of_bounds, ""))
    table.update(quantity=_each(firsts, lambda own: own.claim.quantity, ""))
    table.update(recommended=[row in analysis.recommended for row in rows])
    table.add_beyond(firsts)
    table.add_population(firsts)
    if any(claim.pooled for claim in analysis.manifest.claims):
        table.update(n_effective=[row.effective_rows for row in rows])
    return table.frame()


def claims(analysis: Analysis) -> pd.DataFrame:
    found = analysis.findings
    table = _Columns(analysis, [own.arm for own in found])
    table.update(claim=[own.claim.grouping for own in found], group=[own.group for own in found])
    table.update(target=[own.target for own in found])
    table.add_verdicts(found)
    table.add_bounds(found)
    if analysis.manifest.cells[0].n_test:
        table.update(rows=[own.rows for own in found])
    table.update(
        cell=[own.arm.cell for own in found], quantity=[own.claim.quantity for own in found]
    )
    table.update(estimate=[own.mean.value for own in found])
    table.update(estimate_se=[own.mean.error for own in found])
    table.add_beyond(found)
    table.add_population(found)
    if any(own.evidence.has_law_of_a_run for own in found):
        table.update(law_p=[own.run.chance if own.run else math.nan for own in found])
    return table.frame()


def classes(analysis: Analysis) -> pd.DataFrame:
    found = [finding for finding in analysis.findings if finding.kind == CLASS]
    table = _Columns(analysis, [own.arm for own in found])
    table.update(cell=[own.arm.cell for own in found], **{"class": [own.group for own in found]})
    table.update(rows=[own.rows for own in found])
    table.add_verdicts(found)
    return table.frame()


def comparisons(analysis: Analysis) -> pd.DataFrame:
    pairs = analysis.differences
    table = _Columns(analysis, [pair.one.arm for pair in pairs])
    table.update(cell=[pair.one.arm.cell for pair in pairs])
    table.update(method=table.pop("method"), other=[pair.other.method for pair in pairs])
    table.update(metric=[pair.quantity for pair in pairs])
    gaps = [pair.estimate for pair in pairs]
    table.update(difference=[gap.value for gap in gaps], se=[gap.error for gap in gaps])
    table.update(lower=[gap.lower for gap in gaps], upper=[gap.upper for gap in gaps])
    table.update(population_lower=[pair.population.lower for pair in pairs])
    table.update(population_upper=[pair.population.upper for pair in pairs])
    return table.frame()


def replications(analysis: Analysis) -> pd.DataFrame:
    """One row for each arm and finished seed. A failed one has NaNs and its `error`."""
    tally, arms = analysis.tally, analysis.manifest.arms
    positions, seeds = np.nonzero(tally.done)
    table = _Columns(analysis, arms)
    table |= {key: pd.Series(values).array.take(positions) for key, values in table.items()}
    table |= {"seed": seeds} | {
        name: tally.metrics[name][tally.done] for name in analysis.quantities
    }
    table.update(error=pd.array(list(tally.messages)).take(tally.errors[tally.done]))
    table.update(cell=np.take([arm.cell for arm in arms], positions))
    return pd.DataFrame(table, copy=False)


class _Columns(dict[str, Any]):
    """A table as it is built. It starts with the columns that say which arm a row is about."""

    def __init__(self, analysis: Analysis, arms: Sequence[ArmRecord]) -> None:
        self._analysis = analysis
        for factor in analysis.manifest.factors:
            self[factor] = [analysis.manifest.cells[arm.cell].factors[factor] for arm in arms]
        if analysis.task.models:
            self["model"] = [arm.model for arm in arms]
        self.update(method=[arm.method for arm in arms], alpha=[arm.alpha for arm in arms])

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self, dtype=None if self["method"] else object)

    def add_verdicts(self, found: Sequence[Finding]) -> None:
        for name in _claimed(self._analysis):
            self[name] = _each(_about(found, name), lambda own: own.mean.value)
            self.update({f"{name}_se": _each(_about(found, name), lambda own: own.mean.error)})
        self.update(
            promised=[own.claim.promised for own in found], verdict=[own.verdict for own in found]
        )

    def add_bounds(self, found: Shown) -> None:
        for name in _claimed(self._analysis):
            self.update({f"{name}_lower": _each(_about(found, name), lambda own: own.mean.lower)})
            self.update({f"{name}_upper": _each(_about(found, name), lambda own: own.mean.upper)})
        self.update(seeds_needed=_each(found, lambda own: own.seeds_needed))

    def add_population(self, found: Shown) -> None:
        found = [None if own and own.only_file else own for own in found]
        self.update(population_lower=_each(found, lambda own: own.population.lower))
        self.update(population_upper=_each(found, lambda own: own.population.upper))
        self.update(population_verdict=_each(found, lambda own: own.population.verdict, ""))

    def add_beyond(self, found: Shown) -> None:
        if self._analysis.quantities.over_seeds or any(
            c.delta for c in self._analysis.manifest.claims
        ):
            self.update(delta=_each(found, lambda own: own.claim.delta or math.nan))
            self.update(beyond=_each(found, lambda own: own.beyond.value))
            self.update(beyond_lower=_each(found, lambda own: own.beyond.lower))
            self.update(beyond_upper=_each(found, lambda own: own.beyond.upper))


def _claimed(analysis: Analysis) -> list[str]:
    return [quantity.name for quantity in analysis.quantities.claimed]


def _about(found: Shown, quantity: str) -> Shown:
    return [own if own and own.claim.quantity == quantity else None for own in found]


def _each(found: Shown, read: Callable[[Finding], Any], otherwise: Any = math.nan) -> list[Any]:
    return [read(finding) if finding else otherwise for finding in found]
