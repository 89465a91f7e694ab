"""The kinds of evidence. Each has one module, which turns numbers into bounds and a verdict."""

from ...core.estimates import REPETITIONS
from ...core.sampling import SECOND, UNDIVIDED
from ...store.manifest import CellRecord
from ..findings import Evidence
from .finished_simulation import FinishedSimulation
from .one_series import GeneratedSeries, OneSeries
from .repeated_seeds import RepeatedSeeds
from .second_file import OneSecondFile


def evidence_of(cell: CellRecord) -> Evidence:
    """The one place where the way that rows were dealt decides what can be concluded."""
    sampling = cell.sampling
    if REPETITIONS in cell.facts:
        return FinishedSimulation(cell)
    if sampling.is_random or sampling.tested == UNDIVIDED:
        return RepeatedSeeds(cell)
    if sampling.in_time:
        return OneSeries(cell) if cell.fixed else GeneratedSeries(cell)
    assert sampling.tested == SECOND
    return OneSecondFile(cell)
