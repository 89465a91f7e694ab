"""A study's report: index.html, its figures and its tables.

The plotting libraries are loaded only by the first figure, so others can start on theirs meanwhile.
"""

import sys
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import tomli_w

from ...core.errors import ANSWERED, InputError, warn
from ...core.process import Share
from ...inference.analysis import Analysis
from ...inference.differences import CONFIDENCE
from ...inference.judging import by_betting
from ...inference.verdict import FAMILY_ERROR
from ...store import outputs, ownership
from ...store.changes import same_study
from ...store.folder import read_manifest
from ...store.paths import renamed, short_names
from ..html import Picture, render, write_picture
from ..phrases import unrounded
from ..tables import brief, screen
from ..tables.frames import write_tables
from ..tables.layout import lay_out
from ..tables.paper import Table
from ..view import View, choose_view
from ..words import advice, groups
from ..words.answer import answer
from ..words.design import design


@dataclass(frozen=True)
class _Painted:
    picture: Picture
    boxes: str  # the notice of characters that the font lacks
    warnings: list[str]


def save_pictures(view: View, folder: Path, share: Share) -> list[Picture]:
    work = partial(_paint, view, _plot_settings(), ("png", "pdf"))
    painted: list[_Painted] = list(filter(None, share(work, view.figures)))
    _give_notices(painted)
    return [write_picture(own.picture, folder) for own in painted]


def headline_picture(view: View) -> Picture | None:
    """The first figure of the page, to be shown on another one."""
    for name in view.figures:
        if painted := _paint(view, {}, ("png",), name):
            _give_notices([painted])
            return painted.picture
    return None


def _give_notices(painted: Sequence[_Painted]) -> None:
    boxes = next((own.boxes for own in painted if own.boxes), "")
    for notice in dict.fromkeys([boxes, *(text for own in painted for text in own.warnings)]):
        if notice:
            warn(notice)


def _plot_settings() -> dict[str, Any]:
    """What a user may have set in this process. To ask for the backend would load one."""
    settings = sys.modules["matplotlib"].rcParams if "matplotlib" in sys.modules else {}
    return {name: settings[name] for name in settings if name != "backend"}


def _paint(
    view: View, settings: dict[str, Any], kinds: Sequence[str], name: str
) -> _Painted | None:
    """It writes and shows nothing, so it makes no difference which process does it."""
    from ..figures import boxes_notice, draw, latex_notice
    from ..figures.saving import picture_of, with_settings

    with warnings.catch_warnings(record=True) as caught, with_settings(settings):
        if not (drawn := draw(name, view)):
            return None
        if boxes := boxes_notice(drawn):
            drawn = replace(drawn, caption=f"{drawn.caption} {boxes}")
        picture = picture_of(name, drawn, kinds)
    return _Painted(picture, boxes, [latex_notice(view), *(str(own.message) for own in caught)])


_MOST_NOTICES, _MOST_PROBLEMS, _MOST_PAIRS, _MOST_LINES = 3, 30, 200, 2000
_LEADING_METRICS, _LEADING_ROWS = 6, 20  # of the table that the page opens with


def write_report(analysis: Analysis, folder: Path) -> Path:
    """Into any folder, but never over another study or a stranger's files."""
    holds_study = (folder / outputs.MANIFEST).exists()
    if holds_study and not same_study(read_manifest(folder), analysis.manifest):
        raise InputError(f"{folder} holds another study. Choose another folder.")
    ownership.check_report(folder, analysis.manifest, page=True)
    folder.mkdir(parents=True, exist_ok=True)
    ownership.remove(folder, outputs.report_files())
    write_tables(analysis, folder)
    return draw_page(analysis, folder)


def draw_page(analysis: Analysis, folder: Path, share: Share = map) -> Path:
    """With its figures, which `share` may have other processes draw."""
    view, manifest, summary = choose_view(analysis), analysis.manifest, screen.whole(analysis)
    study = {key: value for key, value in manifest.study.items() if value != []}
    page = render(
        "report.html",
        **_answer(analysis),
        notices=[own.text for own in manifest.notices if own.kind not in ANSWERED][:_MOST_NOTICES],
        stamp=analysis.stamp,
        manifest=manifest,
        view=view,
        pictures=save_pictures(view, folder, share),
        family_error=FAMILY_ERROR,
        proved=all(by_betting(manifest, claim) for claim in manifest.claims),
        confidence=CONFIDENCE,
        of_groups=screen.of_groups(analysis, view.rows, _MOST_LINES),
        worst_classes=list(groups.worst_classes(view.rows)),
        recommendations=list(advice.each_setting(analysis)),
        pairs=_pairs(view),
        summary=summary,
        all_terms=screen.terms(analysis, summary[0]),
        paper=Table(lay_out(analysis)),
        design=list(design(analysis)),
        problems=screen.problems(analysis, _MOST_PROBLEMS),
        problem_count=len(analysis.tally.problems),
        failed=any(row.failed for row in analysis.rows),
        study_file=tomli_w.dumps(_writable(renamed(study, short_names(study)))),
    )
    ownership.write(folder, outputs.PAGE, page.encode())
    return folder / outputs.PAGE


def write_overview(studies: Mapping[Path, Analysis], folder: Path) -> Path:
    """One page over a folder of studies."""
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
        "headline": " ".join(answer(analysis).printed),
        "picture": picture and replace(picture, name=place.name),
    }


def notebook_html(analysis: Analysis) -> str:
    return render("notebook.html", **_answer(analysis))


def _answer(analysis: Analysis) -> dict[str, Any]:
    """A long table shows one alpha, and leaves the others to the whole summary."""
    alpha = choose_view(analysis).alpha if len(analysis.rows) > _LEADING_ROWS else None
    names = [quantity.name for quantity in analysis.quantities.tabulated[:_LEADING_METRICS]]
    layout = lay_out(analysis, names or None, alpha)
    has_levels = analysis.manifest.has_levels
    terms = (
        brief.terms_of_levels(analysis) if has_levels else screen.terms(analysis, layout.metrics)
    )
    return {
        "question": analysis.manifest.study["question"],
        "answer": answer(analysis),
        "layout": layout,
        "of_levels": brief.brief_table(analysis).cells if has_levels else [],
        "terms": terms,
    }


def _pairs(view: View) -> list[dict[str, str]]:
    digits, table = partial(unrounded, digits=4), []
    here = [pair for pair in view.analysis.differences if pair.one.arm.setting == view.setting]
    for pair in here[:_MOST_PAIRS]:
        gaps = {"in this file" if pair.one.cell.fixed else "interval": pair.estimate}
        if pair.one.cell.fixed and pair.one.evidence.compares_for_new_data:
            gaps["for new data"] = pair.population
        cells = {"methods": f"{pair.one.method} − {pair.other.method}", "metric": pair.quantity}
        cells["difference"] = digits(pair.estimate.value)
        cells |= {name: f"{digits(gap.lower)} to {digits(gap.upper)}" for name, gap in gaps.items()}
        table.append(cells)
    return table


def _writable(value: Any) -> Any:
    """TOML has no None."""
    if isinstance(value, dict):
        return {key: _writable(item) for key, item in value.items() if item != {}}
    if isinstance(value, list):
        return [_writable(item) for item in value]
    return "<None>" if value is None else value
