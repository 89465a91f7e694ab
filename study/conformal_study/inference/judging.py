"""From the seeds to the findings, each judged by its evidence, and the rows of the summary."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.arrays import Floats
from ..core.claims import (
    CLASS,
    COVERAGE,
    EVERY_SEED,
    LEVEL_STEP,
    OVERALL,
    OWN_LEVEL,
    WHOLE_SEED,
    counted_under,
    own_levels_in,
    seeds_in,
)
from ..core.quantity import BEYOND, COST, TESTED, Aim, Quantity, Summed
from ..metrics.measurement import INFINITE
from ..readers.labels import label_order
from ..store.batch import Group
from ..store.manifest import ClaimRecord, Manifest
from ..tasks import TASKS
from .bounds import POPULATION_ERROR, Sums, betting_bounds, clopper_pearson, least_spread
from .evidence import evidence_of
from .findings import Case, Estimate, Finding, Idle, SummaryRow, grouped
from .law import LawTest, check_law
from .quantities import Quantities, pooled_name, shapes_of
from .requirements import for_its_shape, misses
from .tally import Tally
from .verdict import (
    FAMILY_ERROR,
    INCONCLUSIVE,
    VIOLATED,
    Judgement,
    OwnLevels,
    Readings,
    is_beyond,
    within,
)

_STEADY_ROWS = 30


def cases_of(manifest: Manifest, tally: Tally) -> list[Case]:
    """Arm by arm, each with its share of the risk. The summary shows an arm's first.

    The summary's verdicts share one error rate and all others another, so that the number of
    classes cannot change an overall verdict. The claims that a second file tests share a third.
    """
    arms = range(len(manifest.arms))
    cases = [case for position in arms for case in _of_arm(manifest, tally, position)]
    first = [case.claim is case.arm.claims[0] for case in cases]
    family = {True: len(arms), False: first.count(False)}
    runs = sum(case.run is not None for case in cases)
    return [
        replace(case, risk=FAMILY_ERROR / (runs if case.run else family[own]))
        for case, own in zip(cases, first, strict=True)
    ]


def by_betting(manifest: Manifest, claim: ClaimRecord) -> bool:
    """Student's bounds need a known spread, and do not stand being looked at again and again."""
    known = any(q.known_spread for q in TASKS[manifest.task].quantities if q.name == claim.quantity)
    return not claim.pooled and (manifest.until_decided or not known)


def _aim_of(manifest: Manifest, claim: ClaimRecord) -> Aim | None:
    return next((q.aim for q in TASKS[manifest.task].quantities if q.name == claim.quantity), None)


def _tested_for(manifest: Manifest, tally: Tally, position: int, claim: ClaimRecord) -> int | None:
    """In seed 0, the test rows that a rate is about, if those are not all of them."""
    aim, kept = _aim_of(manifest, claim), tally.first_seed.get(position, {})
    return int(kept[TESTED + aim.among][0]) if aim and TESTED + aim.among in kept else None


def _of_arm(manifest: Manifest, tally: Tally, position: int) -> Iterator[Case]:
    sums, kept = tally.by_group(position), tally.first_seed.get(position, {})
    claims = manifest.arms[position].claims
    cases = [case for claim in claims for case in _cases(manifest, tally, position, claim, sums)]
    peers = len({case.about for case in cases if case.kind != OVERALL})
    for case in cases:
        case = case if case.kind == OVERALL else replace(case, peers=peers)
        yield case.evidence.completed(case, sums, kept)


