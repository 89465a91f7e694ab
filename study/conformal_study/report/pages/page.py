"""A study's report: index.html, its figures and its tables."""

from pathlib import Path
from typing import Any

import tomli_w

from ...core.errors import InputError
from ...inference.analysis import Analysis
from ...inference.comparison import CONFIDENCE
from ...inference.verdict import FAMILY_ERROR
from ...store import outputs
from ...store.changes import same_study
from ...store.folder import read_manifest
from ...store.paths import renamed, short_names
from ..figures import draw_all
from ..tables.layout import lay_out
from ..tables.paper import Table
from ..tables.summary import problems, terms, whole, write_tables
from ..view import View, choose_view
from ..words import advice
from ..words import details as answer
from ..words.design import design
from ..words.groups import subgroup_note, subgroup_table
from ..words.lead import lead
from ..words.phrases import number
from .html import render, save_picture

_MOST_PROBLEMS, _MOST_PAIRS = 30, 200
_LEADING_METRICS, _LEADING_ROWS = 6, 20  # of the table that the page opens with


def write_report(analysis: Analysis, folder: Path) -> Path:
    """Into any folder, but never over another study or a stranger's files."""
    if (folder / outputs.MANIFEST).exists():
        if not same_study(read_manifest(folder), analysis.manifest):
            raise InputError(f"{folder} holds another study. Choose another folder.")
    elif not outputs.is_our_page(folder / outputs.PAGE, "report"):
        outputs.refuse_to_replace(outputs.report_files(folder))
    return draw_report(analysis, folder)


def draw_report(analysis: Analysis, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    outputs.remove_report(folder)
    write_tables(analysis, folder)
    view, manifest, summary = choose_view(analysis), analysis.manifest, whole(analysis)
    page = render(
        "report.html",
        **_answer(analysis),
        stamp=analysis.stamp,
        manifest=manifest,
        view=view,
        pictures=[save_picture(name, drawn, folder) for name, drawn in draw_all(view)],
        family_error=FAMILY_ERROR,
        confidence=CONFIDENCE,
        subgroups=subgroup_table(analysis, [row.Index for row in view.rows]),
        subgroup_note=subgroup_note(analysis),
        worst_classes=advice.worst_classes(view),
        recommendations=advice.recommendations(analysis),
        pairs=_pairs(view),
        summary=summary.to_dict("records"),
        all_terms=terms(summary.columns),
        paper=Table(lay_out(analysis)),
        design=list(design(analysis)),
        problems=problems(analysis, _MOST_PROBLEMS),
        problem_count=len(analysis.tally.problems),
        failed=analysis.summary.failed.any(),
        study_file=tomli_w.dumps(_writable(renamed(manifest.study, short_names(manifest.study)))),
    )
    outputs.write_atomically(folder / outputs.PAGE, page.encode())
    return folder / outputs.PAGE


def notebook_html(analysis: Analysis) -> str:
    return render("notebook.html", **_answer(analysis))


def _answer(analysis: Analysis) -> dict[str, Any]:
    """A long table shows one alpha, and leaves the others to the whole summary."""
    alpha = choose_view(analysis).alpha if len(analysis.summary) > _LEADING_ROWS else None
    layout = lay_out(analysis, ["coverage", *analysis.headline][:_LEADING_METRICS], alpha)
    return {
        "question": analysis.manifest.study["question"],
        "lead": lead(analysis),
        "layout": layout,
        "terms": terms(layout.metrics),
        "details": [*answer.details(analysis), *answer.caveats(analysis)],
    }


def _pairs(view: View) -> list[dict[str, str]]:
    return [
        {
            "methods": f"{pair.method} − {pair.other}",
            "metric": pair.metric,
            "difference": number(pair.difference, 4),
            "interval": f"{number(pair.lower, 4)} to {number(pair.upper, 4)}",
        }
        for pair in advice.pairs_of(view.analysis, view)[:_MOST_PAIRS].itertuples()
    ]


def _writable(value: Any) -> Any:
    """TOML has no None."""
    if isinstance(value, dict):
        return {key: _writable(item) for key, item in value.items() if item != {}}
    if isinstance(value, list):
        return [_writable(item) for item in value]
    return "<None>" if value is None else value
