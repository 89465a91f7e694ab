"""From a study to a plan and its manifest: files are read, code is imported, and all is checked."""

import itertools
import uuid
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from ..core import rank_rule
from ..core.errors import CAVEAT, InputError, StudyWarning, listing, warn
from ..core.method import Method, Model
from ..core.rows import ROW, SAVED, WEIGHTS
from ..core.source import Source
from ..engine.plan import Arm, Cell, Plan
from ..store.manifest import Manifest, Notice
from ..tasks.task import Task
from . import needs
from .claims import caveat_of
from .data import ROW_KEYS, is_saved
from .entries import Entry, build_method, build_metric, build_model, expanded, read_entries
from .grid import Setting
from .opening import Opener, notice_of
from .record import Built, Recording
from .splitting import open_split
from .study import Study, check_replications, design_of, named_rivals

ByLabel = Mapping[str, Model[Any]]
# In a task that has no models. Its methods ask for no fit.
NO_MODEL = Built(Entry("", "", {}), Model[Any](lambda *_: lambda rows: None, frozenset(), ""))


def resolve(
    study: Study, opener: Opener, digests: bool, settled: Sequence[Notice] = ()
) -> tuple[Plan, Manifest]:
    """`digests` of files and code take time, and only a study that is stored needs them."""
    task, recording = design_of(study).task, Recording(study, digests)
    with _collected_notices() as notices:
        models = _models(study, opener)
        entries = expanded("method", study.methods)
        check_replications(study, len(entries), len(models))
        methods = [Built(entry, *build_method(task, entry)) for entry in entries]
        metrics = [
            Built(own, *build_metric(task, own)) for own in expanded("metric", study.metrics)
        ]
        _warn_of_crossed_files(study)
        built, adapted = zip(*_cells(study, models, opener), strict=True)
        cells = [cell.value for cell in built]
        sources = [cell.source for cell in cells]
        methods = _runnable(task, methods, list(zip(cells, adapted, strict=True)))
        for method in (method for method in methods if WEIGHTS in method.value.wants):
            needs.warn_of_lacking_weights(sources, method.given.label)
        for metric, source in itertools.product(metrics, sources):
            needs.check_metric(source, metric.given.label, metric.value.needs)
        if any(method.value.claims and method.value.refits is None for method in methods):
            _warn_of_few_rows(cells, study.alpha)
        _warn_of_caveats(methods, cells, study.alpha)
        # A sweep over alphas may well pass 0.5.
        rank_rule.warn_if_confidence(min(study.alpha), task.words.asked_for)
    for notice in notices:
        warn(notice.text, notice.kind)
    quantities = [
        quantity
        for quantity in task.quantities
        if not quantity.on_request and any(quantity.needs <= source.offers for source in sources)
    ]
    further = dict.fromkeys([*task.measures, *(metric.value for metric in metrics)])
    quantities += [own for own in further if own.in_each_seed and own not in quantities]
    for method in methods if task.quantities else ():
        needs.check_claims(method.given.label, method.value.claims, quantities)
    manifest = recording.manifest(
        built, adapted, models, methods, metrics, quantities, [*settled, *notices]
    )
    by_label, arms = {method.given.label: method.value for method in methods}, []
    for arm in manifest.arms:
        cell, model = cells[arm.cell], adapted[arm.cell][arm.model]
        offers = needs.offered(task, cell.source, cell.dealer.sampling, model)
        arms.append(Arm(arm.key, cell, model, by_label[arm.method], arm.alpha, offers))
    parts: tuple[Built[Any, Any], ...] = (*models, *methods, *metrics, *built)
    references = tuple(dict.fromkeys(code for part in parts for code in part.codes))
    return Plan(task, tuple(quantities), study.root_seed, tuple(arms), references), manifest


def _models(study: Study, opener: Opener) -> list[Built[Entry, Model[Any]]]:
    """Each model that a file names is one of the study."""
    design = design_of(study)
    files = [opener(cell).source.fixed for cell in design.cells if is_saved(cell.data)]
    rivals = dict.fromkeys(name for rows in files if rows for name in rows.rivals)
    entries = expanded("model", study.models)
    if rivals and all(rows and rows.rivals for rows in files):
        entries = tuple(
            e for e in entries if not (e.name == "saved" or e.name in named_rivals(study))
        )
    found = [Built(entry, *build_model(design.task, entry)) for entry in entries]
    for entry in (Entry("saved", name, {}) for name in rivals):
        found.append(Built(entry, build_model(design.task, entry)[0].of_rival(entry.label)))
    read_entries("model", [own.given for own in found])  # refuses a label that now occurs twice
    return found or [NO_MODEL]


