"""The manifest of a study, with the key under which each arm's results are stored."""

import hashlib
import itertools
import json
import os
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from ..core.groupings import combined
from ..core.levels import LEVELS
from ..core.method import Method, Model
from ..core.parameters import plain
from ..core.quantity import Quantity
from ..core.rows import FEATURES, REFIT, Rows
from ..engine.plan import Cell
from ..readers.files import is_path
from ..store.manifest import (
    ArmRecord,
    CellRecord,
    Manifest,
    Notice,
    Part,
    arm_key,
    digest_of,
    library_versions,
)
from ..store.paths import leaves, renamed, short_names
from ..usercode.fingerprint import fingerprint
from ..usercode.reference import Reference, short_name
from .claims import caveat_of, claims_of, promises_if_shuffled
from .data import is_saved, keys_of_rows, paths_in
from .entries import DIRECTIONS, Entry, as_mathematics
from .grid import Setting, applies, without
from .study import Study, design_of

_FEW_ROWS = 0.01
Code = Reference | None
Given = TypeVar("Given")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Built(Generic[Given, Value]):
    """A cell, a model or a method: as the study gives it, as it runs, and the user's code in it."""

    given: Given
    value: Value
    code: Code = None
    companion: Code = None  # a method's form, or a generator's distribution

    @property
    def codes(self) -> list[Reference]:
        return [code for code in (self.code, self.companion) if code]


