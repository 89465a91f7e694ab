"""A study's report: index.html, its figures and its tables."""

from pathlib import Path
from typing import Any

import tomli_w

from ..core.errors import InputError
from ..inference.analysis import Analysis
from ..inference.comparison import CONFIDENCE
from ..inference.verdict import FAMILY_ERROR
from ..store import outputs
from ..store.changes import same_study
from ..store.folder import read_manifest
from ..store.paths import renamed, short_names
from . import advice, answer
from .figures import draw_all
from .html import render, save_picture
from .tables import problems, readable, write_tables
from .view import choose_view

_MOST_PROBLEMS = 30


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
    view, manifest = choose_view(analysis), analysis.manifest
    page = render(
        "report.html",
        **_answer(analysis),
        stamp=analysis.stamp,
        manifest=manifest,
        seeds=analysis.tally.seeds,
        task=analysis.task,
        view=view,
        pictures=[save_picture(name, drawn, folder) for name, drawn in draw_all(view)],
        family_error=FAMILY_ERROR,
        confidence=CONFIDENCE,
        advice=advice.smallest_sets(analysis, view.select("cell", "model", "alpha")),
        recommendations=advice.recommendations(analysis),
        pairs=advice.pairs_of(analysis, view).to_dict("records"),
        worst_classes=advice.worst_classes(view),
        problems=problems(analysis, _MOST_PROBLEMS),
        more_problems=len(analysis.tally.problems) - _MOST_PROBLEMS,
        study_file=tomli_w.dumps(_writable(renamed(manifest.study, short_names(manifest.study)))),
    )
    outputs.write_atomically(folder / outputs.PAGE, page.encode())
    return folder / outputs.PAGE


def notebook_html(analysis: Analysis) -> str:
    return render("notebook.html", **_answer(analysis))


def _answer(analysis: Analysis) -> dict[str, Any]:
    return {
        "question": analysis.manifest.study["question"],
        "headline": answer.headline(analysis),
        "sentences": answer.sentences(analysis),
        "caveats": list(answer.caveats(analysis)),
        "summary": readable(analysis, brief=False),
    }


def _writable(value: Any) -> Any:
    """TOML has no None."""
    if isinstance(value, dict):
        return {key: _writable(item) for key, item in value.items() if item != {}}
    if isinstance(value, list):
        return [_writable(item) for item in value]
    return "<None>" if value is None else value
