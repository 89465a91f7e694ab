"""The figures of a page, drawn by this process or by several.

The plotting libraries are loaded only by the first figure, so others can start on theirs meanwhile.
"""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ...core.errors import warn
from ...core.process import Share
from ..html import Picture, write_picture
from ..view import View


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
