"""Self-contained pages from the templates, with all text escaped."""

import base64
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from ..store import ownership
from ..store.outputs import signature
from .phrases import counted, number


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    caption: str
    inches: float
    files: dict[str, bytes]  # their contents, by suffix

    @property
    def uri(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.files["png"]).decode()


def write_picture(picture: Picture, folder: Path) -> Picture:
    for kind, content in picture.files.items():
        ownership.write(folder, f"figures/{picture.name}.{kind}", content)
    return picture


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