class Recording:
    """Without `digests`, keys tell this study's arms apart but are of no use in a folder."""

    def __init__(self, study: Study, digests: bool) -> None:
        self._study, self._design, self._with_digests = study, design_of(study), digests
        self._objects: list[Any] = []
        self._written = _jsonable(_with_shared_defaults(study), self._objects)
        self.short_names = short_names(self._written)
        # Many cells may share one large file or array, which is then read once.
        self._of_path = cache(_path_digest)
        self._of_code = cache(lambda code: code.snapshot.digests())
        self._of_object: dict[int, str] = {}
        self._keys: Counter[str] = Counter()

    def manifest(
        self,
        cells: Sequence[Built[Setting, Cell]],
        models_of_cells: Sequence[Container[str]],
        models: Sequence[Built[Entry, Model[Any]]],
        methods: Sequence[Built[Entry, Method[Any, Any]]],
        metrics: Sequence[Built[Entry, Quantity]],
        quantities: Sequence[Quantity],
        notices: list[Notice],
    ) -> Manifest:
        records = [self._cell_record(cell.given, cell.value) for cell in cells]
        of_cells = [
            self._cell(c, r, [m for m in metrics if m.value.on_request])
            for c, r in zip(cells, records, strict=True)
        ]
        of_models = [self._entry("model", model) for model in models]
        of_methods = [self._entry("method", method) for method in methods]
        arms = [
            ArmRecord(
                key=arm_key(of_cells[cell], model, part, alpha),
                cell=cell,
                model=model.name,
                method=part.name,
                alpha=alpha,
                score=method.value.score,
                form=method.value.form,
                black_box=method.value.black_box,
                auditable=_is_auditable(method),
                storable=method.value.storable and not method.code,
                promises_if_shuffled=promises_if_shuffled(
                    self._study, _in(cells[cell].given, method.value), cells[cell].value, alpha
                ),
                caveat=caveat_of(method.value, cells[cell].value, alpha),
                claims=claims_of(
                    self._study, _in(cells[cell].given, method.value), cells[cell].value, alpha
                ),
            )
            for cell, model, (part, method), alpha in itertools.product(
                range(len(cells)),
                of_models,
                zip(of_methods, methods, strict=True),
                self._study.alpha,
            )
            if model.name in models_of_cells[cell]
        ]
        labels = {method.given.label for method in methods}
        kept = (own for own in self._study.methods if not own.optional or own.label in labels)
        ran = [_jsonable(entry.as_written(), []) for entry in kept]
        parts = [*of_cells, *of_models, *of_methods]
        claimed = [claim.quantity for arm in arms for claim in arm.claims]
        return Manifest(
            task=self._design.task.key,
            study=self._written | {"methods": ran},
            from_objects=bool(self._objects),
            notices=notices,
            default_methods=[method.given.label for method in methods if method.given.optional],
            libraries=library_versions(),
            digests=_together(dict.fromkeys(use for part in parts for use in part.digests.items())),
            metrics=list(dict.fromkeys([*(quantity.name for quantity in quantities), *claimed])),
            asked_metrics=[metric.given.label for metric in metrics],
            better={m.given.label: DIRECTIONS[m.given.better] for m in metrics if m.given.better},
            parameters={"model": _parameters(models), "method": _parameters(methods)},
            latex={"model": _latex(models), "method": _latex(methods), "metric": _latex(metrics)},
            swept={m.given.label: m.given.swept for m in methods if m.given.swept},
            cells=records,
            arms=arms,
            parts=parts,
        )

    def _cell_record(self, setting: Setting, cell: Cell) -> CellRecord:
        factors = renamed(_jsonable(setting.factors, []), self.short_names)
        rivals = cell.source.fixed.rivals if cell.source.fixed else {}
        return CellRecord(
            factors={name: _scalar(value) for name, value in factors.items()},
            description=cell.source.description,
            n_train=cell.dealer.sizes.train,
            n_calibration=cell.dealer.sizes.calibration,
            n_test=cell.dealer.sizes.test,
            sampling=setting.sampling,
            periods=dict(cell.dealer.periods),
            timeline=cell.dealer.timeline,
            fixed=cell.source.fixed is not None,
            sample=cell.source.sample,
            second=cell.source.second,
            combinations=_combinations(cell.source.fixed) if cell.source.second else {},
            rare_combination=_rare_combination(cell.source.example),
            breaches=sorted(cell.dealer.breaches),
            only_file=not self._design.task.infers_new_data,
            facts={**cell.source.facts, **({"models": list(rivals)} if rivals else {})},
            labels_digest=_of_labels(cell.source.fixed),
        )

    def _cell(
        self, cell: Built[Setting, Cell], record: CellRecord, extras: Sequence[Built[Entry, Any]]
    ) -> Part:
        """What is measured belongs to the cell: asking for more makes new arms, and no conflict."""
        setting, code, rows = cell.given, cell.code, cell.value.source.example
        paths = paths_in(setting.data)
        if code:
            code_keys = ("source", "distribution") if cell.companion else ("source",)
            paths += _read_by_code(without(setting.data, *code_keys))
        codes, by = [*cell.codes, *(extra.code for extra in extras)], self._study.by
        settings = {"data": setting.data, "split": setting.split}
        if setting.truth is not None:
            settings["study"] = {"truth": self._study.truth}
        name = ", ".join(f"{factor} = {value}" for factor, value in sorted(record.factors.items()))
        shared = [self._design.task.key, self._study.root_seed, library_versions(), by]
        if setting.scenario is not None:
            shared.append(name)
        if rows and rows.schema:  # whether numbers are cut into ranges may depend on the alphas
            shared += [how.column for how in rows.schema.by if how.cuts]
        if rows and is_saved(setting.data):  # other models may leave it fewer rows
            shared += [record.labels_digest, rows.alphas]
        if measured := [*by, *(extra.given.label for extra in extras)]:
            name += f" measuring {', '.join(measured)}"
        for extra in extras:
            settings[f"metric {extra.given.label}"] = _inputs(extra.given)
            paths += _read_by_code(extra.given.parameters)
        return self._part("cell", name, settings, paths, codes, [shared, asdict(setting.sampling)])

    def _entry(self, kind: str, built: Built[Entry, Any]) -> Part:
        entry = built.given
        paths = [] if entry.is_builtin else _read_by_code(entry.parameters)
        return self._part(
            kind, entry.label, {kind: _inputs(entry)}, paths, built.codes, entry.label
        )

    def _part(
        self,
        kind: Any,
        name: str,
        settings: Any,
        paths: list[Path],
        codes: Sequence[Code],
        also: Any,
    ) -> Part:
        objects: list[Any] = []
        tables = renamed(_jsonable(settings, objects))
        settings = {
            f"{name}.{key}": v for name, table in tables.items() for key, v in table.items()
        }
        uses = self._digests(paths, codes, objects) if self._with_digests else []
        key = digest_of([kind, also, settings, [digest for _, digest in uses]])
        self._keys[key] += 1
        if self._keys[key] > 1:  # two files of a grid may have the same name and content
            key = digest_of([key, self._keys[key]])
        return Part(kind=kind, name=name, settings=settings, digests=_together(uses), key=key)

    def _digests(
        self, paths: list[Path], codes: Sequence[Code], objects: list[Any]
    ) -> list[tuple[str, str]]:
        uses = [use for code in codes if code for use in self._of_code(code).items()]
        for path in paths:
            kind, digest = self._of_path(path)
            uses.append((f"{kind} {self.short_names.get(str(path), path.name)}", digest))
        for number, value in enumerate(objects, 1):
            if id(value) not in self._of_object:
                self._of_object[id(value)] = fingerprint(value)
            uses.append((f"object {number} ({short_name(value)})", self._of_object[id(value)]))
        return uses


def _in(cell: Setting, method: Method[Any, Any]) -> Method[Any, Any]:
    """With only the promises that it makes in this cell."""
    return replace(method, claims=tuple(own for own in method.claims if applies(own, cell)))


