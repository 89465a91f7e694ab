"""What a run returns."""

import os
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from .core.errors import printable
from .inference import checking
from .inference.analysis import Analysis
from .report.spelling import SPELL_OUT
from .report.tables import frames
from .report.tables.layout import lay_out
from .report.tables.paper import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .design.study import Study


class Results:
    """The tables, figures and report of a study, from `run` or `load`."""

    def __init__(self, analysis: Analysis, study: "Study | None" = None) -> None:
        self._analysis, self._study = analysis, study
        self.summary: pd.DataFrame = frames.summary(analysis)
        """One row per cell, model, method and alpha."""

    def __getstate__(self) -> dict[str, object]:
        """Without the study, whose functions may not be fit to pickle."""
        return vars(self) | {"_study": None}

    @property
    def answer(self) -> str:
        """The sentences with which the command answers the study's question."""
        from .report.words.answer import answer

        return printable("\n".join(answer(self._analysis).printed))

    def check(self) -> int:
        """The exit status of --check: 0 for a pass, 1 for a failure, and 3 if none could fail.

        >>> import conformal_study as cs
        >>> cs.run(cs.Study(seeds=300, methods="lac", models="oracle"), jobs=1).check()
        0
        """
        failed = checking.has_failed(self._analysis)
        return checking.FAILED if failed else checking.check(self._analysis).status

    @cached_property
    def replications(self) -> pd.DataFrame:
        """The metrics of every seed; a failed one has NaNs and its message under `error`."""
        return frames.replications(self._analysis)

    @cached_property
    def claims(self) -> pd.DataFrame:
        """Each claim, such as the coverage of a class: its verdict, and if it was promised."""
        return frames.claims(self._analysis)

    @cached_property
    def classes(self) -> pd.DataFrame:
        """The test rows of each class and their coverage, pooled over seeds."""
        return frames.classes(self._analysis)

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """The mean difference of each pair of methods on the same seeds, with its interval."""
        return frames.comparisons(self._analysis)

    @cached_property
    def distributions(self) -> pd.DataFrame:
        """For a file of quantiles: each model's and method's weighted interval score, in parts."""
        return frames.distributions(self._analysis)

    def figure(
        self,
        name: str,
        *,
        width: float | None = None,
        cell: int | str | None = None,
        model: str | None = None,
        alpha: float | None = None,
        methods: str | list[str] | None = None,
        metrics: str | Sequence[str] | None = None,
    ) -> "Figure":
        """A figure of the report. A cell, model, alpha, methods and metrics choose what it shows.

        `width` is in inches, such as 3.25 for one column of a paper. The type keeps its size, and
        the panels are arranged to fit a page. `cell` is the name of a data set, or a number from 0.
        The figure's `get_label()` gives its caption.

        >>> import conformal_study as cs
        >>> results = cs.run(cs.Study(seeds=2, methods="lac", models="oracle"), jobs=1)
        >>> results.figure("scatter", metrics=["avgC", "covgap"]).axes[0].get_ylabel()
        'covgap'
        """
        from .report.figures import draw_figure
        from .report.view import choose_view

        view = choose_view(self._analysis, cell, model, alpha, methods, metrics)
        return draw_figure(name, view, width).figure

    def table(
        self,
        metrics: str | Sequence[str] | None = None,
        *,
        alpha: float | None = None,
        model: str | None = None,
        versus: str | None = None,
    ) -> Table:
        """A table for a paper, which has `.to_latex()` and `.to_markdown()`.

        `metrics` names its columns, and `alpha` and `model` choose its rows. With `versus`, every
        other method is shown as its difference from that one on the same seeds.

        >>> import conformal_study as cs
        >>> results = cs.run(cs.Study(seeds=2, methods="lac", models="oracle"), jobs=1)
        >>> print(results.table(["coverage", "avgC"]))  # doctest: +ELLIPSIS
        | method | coverage | avgC |
        ...
        """
        return Table(lay_out(self._analysis, metrics, alpha, model, versus))

    def report(self, folder: str | os.PathLike[str]) -> Path:
        """Write the page, the figures and the tables into `folder`; returns the page's path.

        >>> import tempfile
        >>> import conformal_study as cs
        >>> results = cs.run(cs.Study(seeds=2, methods="lac", models="oracle"), jobs=1)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     results.report(folder).name
        'index.html'
        """
        from .report.pages.page import write_report

        return write_report(self._analysis, Path(folder))

    def __repr__(self) -> str:
        from .report.pages.terminal import as_text

        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"  # so that print never fails
        return as_text(self._analysis).encode(encoding, SPELL_OUT).decode(encoding)

    def _repr_html_(self) -> str:
        from .report.pages.page import notebook_html

        return notebook_html(self._analysis)
