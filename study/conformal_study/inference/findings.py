"""What a study finds: each finding, its evidence, and the row that holds those of one arm."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property
from typing import ClassVar, TypeVar

import numpy as np

from ..core.arrays import Floats
from ..core.claims import EVERY_SEED, OVERALL, SUBGROUP, Miss, kind_of
from ..core.method import FAN, HORIZONS, INWARD, NEGATIVE, RECALIBRATED, SERIES, TWO_FILES
from ..core.quantity import TESTED, Shape
from ..core.rows import ROW
from ..core.sampling import ALL
from ..core.schema import Sample
from ..store.batch import Group
from ..store.manifest import ArmRecord, CellRecord, ClaimRecord
from .bounds import FEWEST_SEEDS, sample_of
from .law import REJECTED, OneRun, TwoSamples
from .verdict import HOLDS, INCONCLUSIVE, ROUNDING, VIOLATED, Judgement, OwnLevels, Readings

NEGLECT = 2  # times the errors that are allowed
_FEWEST_MISSES = 10  # that a single run must have the rows to expect
Item = TypeVar("Item")
Shared = TypeVar("Shared", bound=Hashable)


class Obstacle(IntEnum):
    """Why a method cannot be recommended. The later it comes, the nearer the method is."""

    NOT_RUN = auto()
    FAILED = auto()
    BROKEN = auto()
    FEW_ROWS = auto()
    NO_PROMISE = auto()
    CHANGED = auto()
    TOO_LITTLE = auto()
    USELESS = auto()
    REQUIREMENT = auto()
    UNDECIDED = auto()


@dataclass(frozen=True, eq=False)
class Evidence(ABC):
    """What the results of one cell can show."""

    cell: CellRecord
    repeated: ClassVar[bool] = False  # if not, every seed would be alike, and only one is run
    in_time: ClassVar[bool] = False
    has_law_of_a_run: ClassVar[bool] = False  # for some claims; see `Case.run`
    can_run_more: ClassVar[bool] = True
    seed_name: ClassVar[str] = "seed"  # what its user calls one

    @property
    def most_seeds(self) -> float:
        return math.inf if self.repeated else 1

    @property
    def is_yardstick(self) -> bool:
        """Whether its rows are shuffled only to be compared with their own order."""
        return self.cell.sampling.shuffled

    @property
    def exact(self) -> bool:
        """Whether a seed tests all rows, so that its figures are the true ones for the file."""
        return self.cell.sampling.tested == ALL

    @property
    def exchangeable(self) -> bool:
        """Whether its calibration and test rows are alike, as a plain method assumes."""
        return not self.cell.breaches

    @property
    def forms(self) -> tuple[str, ...]:
        """Those that are made for rows like these."""
        return self.cell.sampling.forms + (("weighted",) if self.cell.sampling.weighted else ())

    @property
    def can_resample(self) -> bool:
        """Whether the study would also run with --resample."""
        return False

    @property
    def overdrawn(self) -> bool:
        """Whether more rows calibrate than there are."""
        return self.exact and self.cell.n_calibration > self.cell.n_test

    @property
    def counts_rows(self) -> bool:
        """Whether all test rows count the same, and not by their weight or their group."""
        return self.cell.sampling.unit == ROW and not self.cell.sampling.weighted

    @property
    def only_file(self) -> bool:
        """Whether its findings describe a file, and give no verdict on new data."""
        return self.repeated and self.cell.only_file and self.cell.fixed

    @property
    def compares_for_new_data(self) -> bool:
        """Seeds that all test the same rows cannot show what other test rows would give."""
        return self.repeated and not (self.only_file or (self.exact and self.cell.fixed))

    @property
    def sample(self) -> Sample:
        """Of the rows that its test rows come from."""
        return sample_of(self.cell)

    @property
    def worth_of_a_row(self) -> float:
        """Under weights, how many equal rows each test row is worth."""
        effective = self.sample.units_in.get(OVERALL, {}).get("", self.sample.units)
        return effective / self.sample.units if self.cell.sampling.weighted else 1

    def units(self, case: "Case") -> float:
        """The independent rows or groups that a case is about."""
        within = self.sample.units_in.get(case.claim.grouping, {})
        units = within.get(case.group, case.share * self.sample.units)
        if case.among:  # the file counts no ids for a rate, such as those among the positives
            rows = (case.among if case.chosen is None else case.chosen) * self.worth_of_a_row
            units = rows if self.cell.sampling.unit == ROW else min(units, rows)
        if self.repeated:
            return units
        if self.cell.sampling.unit != ROW:
            units *= self.cell.n_test / self.sample.size
        return min(units, case.rows, self.cell.n_test)

    def completed(
        self, case: "Case", sums: Mapping[Group, Floats], kept: Mapping[str, Floats]
    ) -> "Case":
        """With what it needs of `Tally.by_group`, and of all that its arm kept of seed 0."""
        return case

    @abstractmethod
    def judge(self, case: "Case") -> Judgement: ...

    def speaks_of_new_data(self, case: "Case") -> bool:
        """Whether its own bounds do, and need not be widened by the number of the file's rows."""
        return False

    @abstractmethod
    def could_fail(self, row: "SummaryRow") -> bool:
        """Whether a method that is gravely wrong would be shown to be. See `grave_level`."""

    def neglects(self, finding: "Finding") -> bool:
        """Whether new data would serve a class or subgroup far too badly."""
        return finding.misses(NEGLECT, finding.at_best)

    @abstractmethod
    def obstacle(self, row: "SummaryRow", doubted: bool) -> Obstacle | None:
        """What it lacks to be trusted. `doubted` says that some promise in its cell is broken."""

    def is_checked(self, row: "SummaryRow") -> bool:
        """Whether it can fail --check."""
        return True

    def is_short_in_file(self, finding: "Finding") -> bool:
        """Whether a class or subgroup falls short in these rows, though maybe not on new ones."""
        return False

    def of_groups(self, row: "SummaryRow") -> list["Finding"]:
        """The findings that may show a class or subgroup to fall short. A later one counts more."""
        return row.of_groups


