"""The words of each kind of evidence, in modules that mirror those of inference/evidence/."""

from ....inference.analysis import Analysis
from ....inference.evidence.finished_simulation import FinishedSimulation
from ....inference.evidence.one_series import GeneratedSeries, OneSeries
from ....inference.evidence.repeated_seeds import RepeatedSeeds
from ....inference.evidence.second_file import OneSecondFile
from ....inference.findings import Evidence, SummaryRow
from .finished_simulation import OfFinishedSimulation
from .kind import Wording
from .one_series import OfGeneratedSeries, OfOneSeries
from .repeated_seeds import OfRepeatedSeeds
from .second_file import OfSecondFile

# Of those that a study has, the first leads its answer.
WORDINGS: dict[type[Evidence], type[Wording]] = {
    OneSecondFile: OfSecondFile,
    OneSeries: OfOneSeries,
    GeneratedSeries: OfGeneratedSeries,
    RepeatedSeeds: OfRepeatedSeeds,
    FinishedSimulation: OfFinishedSimulation,
}


def wording(analysis: Analysis, row: SummaryRow) -> Wording:
    kind = type(row.evidence)
    return WORDINGS[kind](analysis, analysis.by_evidence[kind])


def wordings(analysis: Analysis) -> list[Wording]:
    rows = analysis.by_evidence
    return [words(analysis, rows[kind]) for kind, words in WORDINGS.items() if kind in rows]
