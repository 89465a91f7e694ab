"""A study's stored numbers with all that is found from them, which is what a report may read."""

import hashlib
import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..core.arrays import Floats
from ..core.outcome import HORIZONS, INWARD, RECALIBRATED, SERIES
from ..core.sampling import ORDER, SHUFFLED
from ..store.folder import read_manifest
from ..store.manifest import Manifest
from ..store.paths import as_argument
from ..tasks import TASKS
from ..tasks.task import Task
from .choice import Choice, choices
from .comparison import Difference, differences
from .findings import Finding
from .quantities import Quantities
from .standing import Standing, grouped, standings_of
from .stopping import Stopping
from .tally import Tally


@dataclass(frozen=True, eq=False)
class Analysis:
    manifest: Manifest
    tally: Tally
    folder: Path | None = None  # where the study is stored

    @property
    def task(self) -> Task:
        return TASKS[self.manifest.task]

    @cached_property
    def quantities(self) -> Quantities:
        return Quantities(self.manifest, self.tally)

    @cached_property
    def rows(self) -> list[Standing]:
        """One for each of the manifest's arms."""
        rows = standings_of(self.manifest, self.tally)
        ran = {(*row.arm.setting, row.method): row for row in rows if row.seeds}
        for position, row in enumerate(rows):
            if row.cell.one_series:
                twin = self.yardstick(row.arm.cell), row.arm.model, row.arm.alpha, row.method
                rows[position] = replace(row, shuffled=ran.get(twin))
        return rows

    @cached_property
    def own_rows(self) -> list[Standing]:
        """Without the yardsticks, of which no advice speaks."""
        return [row for row in self.rows if not row.is_yardstick]

    @cached_property
    def newsworthy_rows(self) -> list[Standing]:
        """A yardstick is worth a word only if a promise breaks even there."""
        return [row for row in self.rows if not row.is_yardstick or row.broken]

    @cached_property
    def findings(self) -> list[Finding]:
        return [finding for row in self.rows for finding in row.findings]

    @cached_property
    def settings(self) -> dict[tuple[int, str, float], list[Standing]]:
        """The rows of each cell, model and alpha."""
        return grouped(self.rows, lambda row: row.arm.setting)

    @cached_property
    def differences(self) -> list[Difference]:
        compared, settings = [q.name for q in self.quantities.compared], self.settings.values()
        return [pair for rows in settings for pair in differences(rows, compared, self.tally)]

    @cached_property
    def choices(self) -> list[Choice]:
        """One for each setting and aim, whether or not it has a method to recommend."""
        settings = grouped(self.own_rows, lambda row: row.arm.setting)
        changed = {row.arm.cell for row in self.own_rows if row.cell.is_given and row.broken}
        return [
            choice
            for (cell, *_), rows in settings.items()
            for choice in choices(rows, self.quantities, cell in changed, self.tally)
        ]

    @cached_property
    def choices_in(self) -> dict[tuple[int, str, float], list[Choice]]:
        """By setting. A yardstick has none."""
        return grouped(self.choices, lambda choice: choice.setting)

    @cached_property
    def recommended(self) -> set[Standing]:
        return {row for choice in self.choices for row in choice.recommended}

    @cached_property
    def unmet(self) -> list[Choice]:
        """One for each setting in which no eligible method meets the study's requirements."""
        if not self.manifest.requirements:
            return []
        settings = self.choices_in.values()
        failing = (own for own in settings if not any(choice.eligible for choice in own))
        return [min(own, key=lambda choice: choice.distance(choice.nearest)) for own in failing]

    @property
    def stamp(self) -> str:
        """Changes whenever a report of this analysis would."""
        state = self.manifest.model_dump_json().encode() + self.tally.done.tobytes()
        state += (self.tally.errors > 0).tobytes() + ascii(sorted(self.tally.messages)).encode()
        state += os.fsencode(as_argument(self.folder) if self.folder else "")  # as commands name it
        return hashlib.sha256(state).hexdigest()[:16]

    def yardstick(self, cell: int) -> int:
        """For a cell that has one seed, the cell with its rows dealt at random. Else the same."""
        own, factors = self.manifest.cells[cell], [cell.factors for cell in self.manifest.cells]
        return factors.index(own.factors | {ORDER: SHUFFLED}) if own.one_series else cell

    def per_seed(self, quantity: str, row: Standing) -> Floats:
        """In the order of the seeds, without those that have no value."""
        values = self.tally.metrics[quantity][row.position]
        return values[~np.isnan(values)]

    def first_seed(self, row: Standing, part: str = "") -> dict[str, Floats]:
        """What was kept of seed 0: its test rows, or else the `part` SERIES or HORIZONS."""
        kept = self.tally.first_seed.get(row.position, {})
        if part:
            return {key.removeprefix(part): kept[key] for key in kept if key.startswith(part)}
        others = SERIES, HORIZONS, RECALIBRATED, INWARD
        return {key: values for key, values in kept.items() if not key.startswith(others)}

    def recalibrated(self, row: Standing) -> float:
        """Its cost on a second file with thresholds from that file. NaN if it has no fixed ones."""
        return self._of_first_seed(row, RECALIBRATED)

    def inward(self, row: Standing) -> float:
        """In seed 0, the share of its one-sided intervals that leave the prediction out."""
        return self._of_first_seed(row, INWARD)

    def _of_first_seed(self, row: Standing, key: str) -> float:
        return float(self.tally.first_seed.get(row.position, {}).get(key, [np.nan])[0])


def read_analysis(folder: Path) -> Analysis:
    manifest = read_manifest(folder)
    return Analysis(manifest, Stopping(manifest, folder).tally, folder.absolute())
