"""One page over a folder of studies."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...inference.analysis import Analysis
from ...store import outputs, ownership
from ..html import render
from ..view import choose_view
from ..words.lead import lead
from .page import write_report
from .pictures import headline_picture


def write_overview(studies: Mapping[Path, Analysis], folder: Path) -> Path:
    ownership.refuse_strangers(folder, [outputs.PAGE], "overview")
    entries = [_entry(analysis, place) for place, analysis in studies.items()]
    ownership.write(folder, outputs.PAGE, render("overview.html", studies=entries).encode())
    return folder / outputs.PAGE


def _entry(analysis: Analysis, place: Path) -> dict[str, Any]:
    if not ownership.has_report(place, analysis.stamp):
        write_report(analysis, place)
    picture = headline_picture(choose_view(analysis))
    return {
        "name": place.name,
        "question": analysis.manifest.study["question"],
        "headline": " ".join(lead(analysis)),
        "picture": picture and replace(picture, name=place.name),
    }
