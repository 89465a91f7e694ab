"""How each arm stands: its means, its findings, and what they come to together."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import TypeVar

import numpy as np

from ..core.arrays import Floats
from ..core.claims import COVERAGE, EVERY_SEED, OVERALL, SUBGROUP
from ..core.quantity import COST, Quantity, Shape
from ..store.manifest import ArmRecord, CellRecord, Manifest
from ..tasks import TASKS
from .findings import Estimate, Finding, findings_of
from .law import REJECTED, LawTest, check_law
from .quantities import BEYOND, pooled_name
from .requirements import Miss, for_its_shape, misses
from .shapes import shapes_of
from .tally import Tally
from .verdict import FAMILY_ERROR, HOLDS, INCONCLUSIVE, VIOLATED

Item = TypeVar("Item")
Shared = TypeVar("Shared", bound=Hashable)


class Status(Enum):
    """The verdict alone does not say this, since only a promise can be kept or broken."""

    KEPT = auto()
    BROKEN = auto()
    BROKEN_IN_PART = auto()  # by another claim than the first, or by the exact law
    OPEN = auto()
    UNJUDGED = auto()  # promised, on one series
    FELL = auto()  # on a second file, further than chance allows
    AS_CHANCE = auto()
    UNTESTED = auto()  # on a second file, where no law is known for it
    ESTIMATED = auto()  # a probable claim, on test samples
    FAILED = auto()
    NO_CLAIM = auto()
    # The rest are of a method that promises nothing, and is judged on what the task asks.
    ONE_SERIES = auto()
    TOO_LITTLE = auto()
    TOO_MUCH = auto()
    ENOUGH = auto()
    MISSED = auto()  # the target of another quantity than coverage
    REACHED = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Idle:
    """The way in which a method is most often of no use, such as by flagging nothing."""

    happens: str
    share: float  # of the seeds

    @property
    def is_worth_saying(self) -> bool:
        return self.share >= 0.05


@dataclass(frozen=True, eq=False)
class Standing:
    """All that is found about one arm, which is one row of the summary."""

    position: int
    arm: ArmRecord
    cell: CellRecord
    seeds: int  # that succeeded
    failed: int
    means: Mapping[str, Estimate]  # by quantity
    findings: tuple[Finding, ...]
    law_p: float
    law: str  # the outcome of that test, or nothing
    in_time_order: bool
    is_yardstick: bool  # its rows are shuffled only to be compared with their own order
    misses: tuple[Miss, ...]  # of the study's requirements
    useless: float  # the share of its intervals that are infinite or empty
    vacuous: float  # the share of its sets that hold every label
    idle: Idle | None
    effective_rows: float  # what its weighted calibration rows are worth; NaN without weights
    shape: Shape | None  # of its outputs, unless that is the usual one
    void: frozenset[str]  # the quantities that say nothing of such outputs
    shuffled: "Standing | None" = None  # the same method under the yardstick, if that has results

    @property
    def method(self) -> str:
        return self.arm.method

    def mean(self, quantity: str) -> float:
        return self.means[quantity].value

    def is_comparable(self, other: "Standing") -> bool:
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
        return [finding for finding in self.findings if finding.kind == SUBGROUP]

    @cached_property
    def overall(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind == OVERALL]

    @cached_property
    def of_groups(self) -> list[Finding]:
        """About its aim in its classes and subgroups, against the level that the study asks for."""
        aims = {(own.claim.quantity, own.claim.side) for own in self.overall}
        return [
            own
            for own in self.findings
            if own.kind != OVERALL
            and own.claim.sense != EVERY_SEED
            and (own.claim.quantity, own.claim.side) in aims
        ]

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
        return bool(self.overall) and self.aim is not self.first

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
            return self.first.run.expected
        rank = self.first.claim.rank if self.overall else None
        return (rank or math.nan) / (self.cell.n_calibration + 1)

    @cached_property
    def broken(self) -> bool:
        return self.law == REJECTED or VIOLATED in _promised_verdicts(self.findings)

    @property
    def passes_check(self) -> bool:
        """Failed seeds must not hide a broken promise by leaving it open."""
        if self.cell.second and self.is_yardstick and self.first.proved and not self.failed:
            return True  # here it could only add false alarms to those of the second file
        unproven = self.failed and INCONCLUSIVE in _promised_verdicts(self.findings)
        return not (self.broken or unproven)

    @cached_property
    def status(self) -> Status:
        if self.failed and not self.seeds:
            return Status.FAILED
        if not self.overall:
            return Status.NO_CLAIM
        if self.cell.is_given:
            return self._status_on_second_file
        if self.first.claim.estimated and not self.broken:
            return Status.ESTIMATED
        if not self.promised and self.first.claim.quantity != COVERAGE:
            return {VIOLATED: Status.MISSED, HOLDS: Status.REACHED}.get(
                self.verdict, Status.UNKNOWN
            )
        if self.verdict == VIOLATED:
            return Status.BROKEN if self.promised else Status.TOO_LITTLE
        if self.promised:
            if self.broken:
                return Status.BROKEN_IN_PART
            if _promised_verdicts(self.overall) == {HOLDS}:
                return Status.KEPT
            return Status.UNJUDGED if self.cell.one_series else Status.OPEN
        if self.verdict == HOLDS:
            ample = self.first.margin.lower > self.first.claim.tolerance
            return Status.TOO_MUCH if ample else Status.ENOUGH
        return Status.ONE_SERIES if self.cell.one_series else Status.UNKNOWN

    @property
    def _status_on_second_file(self) -> Status:
        if not self.first.run:
            return Status.UNTESTED
        if self.broken:
            return Status.FELL if self.verdict == VIOLATED else Status.BROKEN_IN_PART
        return Status.KEPT if self.verdict == HOLDS else Status.AS_CHANCE


def standings_of(manifest: Manifest, tally: Tally) -> list[Standing]:
    findings = grouped(findings_of(manifest, tally), lambda finding: finding.position)
    tests = [_law_test(manifest, tally, position) for position in range(len(manifest.arms))]
    standings, tested = [], len(tests) - tests.count(None)
    task = TASKS[manifest.task]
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
        law_p, law = math.nan, ""
        if test:
            # A black box hides its scores, so nothing can show that they do not tie.
            tied = arm.black_box or means["tied"].value > 0
            law_p, law = test.p, test.status(FAMILY_ERROR / tested, tied)
        seeds, done = int(tally.succeeded(position).sum()), int(tally.done[position].sum())
        cell, own = manifest.cells[arm.cell], tuple(findings.get(position, ()))
        if own and own[0].run:
            law_p = own[0].run.chance
        effective_rows = math.nan
        if seeds and own and own[0].claim.pooled:
            means[own[0].claim.quantity] = own[0].mean
            effective_rows = tally.by_group(position)[OVERALL, ""][-1] / seeds
        judged = own[0] if own and own[0].kind == OVERALL else None
        if task.has_aims:
            means[BEYOND.name] = judged.beyond if judged else Estimate()
        useless = [means[name].value for name in task.useless if name in means]
        standings.append(
            Standing(
                *(position, arm, cell, seeds, done - seeds, means, own, law_p, law),
                in_time_order=cell.sampling.in_time and not cell.sampling.shuffled,
                is_yardstick=cell.sampling.shuffled,
                misses=tuple(misses(required, means, arm.claims)),
                useless=float(np.nansum(useless)),
                vacuous=task.vacuous(tally.by_size[position]),
                idle=_idle(task.quantities, judged, means),
                effective_rows=effective_rows,
                shape=shape,
                void=void,
            )
        )
    return standings


def _idle(
    quantities: Iterable[Quantity], judged: Finding | None, means: Mapping[str, Estimate]
) -> Idle | None:
    known = {quantity.name: quantity for quantity in quantities}
    claimed = known.get(judged.claim.quantity) if judged else None
    names = claimed.aim.idle if claimed and claimed.aim else ()
    ways = (Idle(known[name].phrases.happens, means[name].value) for name in names)
    return max((way for way in ways if way.share > 0), key=lambda way: way.share, default=None)


def mean_of(values: Floats) -> Estimate:
    """Over the seeds that have a value. The seed is the unit of every standard error."""
    values = values[~np.isnan(values)]
    with np.errstate(invalid="ignore", over="ignore"):  # a quantity may be huge or infinite
        mean = float(values.mean()) if len(values) else math.nan
        if len(values) < 2 or not math.isfinite(mean):
            return Estimate(mean)
        return Estimate(mean, float(values.std(ddof=1)) / math.sqrt(len(values)))


def any_value(rows: Iterable[Standing], quantity: str) -> bool:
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
