"""Every claim of a study with its verdict: one finding for each arm, claim and group."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..core.arrays import Floats
from ..core.claims import (
    CLASS,
    COVERAGE,
    EVERY_SEED,
    LEVEL_STEP,
    OVERALL,
    OWN_LEVEL,
    SUBGROUP,
    counted_under,
    own_levels_in,
)
from ..readers.labels import label_order
from ..store.batch import Group
from ..store.manifest import ArmRecord, ClaimRecord, Manifest
from ..tasks import TASKS
from .betting import betting_bounds
from .population import POPULATION_ERROR, clopper_pearson, units_in
from .single_run import SingleRun, single_run
from .student import Sums, least_spread
from .tally import Tally
from .verdict import (
    FAMILY_ERROR,
    INCONCLUSIVE,
    VIOLATED,
    Evidence,
    Judgement,
    OwnLevels,
    is_beyond,
    judge,
    within,
)


@dataclass(frozen=True)
class Case:
    """One claim about one group of rows, ready for the judge."""

    position: int  # of its arm
    claim: ClaimRecord
    group: str
    evidence: Evidence
    rows: int  # test rows, over all seeds
    share: float = 1  # of its arm's test rows


@dataclass(frozen=True)
class Estimate:
    value: float = math.nan
    error: float = math.nan  # the standard error
    lower: float = math.nan
    upper: float = math.nan

    @property
    def excludes_zero(self) -> bool:
        return self.lower > 0 or self.upper < 0


@dataclass(frozen=True, eq=False)
class Finding:
    position: int  # of its arm
    arm: ArmRecord
    claim: ClaimRecord
    group: str  # the name of a class or subgroup, or nothing for all rows
    rows: int
    target: float  # for a claim about every seed, the mean of their own levels
    mean: Estimate
    beyond: Estimate  # the share of seeds on the wrong side of the target
    verdict: str
    seeds_needed: float
    unpromised_under: tuple[str, ...]  # the breaches of its cell, if it is not promised
    proved: bool  # it is promised by a built-in theorem
    population: Judgement  # of new data, where `mean` and `verdict` describe one file
    units: float  # the independent rows of the file that it is about; ∞ for a generator
    run: SingleRun | None  # if it is tested on a second file
    risk: float  # its share of the error rate
    from_yardstick: bool = False  # measured on the rows of two files shuffled together

    @property
    def kind(self) -> str:
        return self.claim.grouping if self.claim.grouping in (OVERALL, CLASS) else SUBGROUP

    @property
    def about(self) -> tuple[str, str]:
        """Equal for findings about the same rows."""
        return self.claim.grouping, self.group

    @property
    def limited_by_seeds(self) -> bool:
        """Whether more seeds, and not only more data, would lower its bound for the population."""
        return not self.population.upper > self.mean.upper

    @property
    def margin(self) -> Estimate:
        """How far the judged figure and its bounds lie on the right side of what is claimed."""
        judged, target, sign = self.mean, self.target, self.claim.sign
        if self.claim.delta is not None:
            judged, target, sign = self.beyond, self.claim.delta, -1
        bounds = sign * (np.clip([judged.lower, judged.upper], 0, 1)[::sign] - target)
        return Estimate(sign * (judged.value - target), judged.error, *bounds.tolist())


def findings_of(manifest: Manifest, tally: Tally) -> list[Finding]:
    """Arm by arm. An arm's first finding is the one that the summary shows."""
    cases = cases_of(manifest, tally)
    about = {(case.position, case.claim.grouping, case.group) for case, _ in cases}
    groups = Counter(position for position, grouping, _ in about if grouping != OVERALL)
    return [_finding(manifest, case, error, groups[case.position]) for case, error in cases]


def cases_of(manifest: Manifest, tally: Tally) -> list[tuple[Case, float]]:
    """Each with its share of the risk.

    The summary's verdicts share one error rate and all others another, so that the number of
    classes cannot change an overall verdict. The claims that a second file tests share a third.
    """
    arms = manifest.arms
    cases = [case for arm in range(len(arms)) for case in _with_runs(manifest, tally, arm)]
    first = [case.claim is arms[case.position].claims[0] for case in cases]
    family = {True: len(arms), False: first.count(False)}
    runs = sum(case.evidence.run is not None for case in cases)
    return [
        (case, FAMILY_ERROR / (runs if case.evidence.run else family[own]))
        for case, own in zip(cases, first, strict=True)
    ]


def by_betting(manifest: Manifest, claim: ClaimRecord) -> bool:
    """Student's bounds need a known spread, and do not stand being looked at again and again."""
    known = any(q.known_spread for q in TASKS[manifest.task].quantities if q.name == claim.quantity)
    return not claim.pooled and (manifest.until_decided or not known)


def _with_runs(manifest: Manifest, tally: Tally, position: int) -> Iterator[Case]:
    arm = manifest.arms[position]
    cell, sums = manifest.cells[arm.cell], tally.by_group(position)
    for case in _cases(manifest, tally, position, sums):
        if case.claim.ranked_in and case.evidence.sums.seeds:
            run = single_run(cell, case.claim, case.group, arm.alpha, case.evidence.sums.mean, sums)
            case = replace(case, evidence=replace(case.evidence, run=run))
        yield case


