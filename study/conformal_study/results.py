"""What a run returns."""

import os
import sys
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from .inference.findings import Findings
from .report.spelling import SPELL_OUT

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results:
    """The tables, figures and report of a study, from `run` or `load`."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self.summary: pd.DataFrame = findings.summary.copy()
        """One row per cell, model, method and alpha."""

    @cached_property
    def replications(self) -> pd.DataFrame:
        """The metrics of every seed; a failed one has NaNs and its message under `error`."""
        return self._findings.replications()

    def figure(
        self,
        name: str,
        *,
        cell: int | None = None,
        model: str | None = None,
        alpha: float | None = None,
    ) -> "Figure":
        """A figure of the report, for another cell, model or alpha if you name one."""
        from .report.figures import draw_figure
        from .report.view import choose_view

        return draw_figure(name, choose_view(self._findings, cell, model, alpha)).figure

    def report(self, folder: str | os.PathLike[str]) -> Path:
        """Write the page, the figures and the tables into `folder`; returns the page's path."""
        from .report.page import write_report

        return write_report(self._findings, Path(folder))

    def __repr__(self) -> str:
        from .report.terminal import as_text

        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"  # so that print never fails
        return as_text(self._findings).encode(encoding, SPELL_OUT).decode(encoding)

    def _repr_html_(self) -> str:
        from .report.page import notebook_html

        return notebook_html(self._findings)
