"""Self-contained pages from the templates, with all text escaped."""

import base64
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from ..store.outputs import signature, write_atomically
from .figures.font import use_small_font
from .figures.style import Drawn, freeze, saved
from .phrases import counted, number


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    caption: str
    uri: str
    inches: float


def picture_of(name: str, drawn: Drawn, png: bytes) -> Picture:
    uri = "data:image/png;base64," + base64.b64encode(png).decode()
    return Picture(name, drawn.title, drawn.caption, uri, drawn.figure.get_figwidth())


def save_picture(name: str, drawn: Drawn, folder: Path) -> Picture:
    """Write a figure as PNG and PDF under `folder`, and return it as a page shows it."""
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    freeze(drawn.figure)
    use_small_font(drawn.figure)
    png = saved(drawn.figure, "png")
    write_atomically(folder / "figures" / f"{name}.png", png)
    write_atomically(folder / "figures" / f"{name}.pdf", saved(drawn.figure, "pdf"))
    return picture_of(name, drawn, png)


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values) + signature()


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("conformal_study.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, counted=counted)
    return environment
