"""What every kind of evidence answers, and what those with a single run have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import TYPE_CHECKING, ClassVar

from ...core.arrays import Floats
from ...core.claims import OVERALL
from ...core.rows import ROW
from ...core.sampling import ALL
from ...core.schema import Sample
from ...store.batch import Group
from ...store.manifest import CellRecord, ClaimRecord
from ..law import OneRun
from ..population import sample_of
from ..verdict import INCONCLUSIVE, Case, Judgement, Readings

if TYPE_CHECKING:
    from ..findings import Finding
    from ..summary import SummaryRow


class Obstacle(IntEnum):
    """Why a method cannot be recommended. The later it comes, the nearer the method is."""

    NOT_RUN = auto()
    FAILED = auto()
    BROKEN = auto()
    SHORT_SERIES = auto()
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
    has_law_of_a_run: ClassVar[bool] = False  # for some claims; see `run`

    @property
    def is_yardstick(self) -> bool:
        """Whether its rows are shuffled only to be compared with their own order."""
        return self.cell.sampling.shuffled

    @property
    def exact(self) -> bool:
        """Whether a seed tests all rows, so that its figures are the true ones for the file."""
        return self.cell.sampling.tested == ALL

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
        return False

    @property
    def compares_for_new_data(self) -> bool:
        """Whether it shows how a difference between methods would vary from file to file."""
        return False

    @property
    def sample(self) -> Sample:
        """Of the rows that its test rows come from."""
        return sample_of(self.cell)

    @property
    def worth_of_a_row(self) -> float:
        """Under weights, how many equal rows each test row is worth."""
        effective = self.sample.units_in.get(OVERALL, {}).get("", self.sample.units)
        return effective / self.sample.units if self.cell.sampling.weighted else 1

    def units(self, case: Case) -> float:
        """The independent rows or groups that a case is about."""
        within = self.sample.units_in.get(case.claim.grouping, {})
        units = within.get(case.group, case.share * self.sample.units)
        if case.among:  # the file counts no ids for a rate, such as those among the positives
            rows = case.among * self.worth_of_a_row
            units = rows if self.cell.sampling.unit == ROW else min(units, rows)
        if self.repeated:
            return units
        if self.cell.sampling.unit != ROW:
            units *= self.cell.n_test / self.sample.size
        return min(units, case.rows, self.cell.n_test)

    def run(self, case: Case, alpha: float, sums: Mapping[Group, Floats]) -> OneRun | None:
        """The exact law by which a single run tests this case. `sums` are `Tally.by_group`."""
        return None

    def judge(self, claim: ClaimRecord, readings: Readings, error: float) -> Judgement:
        """`error` is this verdict's share of the risk."""
        return Judgement(INCONCLUSIVE)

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
