"""From a finished figure to the contents of its files."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import matplotlib

from ..html import Picture
from .font import use_small_font
from .style import Drawn, freeze, saved, styled


def picture_of(name: str, drawn: Drawn, kinds: Sequence[str] = ("png", "pdf")) -> Picture:
    """The figure is laid out once, for all kinds of file."""
    freeze(drawn.figure)
    with styled():  # which decides how many ticks there are
        use_small_font(drawn.figure)
    files = {kind: saved(drawn.figure, kind) for kind in kinds}
    return Picture(name, drawn.title, drawn.caption, drawn.figure.get_figwidth(), files)


def with_settings(settings: Any) -> AbstractContextManager[None]:
    return matplotlib.rc_context(settings)