@dataclass(frozen=True)
class Estimate:
    value: float = math.nan
    error: float = math.nan  # the standard error
    lower: float = math.nan
    upper: float = math.nan

    @property
    def excludes_zero(self) -> bool:
        return self.lower > 0 or self.upper < 0


@dataclass(frozen=True, eq=False, kw_only=True)
class Case:
    """One claim about one group of rows, ready for the judge."""

    position: int  # of its arm
    arm: ArmRecord
    evidence: Evidence
    claim: ClaimRecord
    group: str = ""  # the name of a class or subgroup, or nothing for all rows
    readings: Readings
    rows: int  # test rows, over all seeds
    share: float = 1  # of its arm's test rows
    among: float = 0  # for a rate other than coverage in a subgroup, its rows in the whole file
    chosen: float | None = None  # if it is about those that a method flags, how many a seed has
    strict: bool = False  # see `Aim`
    own_levels: OwnLevels | None = None
    run: OneRun | TwoSamples | None = None  # the law by which a second file is tested
    blocks: tuple[float, float, int] | None = None  # of one series; see metrics/noise.py
    peers: int = 1  # the classes and subgroups that share an error rate with it
    risk: float = math.nan  # its share of the error rate

    def judge(self) -> Judgement:
        """The one judge."""
        if self.own_levels:
            return self.own_levels.judge()
        return self.evidence.judge(self)

    @property
    def target(self) -> float:
        """For a claim about every seed, the mean of their own levels."""
        return self.own_levels.mean if self.own_levels else self.claim.target

    @property
    def kind(self) -> str:
        return kind_of(self.claim.grouping)

    @property
    def about(self) -> tuple[str, str]:
        """Equal for findings about the same rows."""
        return self.claim.grouping, self.group


