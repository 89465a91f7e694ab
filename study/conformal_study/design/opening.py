"""The sources of a study's cells. Each is read once, however often it is asked for."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ..core.errors import InputError, StudyWarning, warn
from ..core.source import Source
from ..store.manifest import Notice
from ..usercode.reference import Reference
from .data import is_saved, open_source, paths_in, request_of
from .entries import build_method, expanded
from .grid import Setting
from .record import Recording
from .study import Study, design_of, named_rivals


@dataclass(frozen=True, eq=False)
class Opened:
    source: Source
    codes: list[Reference]  # the user's generator, and its distribution
    notices: tuple[Notice, ...]  # they wait, since the file may yet be read in another way

    def give_notices(self) -> None:
        for notice in self.notices:
            warn(notice.text, notice.kind)


class Opener:
    """Cells that differ only in the sizes of their split share a source."""

    def __init__(self, study: Study, earlier: "Opener | None" = None) -> None:
        self._study, self._short_names = study, Recording(study, digests=False).short_names
        self._reshaped: dict[Any, Any] = earlier._reshaped if earlier else {}
        self._opened: dict[Any, Opened] = {}

    def __call__(self, cell: Setting) -> Opened:
        study = self._study
        frame = not all(model.is_builtin for model in study.models)
        request = request_of(cell, study.by, study.alpha[0], frame)
        if is_saved(cell.data):
            request = replace(request, reshaped=self._reshaped, **self._of_saved_outputs)
        if (key := (cell.data_key, request)) not in self._opened:
            try:
                with warnings.catch_warnings(record=True) as caught:
                    warnings.simplefilter("always", StudyWarning)
                    source, codes = open_source(design_of(study).task, cell.data, request)
            except InputError as error:
                raise InputError(self._named(cell, str(error))) from None
            notices = (notice_of(own, self._named(cell, str(own.message))) for own in caught)
            source = replace(source, description=self._named(cell, source.description))
            self._opened[key] = Opened(source, codes, tuple(dict.fromkeys(notices)))
        if cell.scenario is None:
            return self._opened[key]
        _, source = self._opened[key].source.scenarios[cell.scenario]
        return replace(self._opened[key], source=source)

    @cached_property
    def _of_saved_outputs(self) -> dict[str, Any]:
        """Fields of a `Request`."""
        study, design = self._study, design_of(self._study)
        quantiles = None
        if all(own.is_builtin and not own.optional for own in study.methods):
            methods = (
                build_method(design.task, own)[0] for own in expanded("method", study.methods)
            )
            quantiles = any("quantiles" in method.needs for method in methods)
        return {
            "alphas": study.alpha if "alpha" in design.given else (),
            "quantiles": quantiles,
            "points": tuple(map(str, study.grid.get("data.point", ()))),
            "models": named_rivals(study),
        }

    def _named(self, cell: Setting, text: str) -> str:
        """Readers call a file `p.npy`, which will not do where a grid has two of that name."""
        names = {path.name: self._short_names[str(path)] for path in paths_in(cell.data)}
        for name, short in names.items():
            text = text.replace(name, short)
        return text


def notice_of(warning: warnings.WarningMessage, text: str) -> Notice:
    message = warning.message
    return Notice(text=text, kind=message.kind if isinstance(message, StudyWarning) else "")
