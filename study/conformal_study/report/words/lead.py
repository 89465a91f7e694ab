"""The answer in a few sentences, which the terminal, the page and a notebook all show."""

from ...core.errors import CUTOFFS, DATES, FEW_CUTOFFS
from ...inference.analysis import Analysis
from ...inference.population import sample_of
from ...inference.repeats import repeated_draws
from ...inference.second_file import in_focus
from ..phrases import counted, joined, seeds_of, setting, span, this_file
from ..view import DATA
from .advice import left_out, recommendation
from .aims import for_each_aim
from .next_step import next_step
from .promises import on_promises, openings
from .second_file import on_recalibrating, who_fell
from .sweeps import on_sweeps
from .weights import effective_rows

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
    if row := in_focus(analysis):
        advice = [who_fell(row), on_recalibrating(analysis, row)]
    elif analysis.task.has_aims:
        advice = for_each_aim(analysis)
    else:
        advice = [recommendation(analysis, analysis.choices), left_out(analysis, analysis.choices)]
    advice.append(on_sweeps(analysis))
    return [sentence for sentence in (*opening, *advice, next_step(analysis)) if sentence]


def _studied(analysis: Analysis) -> str:
    manifest, rows = analysis.manifest, analysis.own_rows
    tried = counted(len(manifest.methods), "method")
    if len(manifest.models) > 1:
        tried += f" and {len(manifest.models)} models"
    alphas = f"{len(manifest.alphas)} values of α"
    if len(manifest.alphas) == 1:
        alphas = setting(manifest, alpha=manifest.alphas[0])
    how = f"using {alphas} and {seeds_of(rows)}"
    if all(row.cell.is_given for row in rows):
        how = f"using {alphas}, calibrating on the first and testing on the second"
    elif all(row.cell.one_series for row in rows):
        how = f"using {alphas}, once in time order"
    if analysis.task.has_aims:
        sizes = span([row.cell.n_calibration for row in rows])
        how += f", each of which sets the thresholds on {sizes} calibration rows"
        if any(row.cell.overdrawn for row in rows):
            how += " (that is more than there are, and so only a forecast)"
    if effective := effective_rows(analysis):
        how += f", under weights that {effective}"
    limit = _limit(analysis)
    if any(row.cell.only_file for row in rows):
        limit = f"its figures describe {this_file(manifest)}, and {limit}"
    return f"This study tried {tried} on {_data(analysis)}, {how}; {limit}."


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
    if any(cell.one_series and not cell.is_given for cell in files):
        return "one series cannot show that the future will be like it"
    repeated = [sample for sample in map(sample_of, files) if sample.id_column]
    if repeated and any(cell.is_given or cell.only_file for cell in files):
        return (
            f"the check assumes that the rows are independent, although the column "
            f"“{repeated[0].id_column}” looks like a repeated id"
        )
    if repeated:
        return (
            f"the column “{repeated[0].id_column}” looks like a repeated id, so only its "
            f"{repeated[0].units:,} values count as independent"
        )
    said = f"it assumes that the {files[0].unit}s are independent and like those to come"
    if any(cell.is_given for cell in files):
        said = f"it assumes that the {files[0].unit}s are independent"
    if effective_rows(analysis):
        said = "it assumes that the rows are independent and the weights right"
    dated = any(notice.kind == DATES for notice in manifest.notices)
    return f"{said}, which a column of dates puts in doubt" if dated else said
