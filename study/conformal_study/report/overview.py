"""One page over a folder of studies."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..inference.findings import Findings
from ..store import outputs
from . import answer
from .figures import draw_all
from .html import picture_of, render
from .page import draw_report
from .style import saved
from .view import choose_view


def write_overview(studies: Mapping[Path, Findings], folder: Path) -> Path:
    page = folder / outputs.PAGE
    if not outputs.is_our_page(page, "overview"):
        outputs.refuse_to_replace([page])
    entries = [_entry(findings, place) for place, findings in studies.items()]
    outputs.write_atomically(page, render("overview.html", studies=entries).encode())
    return page


def _entry(findings: Findings, place: Path) -> dict[str, Any]:
    if not outputs.has_report(place, findings.stamp):
        draw_report(findings, place)
    _, drawn = next(draw_all(choose_view(findings)), (None, None))
    return {
        "name": place.name,
        "question": findings.manifest.study["question"],
        "headline": answer.headline(findings),
        "picture": drawn and picture_of(place.name, drawn, saved(drawn.figure, "png")),
    }