def _cells(
    study: Study, models: Sequence[Built[Entry, Model[Any]]], opener: Opener
) -> Iterator[tuple[Built[Setting, Cell], ByLabel]]:
    design, ready = design_of(study), {}
    mixed = len({is_saved(setting.data) for setting in design.cells}) > 1
    for setting in design.cells:
        if (opened := opener(setting)) not in ready:
            opened.give_notices()
            source = opened.source
            pool = uuid.uuid4().hex if SAVED in source.offers else ""
            own = [
                m for m in models if not mixed or (m.value.needs == SAVED) == is_saved(setting.data)
            ]
            rivals = list(source.fixed.rivals if source.fixed else ()) or [""]
            own = [model for model in own if model.value.rival in rivals]
            ready[opened] = *_adapted(source, own), pool
        source, adapted, pool = ready[opened]
        cell = Cell(source, open_split(source, setting), pool)
        yield Built(setting, cell, *opened.codes), adapted


def _adapted(source: Source, models: Sequence[Built[Entry, Model[Any]]]) -> tuple[Source, ByLabel]:
    """The models as they run on this source, whose description then says what each receives."""
    adapted, description = {}, source.description
    for built in models:
        label, model = built.given.label, built.value
        needs.check_model(source, label, model)
        if model.adapt and source.example is not None:
            with built.code.importable() if built.code else nullcontext():
                model, received = model.adapt(source.example)
            description += f"; {label} receives {received}"
        adapted[label] = model
    return replace(source, description=description), adapted


def _runnable(
    task: Task,
    methods: list[Built[Entry, Method[Any, Any]]],
    cells: list[tuple[Cell, ByLabel]],
) -> list[Built[Entry, Method[Any, Any]]]:
    """A method that the user listed must run everywhere. A default that cannot is left out."""
    kept = []
    for method in methods:
        label = method.given.label
        reasons = (
            needs.unmet(task, cell.source, cell.dealer.sampling, name, model, label, method.value)
            for cell, models in cells
            for name, model in models.items()
        )
        if not (reason := next(filter(None, reasons), "")):
            kept.append(method)
        elif not method.given.optional or (method is methods[-1] and not kept):
            raise InputError(reason)
    return kept


@contextmanager
def _collected_notices() -> Iterator[list[Notice]]:
    """Collect the product's warnings for the report, each once."""
    notices: list[Notice] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", StudyWarning)
        yield notices
    notices += dict.fromkeys(notice_of(own, str(own.message)) for own in caught)


def _warn_of_crossed_files(study: Study) -> None:
    varied = [f"data.{key}" for key in ROW_KEYS if len(study.grid.get(f"data.{key}", ())) > 1]
    if len(varied) > 1:
        warn(
            f"The grid crosses every {' with every '.join(varied)}, so it pairs the rows of one "
            "data set with the labels of another. For several data sets, write one [[data]] for "
            "each, with its own name, files and label."
        )


def _warn_of_few_rows(cells: list[Cell], alphas: tuple[float, ...]) -> None:
    """The rows of calibration groups are known only in each seed."""
    sizes = [cell.dealer.sizes.calibration for cell in cells if cell.source.unit == ROW]
    for alpha in alphas:
        if sizes and min(sizes) < rank_rule.rows_needed(alpha):
            warn(rank_rule.too_few_rows(min(sizes), alpha))


def _warn_of_caveats(
    methods: Sequence[Built[Entry, Method[Any, Any]]], cells: list[Cell], alphas: tuple[float, ...]
) -> None:
    touched: dict[str, list[str]] = {}
    for cell, alpha, method in itertools.product(cells, alphas, methods):
        if (caveat := caveat_of(method.value, cell, alpha)) and caveat.pressing:
            touched.setdefault(caveat.reason, []).append(method.given.label)
    for reason, labels in touched.items():
        warn(f"For {listing(dict.fromkeys(labels))}: {reason}.", CAVEAT)
