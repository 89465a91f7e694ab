"""The rows of the summary: each arm's means and findings, and what they come to together."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from ..core.arrays import Floats
from ..core.claims import EVERY_SEED, OVERALL, SUBGROUP
from ..core.outcome import HORIZONS, INWARD, RECALIBRATED, SERIES
from ..core.quantity import BEYOND, COST, TESTED, Shape
from ..store.manifest import ArmRecord, CellRecord, Manifest
from ..tasks import TASKS
from .evidence import evidence_of
from .evidence.kind import Evidence
from .findings import Estimate, Finding, findings_of, tested_for
from .law import REJECTED, LawTest, check_law
from .quantities import Quantities, pooled_name, shapes_of
from .requirements import Miss, for_its_shape, misses
from .student import FEWEST_SEEDS
from .tally import Tally
from .verdict import FAMILY_ERROR, HOLDS, INCONCLUSIVE, VIOLATED

Item = TypeVar("Item")
Shared = TypeVar("Shared", bound=Hashable)


@dataclass(frozen=True)
class Idle:
    """The way in which a method is most often of no use, such as by flagging nothing."""

    happens: str
    share: float  # of the seeds

    @property
    def is_worth_saying(self) -> bool:
        return self.share >= 0.05


@dataclass(frozen=True, eq=False)
class SummaryRow:
    """All that is found about one arm, which is one row of the summary."""

    position: int
    arm: ArmRecord
    evidence: Evidence
    seeds: int  # that succeeded
    failed: int
    means: Mapping[str, Estimate]  # by quantity
    findings: tuple[Finding, ...]
    law_p: float
    law: str  # the outcome of that test, or nothing
    tested: int  # the test rows or groups of a seed that its aim is about
    kept: Mapping[str, Floats]  # of seed 0
    misses: tuple[Miss, ...]  # of the study's requirements
    useless: float  # the share of its intervals that are infinite or empty
    vacuous: float  # the share of its sets that hold every label
    idle: Idle | None
    effective_rows: float  # what its weighted calibration rows are worth; NaN without weights
    shape: Shape | None  # of its outputs, unless that is the usual one
    void: frozenset[str]  # the quantities that say nothing of such outputs
    shuffled: "SummaryRow | None" = None  # the same method under the yardstick, if that has results

    @property
    def method(self) -> str:
        return self.arm.method

    @property
    def cell(self) -> CellRecord:
        return self.evidence.cell

    def first_seed(self, part: str = "") -> dict[str, Floats]:
        """Its test rows in seed 0, or else what was kept under SERIES, HORIZONS or TESTED."""
        if part:
            return {k.removeprefix(part): v for k, v in self.kept.items() if k.startswith(part)}
        others = SERIES, HORIZONS, RECALIBRATED, INWARD, TESTED
        return {key: values for key, values in self.kept.items() if not key.startswith(others)}

    def in_first_seed(self, key: str) -> float:
        """Such as RECALIBRATED or INWARD. NaN if it has none."""
        return float(self.kept.get(key, [np.nan])[0])

    def mean(self, quantity: str) -> float:
        return self.means[quantity].value

    def is_comparable(self, other: "SummaryRow") -> bool:
        """Whether their outputs have the same cost, as an interval and a bound do not."""
        return self.void == other.void

    @property
    def first(self) -> Finding:
        """The summary shows it. A method that is judged on nothing has none."""
        return self.findings[0]

    def about(self, kind: str) -> list[Finding]:
        """Its classes, or its subgroups."""
        return [finding for finding in self.of_groups if finding.kind == kind]

    @property
    def in_subgroups(self) -> list[Finding]:
        """Of every quantity, and not only of its aim."""
        judged = (own for own in self.findings if own.claim.sense != EVERY_SEED)
        return [own for own in judged if own.kind == SUBGROUP]

    @cached_property
    def overall(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind == OVERALL]

    @cached_property
    def of_groups(self) -> list[Finding]:
        """About its aim in its classes and subgroups, against the level that the study asks for."""
        return [own for own in self.findings if own.kind != OVERALL and self.aims_at(own)]

    def aims_at(self, finding: Finding) -> bool:
        """Whether a finding is about one of its aims, and not about a long-run bound."""
        aims = {(own.claim.quantity, own.claim.side) for own in self.overall}
        claim = finding.claim
        return claim.sense != EVERY_SEED and (claim.quantity, claim.side) in aims

    @property
    def promised_to_groups(self) -> list[Finding]:
        """Each against the level that was promised, which may be a long-run bound."""
        return [own for own in self.findings if own.kind != OVERALL and own.claim.promised]

    @property
    def aim(self) -> Finding:
        """What the study asks of the method, which may be more than it promises."""
        return next((own for own in self.overall if not own.claim.promised), self.first)

    @property
    def promises_less(self) -> bool:
        if not self.overall or self.first.claim.shape != self.aim.claim.shape:
            return False
        return (
            self.promises_long_run
            or (self.first.target - self.aim.target) * self.aim.claim.sign < 0
        )

    @property
    def verdict(self) -> str:
        return self.first.verdict if self.overall else ""

    @property
    def promise(self) -> str:
        return self.first.claim.promise if self.overall else "none"

    @property
    def promised(self) -> bool:
        return self.promise != "none"

    @property
    def promises_long_run(self) -> bool:
        return self.promised and self.first.claim.sense == EVERY_SEED

    @property
    def expected(self) -> float:
        """The mean of the exact law."""
        if self.overall and self.first.run:
            return self.first.claim.as_coverage(self.first.run.expected)
        rank = self.first.claim.rank if self.overall else None
        return (rank or math.nan) / (self.cell.n_calibration + 1)

    @cached_property
    def broken(self) -> bool:
        return self.law == REJECTED or VIOLATED in _promised_verdicts(self.findings)

    @property
    def broken_in_part(self) -> bool:
        """By another claim than the first, or by the exact law."""
        return self.broken and self.verdict != VIOLATED

    @property
    def keeps_promise(self) -> bool:
        return not self.broken and _promised_verdicts(self.overall) == {HOLDS}

    @property
    def undecided(self) -> bool:
        """Whether it has made a promise that is neither kept nor broken."""
        return self.promised and not (self.keeps_promise or self.broken or self.always_failed)

    @property
    def waits_for_seeds(self) -> bool:
        return self.undecided and self.evidence.repeated and not self.first.needs_resampling

    @property
    def has_few_seeds(self) -> bool:
        """Too few for a verdict, where more could be run."""
        return self.evidence.repeated and self.seeds < FEWEST_SEEDS

    @property
    def always_failed(self) -> bool:
        return self.failed > 0 and not self.seeds

    @property
    def passes_check(self) -> bool:
        """Failed seeds must not hide a broken promise by leaving it open."""
        unproven = self.failed and INCONCLUSIVE in _promised_verdicts(self.findings)
        return not (self.broken or unproven) or not self.evidence.is_checked(self)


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


def any_value(rows: Iterable[SummaryRow], quantity: str) -> bool:
    return any(not math.isnan(row.mean(quantity)) for row in rows)


def grouped(items: Iterable[Item], key: Callable[[Item], Shared]) -> dict[Shared, list[Item]]:
    """In the order in which the keys first occur."""
    groups: dict[Shared, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def _promised_verdicts(findings: Iterable[Finding]) -> set[str]:
    return {finding.verdict for finding in findings if finding.claim.promised}


def _law_test(manifest: Manifest, tally: Tally, position: int) -> LawTest | None:
    arm, done = manifest.arms[position], tally.done[position]
    n, m = manifest.cells[arm.cell].n_calibration, manifest.cells[arm.cell].n_test
    k = arm.claims[0].rank if arm.claims else None
    if k is None or k > n or not done.any() or tally.errors[position].any():
        return None
    shares = tally.metrics[arm.claims[0].quantity][position, done]
    return check_law(np.rint(shares * m).astype(int), n, m, k)
