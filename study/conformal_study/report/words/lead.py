"""The answer in a few sentences, which the terminal, the page and a notebook all show."""

from ...core.errors import CUTOFFS, DATES, FEW_CUTOFFS
from ...inference.analysis import Analysis, repeated_draws
from ..phrases import counted, joined, setting
from ..view import DATA
from .advice import advice, on_sweeps
from .design import effective_rows
from .evidence import wordings
from .next_step import next_step
from .promises import on_promises, openings

_DOUBTS = {
    CUTOFFS: "a column looks like the cutoffs of these forecasts, and since the study ignores it, "
    "its figures may be better than real use could reach",
    FEW_CUTOFFS: "the cutoffs are so few that many calibration rows had to be dropped, mostly of "
    "far horizons, and that alone can lower the coverage in time order",
}


def lead(analysis: Analysis) -> list[str]:
    """What was studied, whether the promises hold, what to use, who is left out, and what next."""
    if not any(row.seeds or row.failed for row in analysis.rows):
        return ["No seed has run yet.", next_step(analysis)]
    opening = [repeated_draws(analysis) or _studied(analysis), on_promises(analysis)]
    if openings(analysis) and not repeated_draws(analysis):
        opening.reverse()
    said = *opening, *advice(analysis), on_sweeps(analysis), next_step(analysis)
    return [sentence for sentence in said if sentence]


def _studied(analysis: Analysis) -> str:
    manifest = analysis.manifest
    tried = counted(len(manifest.methods), "method")
    if len(manifest.models) > 1:
        tried += f" and {len(manifest.models)} models"
    alphas = f"{len(manifest.alphas)} values of α"
    if len(manifest.alphas) == 1:
        alphas = setting(manifest, alpha=manifest.alphas[0])
    first, *others = (words for words in wordings(analysis) if words.own_rows)
    how = f"using {alphas}{(others[-1] if others else first).how_tested()}"
    if effective := effective_rows(analysis):
        how += f", under weights that {effective}"
    return f"This study tried {tried} on {_data(analysis)}, {how}; {_limit(analysis)}."


def _data(analysis: Analysis) -> str:
    cells = {row.arm.cell: row.cell for row in analysis.own_rows}.values()
    subject, *others = dict.fromkeys(cell.subject for cell in cells)
    if DATA in analysis.manifest.factors:
        return f"the data {joined((cell.factors[DATA] for cell in cells), 6)}"
    if others:
        return f"{len(cells):,} settings of the data"
    return f"{subject}, in {len(cells):,} settings" if len(cells) > 1 else subject


def _limit(analysis: Analysis) -> str:
    """What the answer takes for granted when it speaks of new data."""
    manifest = analysis.manifest
    if not (files := [cell for cell in manifest.cells if cell.fixed]):
        return "its answer covers only such data"
    for notice in (notice for notice in manifest.notices if notice.kind in _DOUBTS):
        return _DOUBTS[notice.kind]
    ids = (row.evidence.sample.id_column for row in analysis.rows if row.cell.fixed)
    repeated = next((f"the column “{name}” looks like a repeated id" for name in ids if name), "")
    assumed = f"that the {files[0].sampling.unit}s are independent"
    if files[0].sampling.weighted and not repeated:
        assumed += " and the weights right"
    said = wordings(analysis)[0].limit(assumed, repeated)
    dated = any(notice.kind == DATES for notice in manifest.notices)
    return f"{said}, which a column of dates puts in doubt" if dated and not repeated else said