@dataclass(frozen=True, eq=False, kw_only=True)
class Finding(Case):
    """A case that has been judged."""

    mean: Estimate
    beyond: Estimate  # the share of seeds on the wrong side of the target
    verdict: str
    seeds_needed: float
    proved: bool  # it is promised by a built-in theorem
    population: Judgement  # of new data, where `mean` and `verdict` describe one file
    only_file: bool  # then `population` allows for the number of rows, but is no verdict
    units: float  # the independent rows of the file that it is about; ∞ for a generator

    @property
    def rows_behind(self) -> float:
        """Those of `among` that are ever tested."""
        return self.among if self.evidence.repeated else min(self.among, self.rows)

    @property
    def needs_resampling(self) -> bool:
        """It is about each seed's true value, of which test samples give only estimates."""
        return self.claim.estimated and self.evidence.repeated

    @property
    def at_best(self) -> float:
        """The bound for new data that is most in its favour."""
        return self.population.upper if self.claim.sign > 0 else self.population.lower

    @property
    def limited_by_seeds(self) -> bool:
        """Whether more seeds, and not only more data, would tighten that bound."""
        own = self.mean.upper if self.claim.sign > 0 else self.mean.lower
        return self.evidence.repeated and not self.claim.sign * (self.at_best - own) > 0

    @property
    def lead(self) -> float:
        """How far its mean lies on the right side of the target."""
        return self.claim.sign * (self.mean.value - self.target)

    @property
    def shortfall(self) -> float:
        """By how much more than the tolerance its mean misses the target, or else 0."""
        return max(0, -self.lead - self.claim.tolerance)

    def misses(self, times: float, value: float | None = None) -> bool:
        """Whether its mean, or this value, has more than so many `times` the errors allowed."""
        value = self.mean.value if value is None else value
        return self.claim.as_coverage(value) < 1 - times * self.claim.room - ROUNDING

    @property
    def margin(self) -> Estimate:
        """How far the judged figure and its bounds lie on the right side of what is claimed."""
        judged, target, sign = self.mean, self.target, self.claim.sign
        if self.claim.delta is not None:
            judged, target, sign = self.beyond, self.claim.delta, -1
        bounds = sign * (np.clip([judged.lower, judged.upper], 0, 1)[::sign] - target)
        return Estimate(sign * (judged.value - target), judged.error, *bounds.tolist())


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
    unreliable: bool  # too many have failed for it to be recommended
    means: Mapping[str, Estimate]  # by quantity
    derived: Mapping[str, Floats]  # each seed's share in those that are not stored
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
    unsteady: frozenset[str]  # those that rest on too few rows to be ranked
    shuffled: "SummaryRow | None" = None  # the same method under the yardstick, if that has results
    # Of whole distributions: this row and those of the other alphas, which stand or fall together.
    together: Sequence["SummaryRow"] = ()
    # If it makes a promise only in other cells: its rows in those that are most like this one.
    elsewhere: Sequence["SummaryRow"] = ()

    @property
    def vouching(self) -> Sequence["SummaryRow"]:
        """The rows whose verdicts say whether it may be used."""
        return (self,) if self.overall else self.elsewhere

    @property
    def levels(self) -> Sequence["SummaryRow"]:
        return self.together or (self,)

    @property
    def method(self) -> str:
        return self.arm.method

    @property
    def cell(self) -> CellRecord:
        return self.evidence.cell

    def first_seed(self, part: str = "") -> dict[str, Floats]:
        """Its test rows in seed 0, or else what was kept under a key such as SERIES."""
        if part:
            return {k.removeprefix(part): v for k, v in self.kept.items() if k.startswith(part)}
        others = SERIES, HORIZONS, FAN, RECALIBRATED, INWARD, NEGATIVE, TESTED, TWO_FILES
        return {key: values for key, values in self.kept.items() if not key.startswith(others)}

    def in_first_seed(self, key: str) -> float:
        """Such as RECALIBRATED or INWARD. NaN if it has none."""
        return float(self.kept.get(key, [np.nan])[0])

    def mean(self, quantity: str) -> float:
        return self.means[quantity].value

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
        if self.elsewhere:
            return self.elsewhere[0].aim
        return next((own for own in self.overall if not own.claim.promised), self.first)

    @property
    def promises_less(self) -> bool:
        if not self.overall or self.first.claim.shape != self.aim.claim.shape:
            return False
        return (self.first.target - self.aim.target) * self.aim.claim.sign < 0

    @property
    def verdict(self) -> str:
        return self.first.verdict if self.overall else ""

    @property
    def promise(self) -> str:
        if self.long_run:
            return self.long_run.claim.promise
        if self.only_in_subgroups:
            return "each subgroup"
        return self.first.claim.promise if self.overall else "none"

    @property
    def only_in_subgroups(self) -> bool:
        """Whether it promises its aim to each of those, though not to all rows together."""
        return not self.promised and any(own.claim.promised for own in self.of_groups)

    @property
    def promised(self) -> bool:
        """Whether it promises what the summary judges."""
        return bool(self.overall) and self.first.claim.promised

    @property
    def long_run(self) -> Finding | None:
        """About the bound that an online form guarantees on any series."""
        return next((own for own in self.overall if own.claim.sense == EVERY_SEED), None)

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


def rows_to_trust(alpha: float) -> int:
    """The test rows that a single run needs."""
    return math.ceil(round(_FEWEST_MISSES / alpha, 6))


def unsteady_in(rows: Iterable[SummaryRow]) -> set[str]:
    """The quantities that some row has, but on too few test rows to be ranked."""
    return {name for row in rows for name in row.unsteady - row.void}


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