def _cases(
    manifest: Manifest,
    tally: Tally,
    position: int,
    claim: ClaimRecord,
    sums: Mapping[Group, Floats],
) -> Iterator[Case]:
    """A group that no test row belongs to has no case, nor has an estimator without intervals."""
    arm = manifest.arms[position]
    cell, succeeded = manifest.cells[arm.cell], tally.succeeded(position)
    failed, tested = int(np.count_nonzero(tally.errors[position])), tally.by_size[position].sum()
    values, evidence = tally.metrics[claim.quantity][position, succeeded], evidence_of(cell)
    case = partial(Case, position=position, arm=arm, evidence=evidence, claim=claim)
    levels = None
    if claim.grouping == OVERALL and not (claim.pooled and tested):
        values = values[~np.isnan(values)]
        if TASKS[manifest.task].measures:  # a seed without an interval cannot speak for one
            if succeeded.any() and not len(values):
                return
            failed += int(succeeded.sum()) - len(values)
        readings, rows = Readings.of(values, failed), round(float(tested))
        if claim.sense == EVERY_SEED:
            levels = OwnLevels.of(claim, values, tally.metrics[OWN_LEVEL][position, succeeded])
        elif not by_betting(manifest, claim):
            floor = least_spread(arm.alpha, cell.n_calibration, cell.n_test)
            readings = replace(readings, floor=floor)
        if not evidence.repeated:
            rows = _tested_for(manifest, tally, position, claim) or rows
        yield case(readings=readings, rows=rows, own_levels=levels)
        return
    under, aim = counted_under(claim.quantity, claim.grouping), _aim_of(manifest, claim) or Aim()
    names = [name for grouping, name in sums if grouping == under]
    if claim.grouping == CLASS:
        names.sort(key=lambda name: (label_order(name), name))
    for name in names:
        *counts, calibrating = sums[under, name].tolist()
        own, each_seed = Sums(len(values), *counts), sums.get((seeds_in(under), name))
        each_seed = each_seed if claim.promised else None
        if not (own.occurring if each_seed is None else each_seed[0]):
            continue
        n, m, among = calibrating / own.seeds, own.m / own.seeds, 0.0
        shares = values[:0] if name else values[~np.isnan(values)]
        readings = Readings(sums=own, failed=failed, values=shares)
        if claim.quantity == COVERAGE:
            if claim.pooled:  # `m` is a weight, and not a number of rows
                m = max(n, 1 / own.seeds) * cell.n_test / cell.n_calibration
            readings = replace(readings, floor=least_spread(arm.alpha, n, m))
        else:  # its spread is not known, and `n` counts its rows in the file: see `Numbers`
            among = n
            readings = replace(readings, most_rows=n if cell.fixed else max(n, tested / own.seeds))
        if aim.chosen and each_seed is None:  # they are too few of those rows for such bounds
            readings = replace(readings, most_rows=0, floor=least_spread(arm.alpha, m, m))
        if each_seed is not None:
            readings = _of_each_seed(claim, each_seed, own.seeds, failed)
        if claim.sense == EVERY_SEED:
            _, seeds, kept, *_, steps = sums[own_levels_in(claim.grouping), name].tolist()
            levels = OwnLevels(mean=steps * LEVEL_STEP / seeds, beyond=round(seeds - kept))
        rows, share = round(own.m), float(own.m / tested)
        yield case(
            group=name,
            readings=readings,
            rows=rows,
            share=share,
            among=among,
            chosen=m if aim.chosen else None,
            strict=aim.strict,
            own_levels=levels,
        )


def _of_each_seed(claim: ClaimRecord, stored: Floats, seeds: int, failed: int) -> Readings:
    """Only their sums are kept, and how many missed the target, which is all that `delta` asks."""
    *counts, beyond = stored.tolist()
    sums = Sums(seeds, *counts)
    ends = np.repeat(
        list(map(claim.as_coverage, (0, 1))), np.array([beyond, sums.occurring - beyond], int)
    )
    return Readings(sums, failed, ends if claim.delta else ends[:0], most_rows=WHOLE_SEED)


def _finding(manifest: Manifest, case: Case, errors: Mapping[str, float]) -> Finding:
    """`errors` are those of the quantities that have a formula for theirs."""
    arm, claim, readings = case.arm, case.claim, case.readings
    evidence, found = case.evidence, case.judge()
    values, mean, beyond = readings.values, _estimate(readings.sums), Estimate()
    mean = replace(mean, error=errors.get(claim.quantity, mean.error))
    if len(values):
        beyond = _estimate(Sums.of_shares(is_beyond(claim, values, claim.target).astype(float)))
    if claim.delta is None:
        mean = replace(mean, lower=found.lower, upper=found.upper)
    elif len(values) and not claim.estimated:
        beyond = replace(beyond, lower=found.lower, upper=found.upper)
        if case.kind == OVERALL:
            bounds = betting_bounds(values, readings.failed, case.risk)
            mean = Estimate(mean.value, mean.error, *bounds)
    proved = claim.promised and bool(TASKS[manifest.task].methods.builtin) and not arm.black_box
    population, units = Judgement(found.verdict, mean.lower, mean.upper), evidence.units(case)
    # A theorem holds for any population, and one file is enough to break a promise.
    settled = units == math.inf or proved or (claim.promised and found.verdict == VIOLATED)
    if evidence.speaks_of_new_data(case):
        population = found
    elif not settled:
        population = _for_new_data(case, mean, units, POPULATION_ERROR / case.peers)
    return Finding(
        **vars(case),
        mean=mean,
        beyond=beyond,
        verdict=found.verdict,
        seeds_needed=found.seeds_needed,
        proved=proved,
        population=population,
        only_file=evidence.only_file and not settled,
        units=units,
    )


