"""The rows of the summary, each with the means and the findings of one arm."""

import math
from collections.abc import Mapping

import numpy as np

from ..core.arrays import Floats
from ..core.claims import OVERALL
from ..core.quantity import BEYOND, COST
from ..store.manifest import Manifest
from ..tasks import TASKS
from .evidence import evidence_of
from .findings import Estimate, Finding, Idle, SummaryRow, grouped
from .judging import findings_of, tested_for
from .law import LawTest, check_law
from .quantities import Quantities, pooled_name, shapes_of
from .requirements import for_its_shape, misses
from .tally import Tally
from .verdict import FAMILY_ERROR


def summary_rows(manifest: Manifest, tally: Tally, quantities: Quantities) -> list[SummaryRow]:
    findings = grouped(findings_of(manifest, tally), lambda finding: finding.position)
    tests = [_law_test(manifest, tally, position) for position in range(len(manifest.arms))]
    rows, tested, task = [], len(tests) - tests.count(None), TASKS[manifest.task]
    pooled = {pooled_name(q): q.pooled for q in task.quantities if q.pooled}
    shapes, costs = shapes_of(manifest, tally), {shape.cost for shape in task.shapes}
    usual_cost = next((own.name for own in task.quantities if own.role == COST), "")
    for position, (arm, test) in enumerate(zip(manifest.arms, tests, strict=True)):
        means = {name: mean_of(values[position]) for name, values in tally.metrics.items()}
        means |= {name: Estimate(of(tally.by_size[position])) for name, of in pooled.items()}
        if not (shape := shapes[position]):  # a single seed may have had another shape
            means |= dict.fromkeys(costs & means.keys(), Estimate())
        void = frozenset(shape.void if shape else costs)
        required = for_its_shape(manifest.requirements, shape.cost if shape else usual_cost, void)
        cell, own = manifest.cells[arm.cell], tuple(findings.get(position, ()))
        judged = own[0] if own and own[0].kind == OVERALL else None
        law_p, law = judged.run.chance if judged and judged.run else math.nan, ""
        if test:
            # A black box hides its scores, so nothing can show that they do not tie.
            tied = arm.black_box or means["tied"].value > 0
            law_p, law = test.p, test.status(FAMILY_ERROR / tested, tied)
        seeds, effective_rows = int(tally.succeeded(position).sum()), math.nan
        for weighted in (one for one in own if seeds and one.kind == OVERALL and one.claim.pooled):
            means[weighted.claim.quantity] = weighted.mean
            effective_rows = tally.by_group(position)[OVERALL, ""][-1] / seeds
        if task.over_seeds:
            means[BEYOND.name] = judged.beyond if judged else Estimate()
        among = tested_for(manifest, tally, position, judged.claim) if judged else None
        rows.append(
            SummaryRow(
                position=position,
                arm=arm,
                evidence=evidence_of(cell),
                seeds=seeds,
                failed=int(tally.done[position].sum()) - seeds,
                means=means,
                findings=own,
                law_p=law_p,
                law=law,
                tested=cell.n_test if among is None else among,
                kept=tally.first_seed.get(position, {}),
                misses=tuple(misses(required, means, arm.claims)),
                useless=float(np.nansum([means[q].value for q in task.useless if q in means])),
                vacuous=task.vacuous(tally.by_size[position]),
                idle=_idle(quantities, judged, means) if judged else None,
                effective_rows=effective_rows,
                shape=shape,
                void=void,
            )
        )
    return rows


def _idle(quantities: Quantities, judged: Finding, means: Mapping[str, Estimate]) -> Idle | None:
    names = quantities.aim(judged.claim).idle
    ways = (Idle(quantities[name].phrases.happens, means[name].value) for name in names)
    return max((way for way in ways if way.share > 0), key=lambda way: way.share, default=None)


def mean_of(values: Floats) -> Estimate:
    """Over the seeds that have a value. The seed is the unit of every standard error."""
    values = values[~np.isnan(values)]
    with np.errstate(invalid="ignore", over="ignore"):  # a quantity may be huge or infinite
        mean = float(values.mean()) if len(values) else math.nan
        if len(values) < 2 or not math.isfinite(mean):
            return Estimate(mean)
        return Estimate(mean, float(values.std(ddof=1)) / math.sqrt(len(values)))


def _law_test(manifest: Manifest, tally: Tally, position: int) -> LawTest | None:
    arm, done = manifest.arms[position], tally.done[position]
    n, m = manifest.cells[arm.cell].n_calibration, manifest.cells[arm.cell].n_test
    k = arm.claims[0].rank if arm.claims else None
    if k is None or k > n or not done.any() or tally.errors[position].any():
        return None
    shares = tally.metrics[arm.claims[0].quantity][position, done]
    return check_law(np.rint(shares * m).astype(int), n, m, k)