def _inputs(entry: Entry) -> dict[str, Any]:
    """The keys of an entry on which its numbers depend."""
    return {"name": entry.name, **entry.parameters, **({"form": entry.form} if entry.form else {})}


def _combinations(rows: Rows | None) -> dict[str, dict[str, str]]:
    if not (rows and rows.combinations):
        return {}
    groups = combined(list(rows.subgroups.values()))[0]
    members = (dict(zip(rows.subgroups, group, strict=True)) for group in groups)
    return dict(zip(rows.combinations.names, members, strict=True))


def _rare_combination(rows: Rows | None) -> float:
    if not (rows and rows.combinations and len(rows.subgroups) > 1):
        return 1
    codes = rows.combinations.codes
    return float(np.quantile(np.bincount(codes)[codes], _FEW_ROWS) / len(rows))


def _of_labels(rows: Rows | None) -> str:
    """Two files may list the same classes in different orders."""
    if rows is None:
        return ""
    labels = np.argsort(np.argsort(rows.classes))[rows.y] if rows.classes else rows.y
    return hashlib.sha256(labels.astype(np.float32).tobytes()).hexdigest()[:16]


def _is_auditable(method: Built[Entry, Method[Any, Any]]) -> bool:
    """An audit has no parameters or model to give a function, nor this study's features."""
    lacking = method.value.needs & {FEATURES, REFIT, LEVELS}
    return method.value.auditable and not (method.given.parameters or method.companion or lacking)


def _parameters(built: Sequence[Built[Entry, Any]]) -> dict[str, Any]:
    """By label, each with the defaults that we set and what its entry says."""
    return {
        one.given.label: _jsonable({**one.value.parameters, **one.given.parameters}, [])
        for one in built
    }


def _latex(built: Sequence[Built[Entry, Any]]) -> dict[str, str]:
    return {one.given.label: as_mathematics(one.given.latex) for one in built if one.given.latex}


def _together(uses: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Digests by name. Those of namesakes, such as two modules `mine`, are joined in order."""
    by_name: dict[str, list[str]] = {}
    for name, digest in uses:
        by_name.setdefault(name, []).append(digest)
    return {name: " ".join(digests) for name, digests in by_name.items()}


def _path_digest(path: Path) -> tuple[str, str]:
    """Of a file's content. Anything else, such as a folder, is known only by its place."""
    if not os.path.isfile(path):  # noqa: PTH113 - never raises
        return "path", hashlib.sha256(os.fsencode(path)).hexdigest()
    with path.open("rb") as file:
        return "file", hashlib.file_digest(file, "sha256").hexdigest()


def _read_by_code(parameters: Mapping[str, Any]) -> list[Path]:
    """A parameter of the user's code that names a file or a folder is most likely read by it."""
    named = filter(is_path, leaves(parameters))
    return [Path(own) for own in named if Path(own).is_absolute() or os.path.isfile(own)]  # noqa: PTH113 - never raises


def _with_shared_defaults(study: Study) -> dict[str, Any]:
    """The study's keys, with the defaults that all its cells share written out."""

    def shared(section: str, cells: Sequence[Setting]) -> dict[str, Any]:
        first, *others = (getattr(cell, section) for cell in cells)
        return {
            key: value
            for key, value in first.items()
            if value is not None
            and f"{section}.{key}" not in study.grid
            and all(o.get(key) is value or repr(o.get(key)) == repr(value) for o in others)
        }

    cells = design_of(study).asked
    data: Any = shared("data", cells)
    if not isinstance(study.data, Mapping):
        by_name = itertools.groupby(cells, lambda cell: cell.factors["data"])
        data = [{"name": name, **shared("data", list(own))} for name, own in by_name]
    return {key: value for key, value in vars(study).items() if value not in (None, ())} | {
        "methods": [entry.as_written() for entry in study.methods],
        "models": [entry.as_written() for entry in study.models],
        "metrics": [entry.as_written() for entry in study.metrics],
        "data": data,
        "split": shared("split", cells),
    }


def _jsonable(value: Any, objects: list[Any], under: str = "", holds_rows: bool = False) -> Any:
    """`value` as JSON holds it. What JSON cannot hold is named, and added to `objects`."""
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        rows = keys_of_rows(value) if under == "data" else ()
        return {key: _jsonable(item, objects, key, key in rows) for key, item in value.items()}
    if isinstance(value, list | tuple) and not holds_rows:
        return [_jsonable(item, objects, under) for item in value]
    if value is None or isinstance(value, str | int | float) or getattr(value, "shape", 1) == ():
        return plain(value)
    objects.append(value)
    return f"<{short_name(value)}>"


def _scalar(value: Any) -> Any:
    """One value that a table's cell can hold."""
    return json.dumps(value) if isinstance(value, list | dict) or value is None else value
