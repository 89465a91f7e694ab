"""One page over a folder of studies."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...inference.analysis import Analysis
from ...store import outputs
from ..html import render
from ..view import choose_view
from ..words.lead import lead
from .page import draw_report
from .pictures import headline_picture


def write_overview(studies: Mapping[Path, Analysis], folder: Path) -> Path:
    page = folder / outputs.PAGE
    if not outputs.is_our_page(page, "overview"):
        outputs.refuse_to_replace([page])
    entries = [_entry(analysis, place) for place, analysis in studies.items()]
    outputs.write_atomically(page, render("overview.html", studies=entries).encode())
    return page


def _entry(analysis: Analysis, place: Path) -> dict[str, Any]:
    if not outputs.has_report(place, analysis.stamp):
        draw_report(analysis, place)
    picture = headline_picture(choose_view(analysis))
    return {
        "name": place.name,
        "question": analysis.manifest.study["question"],
        "headline": " ".join(lead(analysis)),
        "picture": picture and replace(picture, name=place.name),
    }
