"""What the answer says of a finished simulation, to which only its author can add."""

import math
from collections.abc import Iterable, Iterator

from ....inference.findings import SummaryRow
from ...phrases import counted, joined, roughly
from ..findings import where
from ..steps import Step
from .repeated_seeds import OfRepeatedSeeds


def _more(row: SummaryRow) -> float:
    """The repetitions that would decide it, beside those that it has. NaN if none would."""
    return row.first.seeds_needed - row.seeds - row.failed


def _decidable(rows: Iterable[SummaryRow]) -> list[SummaryRow]:
    return [row for row in rows if row.undecided and not math.isnan(_more(row))]


class OfFinishedSimulation(OfRepeatedSeeds):
    def is_stuck(self, row: SummaryRow) -> bool:
        return math.isnan(_more(row))

    def why_open(self, rows: list[SummaryRow]) -> str:
        if not (more := [_more(row) for row in _decidable(rows)]):
            return super().why_open(rows)
        ends = joined(map(roughly, (min(more), max(more))), link="to")
        return f", which about {ends} more repetitions would decide"

    def lacking(self, row: SummaryRow) -> str:
        return f"{counted(row.seeds, 'repetition')} cannot show that, so add more to the file"

    def details(self) -> Iterator[str]:
        if rows := _decidable(self.rows):
            each = (f"{roughly(_more(r))} for {r.method}{where(self.analysis, r)}" for r in rows)
            yield (
                "If the coverage stays as it is, so many more repetitions decide a verdict nine "
                f"times in ten: {joined(each, 6)}. You may add some and look again as often as "
                "you like."
            )

    def more_seeds(self) -> Iterator[Step]:
        if rows := _decidable(self.rows):
            more = roughly(max(map(_more, [r for r in rows if r in self.analysis.chosen] or rows)))
            each = " of each open scenario" * (len(self.analysis.manifest.cells) > 1)
            how = f"add about {more} repetitions{each} to the file and judge it again"
            how += " with --overwrite" * bool(self.analysis.folder)
            yield Step("decide what is still open", [], how, by_hand=True)
