"""Self-contained pages from the templates, with all text escaped."""

import base64
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from ..store.outputs import write_atomically
from .style import Drawn, saved
from .words import counted, number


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
    png = saved(drawn.figure, "png")
    drawn.figure.set_layout_engine("none")  # laid out once is enough, and it is the slow part
    write_atomically(folder / "figures" / f"{name}.png", png)
    write_atomically(folder / "figures" / f"{name}.pdf", saved(drawn.figure, "pdf"))
    return picture_of(name, drawn, png)


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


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
