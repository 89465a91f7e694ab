"""A study's stored numbers with the tables derived from them: all that a report may read."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ..core.arrays import Floats
from ..core.claims import CLASS
from ..store.folder import read_manifest
from ..store.manifest import Manifest
from ..tasks import TASKS
from ..tasks.task import Task
from .claims import judge_claims
from .comparison import compare_methods
from .law import REJECTED
from .stopping import Stopping
from .summary import summarise
from .tally import Tally
from .verdict import INCONCLUSIVE, VIOLATED


@dataclass(frozen=True, eq=False)
class Analysis:
    """An `arm` is a position in the manifest's arms and in `summary`."""

    manifest: Manifest
    tally: Tally

    @property
    def task(self) -> Task:
        return TASKS[self.manifest.task]

    @property
    def keys(self) -> list[str]:
        return [*self.manifest.factors, "model", "method", "alpha"]

    @property
    def headline(self) -> list[str]:
        """The metrics that tables and figures show beside coverage: three, or all asked for."""
        usual, size = list(self.task.metrics.headline), self.task.metrics.size
        if "infinite" in self.manifest.metrics:
            usual = [size, "infinite", "worst_window"]
        if not (asked := self.manifest.asked_metrics):
            return usual
        return list(dict.fromkeys([size, *asked, *usual]))[: max(3, len({size, *asked}))]

    @cached_property
    def claims(self) -> pd.DataFrame:
        """Indexed by arm."""
        return judge_claims(self.manifest, self.tally)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summarise(self.manifest, self.tally, self.claims)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        return compare_methods(self.manifest, self.tally, self.summary)

    @cached_property
    def classes(self) -> pd.DataFrame:
        rows = self.claims[self.claims.claim == CLASS].rename(columns={"group": "class"})
        judged = ["coverage", "coverage_se", "promised", "verdict"]
        return rows[[*self.keys, "cell", "class", "rows", *judged]].reset_index(drop=True)

    @property
    def stamp(self) -> str:
        """Changes whenever a report of this analysis would."""
        state = self.manifest.model_dump_json().encode() + self.tally.done.tobytes()
        return hashlib.sha256(state).hexdigest()[:16]

    @property
    def broken(self) -> pd.DataFrame:
        """The summary rows with a promised claim that is violated, or a rejected exact law."""
        rows = self.summary
        return rows[rows.index.isin(self._promised(VIOLATED)) | (rows.law == REJECTED)]

    @property
    def unproven(self) -> pd.DataFrame:
        """The summary rows with a promised claim that is left open while some seeds failed."""
        rows = self.summary
        return rows[rows.index.isin(self._promised(INCONCLUSIVE)) & (rows.failed > 0)]

    @property
    def passes_check(self) -> bool:
        return self.broken.empty and self.unproven.empty

    @property
    def all_failed(self) -> pd.DataFrame:
        return self.summary[(self.summary.seeds == 0) & (self.summary.failed > 0)]

    def per_seed(self, metric: str, arm: int) -> Floats:
        """In the order of the seeds, without those that have no value."""
        values = self.tally.metrics[metric][arm]
        return values[~np.isnan(values)]

    def first_seed(self, arm: int, series: bool = False) -> dict[str, Floats]:
        """What was kept of seed 0 for plots: its test rows, or its running means over time."""
        kept = self.tally.first_seed.get(arm, {}).items()
        return {k.removeprefix("series_"): v for k, v in kept if k.startswith("series_") == series}

    def replications(self) -> pd.DataFrame:
        """One row for each arm and finished seed. A failed one has NaNs and its `error`."""
        done = self.tally.done
        arms, seeds = np.nonzero(done)
        columns = {key: self.summary[key].array.take(arms) for key in self.keys} | {"seed": seeds}
        columns |= {name: values[done] for name, values in self.tally.metrics.items()}
        columns["error"] = pd.array(list(self.tally.messages)).take(self.tally.errors[done])
        columns["cell"] = self.summary.cell.to_numpy().take(arms)
        return pd.DataFrame(columns, copy=False)

    def _promised(self, verdict: str) -> pd.Index:
        return self.claims.index[self.claims.promised & (self.claims.verdict == verdict)]


def read_analysis(folder: Path) -> Analysis:
    manifest = read_manifest(folder)
    return Analysis(manifest, Stopping(manifest, folder).tally)