def _for_new_data(case: Case, mean: Estimate, units: float, error: float) -> Judgement:
    """The file's own bounds stand where they are wider. A single run has none of its own."""
    unbounded = case.evidence.repeated and (math.isnan(mean.lower) or case.claim.delta)
    if math.isnan(mean.value) or unbounded:
        return Judgement(INCONCLUSIVE)  # the rows of one file do not bound a share of seeds
    lower, upper = clopper_pearson(mean.value, units, error)
    lower, upper = float(np.fmin(lower, mean.lower)), float(np.fmax(upper, mean.upper))
    claim, best = case.claim, upper if case.claim.sign > 0 else lower
    if not (case.evidence.repeated or claim.delta) and claim.sign * (best - claim.target) < 0:
        return Judgement(VIOLATED, lower, upper)
    return within(claim, lower, upper, case.readings.sums)


def _estimate(sums: Sums) -> Estimate:
    return Estimate(sums.mean, sums.spread / math.sqrt(max(sums.seeds, 1)))


def summary_rows(manifest: Manifest, tally: Tally, quantities: Quantities) -> list[SummaryRow]:
    cases = grouped(cases_of(manifest, tally), lambda case: case.position)
    tests = [_law_test(manifest, tally, position) for position in range(len(manifest.arms))]
    rows, tested, task = [], len(tests) - tests.count(None), TASKS[manifest.task]
    pooled = [quantity for quantity in task.quantities if quantity.pooled]
    shapes, costs = shapes_of(manifest, tally), {shape.cost for shape in task.shapes}
    usual_cost = next((own.name for own in task.quantities if own.role == COST), "")
    for position, (arm, test) in enumerate(zip(manifest.arms, tests, strict=True)):
        means = {name: mean_of(values[position]) for name, values in tally.metrics.items()}
        means |= {pooled_name(own): _pooled(own, tally, position) for own in pooled}
        summed = _summed(task.measures, tally, position)
        means |= {n: Estimate(mean_of(own.shares).value, own.error) for n, own in summed.items()}
        if not (shape := shapes[position]):  # a single seed may have had another shape
            means |= dict.fromkeys(costs & means.keys(), Estimate())
        void = frozenset(shape.void if shape else costs)
        required = for_its_shape(manifest.requirements, shape.cost if shape else usual_cost, void)
        cell, own_cases = manifest.cells[arm.cell], cases.get(position, [])
        errors = {name: own.error for name, own in summed.items()}
        own = tuple(_finding(manifest, case, errors) for case in own_cases)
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
        among = _tested_for(manifest, tally, position, judged.claim) if judged else None
        failed = int(tally.done[position].sum()) - seeds
        # Outside time order, an infinite interval shows in the cost itself.
        useless = [q for q in task.useless if cell.sampling.in_time or q != INFINITE.name]
        rows.append(
            SummaryRow(
                position=position,
                arm=arm,
                evidence=evidence_of(cell),
                seeds=seeds,
                failed=failed,
                unreliable=failed > task.eligibility.most_failed * (seeds + failed),
                means=means,
                derived={n: own.shares for n, own in summed.items() if n not in tally.metrics},
                findings=own,
                law_p=law_p,
                law=law,
                tested=cell.n_test if among is None else among,
                kept=tally.first_seed.get(position, {}),
                misses=tuple(misses(required, means, arm.claims)),
                useless=float(np.nansum([means[q].value for q in useless if q in means])),
                vacuous=task.vacuous(tally.by_size[position]),
                idle=_idle(quantities, judged, means) if judged else None,
                effective_rows=effective_rows,
                shape=shape,
                void=void,
                unsteady=frozenset(own.name for own in pooled if _is_unsteady(tally, position)),
            )
        )
    return rows


def _summed(measures: Iterable[Quantity], tally: Tally, position: int) -> dict[str, Summed]:
    seeds = {name: values[position] for name, values in tally.metrics.items()}
    with np.errstate(all="ignore"):  # an estimate may be huge, or always the same
        return {own.name: own.summed(seeds) for own in measures if own.summed}


def values_of(row: SummaryRow, quantity: str, tally: Tally) -> Floats:
    """One for each seed, which is NaN if that has none."""
    return (
        row.derived[quantity] if quantity in row.derived else tally.metrics[quantity][row.position]
    )


def _pooled(quantity: Quantity, tally: Tally, position: int) -> Estimate:
    assert quantity.pooled
    size = quantity.pooled(tally.by_size[position])
    return Estimate() if size is None else _estimate(tally.sums_of_size(position, size))


def _is_unsteady(tally: Tally, position: int) -> bool:
    """A minimum over sizes is decided by the luck of the rarest. With one size it says nothing."""
    rows = tally.deciding_rows[position, tally.succeeded(position)]
    return bool(len(rows)) and bool(np.median(rows) < _STEADY_ROWS)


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