def _cases(
    manifest: Manifest, tally: Tally, position: int, sums: Mapping[Group, Floats]
) -> Iterator[Case]:
    """A group that no test row belongs to has no case."""
    arm = manifest.arms[position]
    cell, succeeded = manifest.cells[arm.cell], tally.succeeded(position)
    failed, repeatable = int(np.count_nonzero(tally.errors[position])), not cell.one_series
    tested = float(tally.by_size[position].sum())
    for claim in arm.claims:
        values = tally.metrics[claim.quantity][position, succeeded]
        if claim.grouping == OVERALL and not (claim.pooled and tested):
            values = values[~np.isnan(values)]
            telling = repeatable and not claim.estimated
            evidence = replace(Evidence.of(values, failed), repeatable=telling)
            if claim.sense == EVERY_SEED:
                levels = tally.metrics[OWN_LEVEL][position, succeeded]
                evidence = replace(evidence, own_levels=OwnLevels.of(claim, values, levels))
            elif not by_betting(manifest, claim):
                floor = least_spread(arm.alpha, cell.n_calibration, cell.n_test)
                evidence = replace(evidence, floor=floor)
            yield Case(position, claim, "", evidence, round(tested))
            continue
        under = counted_under(claim.quantity, claim.grouping)
        names = [name for grouping, name in sums if grouping == under]
        if claim.grouping == CLASS:
            names.sort(key=lambda name: (label_order(name), name))
        for name in names:
            *counts, calibrating = sums[under, name].tolist()
            if (own := Sums(len(values), *counts)).occurring:
                n, m = calibrating / own.seeds, own.m / own.seeds
                if claim.pooled:  # `m` is a weight, and not a number of rows
                    m = max(n, 1 / own.seeds) * cell.n_test / cell.n_calibration
                shares = values[:0] if name else values[~np.isnan(values)]
                floor = least_spread(arm.alpha, n, m)
                evidence = Evidence(own, failed, shares, floor, repeatable=repeatable)
                if claim.quantity != COVERAGE:  # its spread is not known; see `Numbers.by_group`
                    evidence = replace(evidence, floor=None, most_rows=n)
                if claim.sense == EVERY_SEED:
                    evidence = replace(evidence, own_levels=_own_levels(sums, claim.grouping, name))
                yield Case(position, claim, name, evidence, round(own.m), own.m / tested)


def _own_levels(sums: Mapping[Group, Floats], grouping: str, name: str) -> OwnLevels:
    _, seeds, kept, *_, steps = sums[own_levels_in(grouping), name].tolist()
    return OwnLevels(steps * LEVEL_STEP / seeds, round(seeds - kept))


def _finding(manifest: Manifest, case: Case, error: float, groups: int) -> Finding:
    """`groups` counts the classes and subgroups of its arm."""
    arm, claim, evidence = manifest.arms[case.position], case.claim, case.evidence
    found, values, target = judge(claim, evidence, error), evidence.values, claim.target
    mean, beyond = _estimate(evidence.sums), Estimate()
    if len(values):
        beyond = _estimate(Sums.of_shares(is_beyond(claim, values, target).astype(float)))
    if evidence.own_levels:
        target = evidence.own_levels.mean
    if claim.delta is None:
        mean = replace(mean, lower=found.lower, upper=found.upper)
    elif len(values) and not claim.estimated:
        beyond = replace(beyond, lower=found.lower, upper=found.upper)
        mean = Estimate(mean.value, mean.error, *betting_bounds(values, evidence.failed, error))
    breaches = () if claim.promised else tuple(manifest.cells[arm.cell].breaches)
    proved = claim.promised and bool(TASKS[manifest.task].methods.builtin) and not arm.black_box
    population, units = Judgement(found.verdict, mean.lower, mean.upper), _units(manifest, case)
    # A theorem holds for any population, and one file is enough to break a promise.
    if units < math.inf and not (proved or (claim.promised and found.verdict == VIOLATED)):
        sharing = 1 if claim.grouping == OVERALL else groups
        population = Judgement("")
        if not manifest.cells[arm.cell].only_file:
            population = _for_new_data(case, mean, units, POPULATION_ERROR / sharing)
    return Finding(
        *(case.position, arm, claim, case.group, case.rows, target, mean, beyond),
        *(found.verdict, found.seeds_needed, breaches, proved, population, units),
        run=evidence.run,
        risk=error,
    )


def _units(manifest: Manifest, case: Case) -> float:
    cell = manifest.cells[manifest.arms[case.position].cell]
    if not cell.fixed:
        return math.inf
    units = case.evidence.most_rows or units_in(cell, case.claim.grouping, case.group, case.share)
    return min(units, case.rows) if cell.one_series else units  # only its last rows are tested


def _for_new_data(case: Case, mean: Estimate, units: float, error: float) -> Judgement:
    """The file's own bounds stand where they are wider. One series has none of its own."""
    if math.isnan(mean.value) or (case.evidence.repeatable and math.isnan(mean.lower)):
        return Judgement(INCONCLUSIVE)
    lower, upper = clopper_pearson(mean.value, units, error)
    lower, upper = float(np.fmin(lower, mean.lower)), float(np.fmax(upper, mean.upper))
    return within(case.claim, lower, upper, case.evidence.sums)


def _estimate(sums: Sums) -> Estimate:
    return Estimate(sums.mean, sums.spread / math.sqrt(max(sums.seeds, 1)))
