"""A study's report: index.html, its figures and its tables."""

from pathlib import Path
from typing import Any

import tomli_w

from ..errors import InputError
from ..inference.comparison import CONFIDENCE
from ..inference.findings import Findings
from ..inference.verdict import FAMILY_ERROR
from ..store import outputs
from ..store.folder import read_manifest
from ..store.manifest import differences, without_folders
from . import advice, answer
from .figures import draw_all
from .html import render, save_picture
from .tables import readable, troubles, write_tables
from .view import choose_view

_MOST_TROUBLES = 30


def write_report(findings: Findings, folder: Path) -> Path:
    """Into any folder, but never over another study or a stranger's files."""
    if (folder / outputs.MANIFEST).exists():
        stored = read_manifest(folder)
        ours = findings.manifest
        if any(
            differences(stored, ours.model_copy(update={"digests": ours.digests or stored.digests}))
        ):
            raise InputError(f"{folder} holds another study. Choose another folder.")
    elif not outputs.is_our_page(folder / outputs.PAGE, "report"):
        outputs.refuse_to_replace(outputs.report_files(folder))
    return draw_report(findings, folder)


def draw_report(findings: Findings, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    outputs.remove_report(folder)
    write_tables(findings, folder)
    view, manifest = choose_view(findings), findings.manifest
    page = render(
        "report.html",
        **_answer(findings),
        stamp=findings.stamp,
        manifest=manifest,
        task=findings.task,
        view=view,
        pictures=[save_picture(name, drawn, folder) for name, drawn in draw_all(view)],
        family_error=FAMILY_ERROR,
        confidence=CONFIDENCE,
        advice=advice.smallest_sets(findings, view.select("cell", "model", "alpha")),
        recommendations=advice.recommendations(findings),
        pairs=advice.pairs_of(findings, view).to_dict("records"),
        worst_classes=advice.worst_classes(view),
        troubles=troubles(findings, _MOST_TROUBLES),
        more_troubles=len(findings.tally.troubles) - _MOST_TROUBLES,
        study_file=tomli_w.dumps(_writable(without_folders(manifest.study))),
    )
    outputs.write_atomically(folder / outputs.PAGE, page.encode())
    return folder / outputs.PAGE


def notebook_html(findings: Findings) -> str:
    return render("notebook.html", **_answer(findings))


def _answer(findings: Findings) -> dict[str, Any]:
    return {
        "question": findings.manifest.study["question"],
        "headline": answer.headline(findings),
        "sentences": answer.by_method(findings) + answer.on_the_law(findings),
        "caveats": list(answer.caveats(findings)),
        "summary": readable(findings, brief=False),
    }


def _writable(value: Any) -> Any:
    """TOML has no None."""
    if isinstance(value, dict):
        return {key: _writable(item) for key, item in value.items() if item != {}}
    if isinstance(value, list):
        return [_writable(item) for item in value]
    return "<None>" if value is None else value
