"""A study's stored numbers with the tables derived from them: all that a report may read."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..engine.tally import Tally
from ..store.manifest import Manifest
from ..tasks import TASKS, Task
from .comparison import class_coverage, compare_methods
from .law import REJECTED
from .summary import summarise
from .verdict import INCONCLUSIVE, VIOLATED


def empty_tally(manifest: Manifest) -> Tally:
    metrics = TASKS[manifest.task].per_seed
    return Tally(len(manifest.cells), len(manifest.arms), manifest.seeds, metrics)


@dataclass(frozen=True, eq=False)
class Findings:
    """A `row` is a position in `summary`: cell by cell, and within a cell arm by arm."""

    manifest: Manifest
    tally: Tally

    @property
    def task(self) -> Task:
        return TASKS[self.manifest.task]

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summarise(self.manifest, self.tally)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        return compare_methods(self.manifest, self.tally, self.summary)

    @cached_property
    def classes(self) -> pd.DataFrame:
        return class_coverage(self.manifest, self.tally)

    @property
    def stamp(self) -> str:
        """Changes whenever a report of these findings would."""
        state = self.manifest.model_dump_json().encode() + self.tally.done.tobytes()
        return hashlib.sha256(state).hexdigest()[:16]

    @property
    def broken(self) -> pd.DataFrame:
        """The rows whose promise is violated or whose exact law is rejected."""
        rows = self.summary
        return rows[(rows.promise != "none") & (rows.verdict == VIOLATED) | (rows.law == REJECTED)]

    @property
    def unproven(self) -> pd.DataFrame:
        """The rows whose promise is left open while some of their seeds failed."""
        rows = self.summary
        return rows[(rows.promise != "none") & (rows.verdict == INCONCLUSIVE) & (rows.failed > 0)]

    @property
    def passes_check(self) -> bool:
        return self.broken.empty and self.unproven.empty

    @property
    def all_failed(self) -> pd.DataFrame:
        return self.summary[(self.summary.seeds == 0) & (self.summary.failed > 0)]

    def per_seed(self, metric: str, row: int) -> Floats:
        """In the order of the seeds, without those that have no value."""
        values = self.tally.metrics[metric][self._place(row)]
        return values[~np.isnan(values)]

    def by_size(self, row: int) -> Ints:
        cell, arm = self._place(row)
        return self.tally.by_size[cell][arm]

    def portrait(self, row: int) -> dict[str, Floats]:
        cell, arm = self._place(row)
        columns = {name: rows[arm] for name, rows in self.tally.portraits.get(cell, {}).items()}
        return {name: values for name, values in columns.items() if not np.isnan(values).all()}

    def replications(self) -> pd.DataFrame:
        """One row per summary row and finished seed; a failed one has NaNs and its `error`."""
        done = np.broadcast_to(self.tally.done[:, None], self.tally.errors.shape)
        rows, seeds = np.nonzero(done.reshape(len(self.summary), -1))
        keys = [*self.manifest.factors, "model", "method", "alpha"]
        columns = {key: self.summary[key].array.take(rows) for key in keys} | {"seed": seeds}
        columns |= {name: values[done] for name, values in self.tally.metrics.items()}
        columns["error"] = pd.array(list(self.tally.messages)).take(self.tally.errors[done])
        return pd.DataFrame(columns, copy=False)

    def _place(self, row: int) -> tuple[int, int]:
        return divmod(row, len(self.manifest.arms))
