"""The methods and models that a study lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

from ..errors import InputError, unknown
from ..methods.custom import BlackBox
from ..methods.method import Method, Promise
from ..models.model import Model, user_estimator
from ..parameters import checked, plain
from ..tasks import Task
from ..usercode.reference import Reference, find_reference, is_builtin, short_name


@dataclass(frozen=True)
class Entry:
    name: Any  # built-in, `module:name`, or an object
    label: str
    parameters: Mapping[str, Any]
    promise: Promise | None = None

    def as_written(self) -> Any:
        """The shortest form that a study file could hold."""
        table = {"name": self.name, **self.parameters}
        if self.label != _default_label(self.name, self.parameters):
            table["label"] = self.label
        if self.promise:
            table["promise"] = self.promise
        return table if len(table) > 1 else self.name


def read_entries(kind: str, given: Sequence[Any]) -> tuple[Entry, ...]:
    entries = tuple(_entry(kind, item) for item in given)
    labels = [entry.label for entry in entries]
    for label in labels:
        if labels.count(label) > 1:
            raise InputError(f"Duplicate {kind} '{label}'. Remove one, or give it its own label.")
    return entries


def _entry(kind: str, given: Any) -> Entry:
    if isinstance(given, Entry):
        return given
    table = dict(given) if isinstance(given, Mapping) else {"name": given}
    name = table.pop("name", None)
    if not (isinstance(name, str) or callable(name) or hasattr(name, "fit")):
        raise InputError(f"A {kind} is a name, or a table with the key 'name'; not {given!r}.")
    label = table.pop("label", None)
    promise = table.pop("promise", None) if kind == "method" else None
    if promise is not None and promise not in get_args(Promise):
        raise unknown("promise", promise, get_args(Promise))
    if is_builtin(name):
        if promise:
            raise InputError(f"'{name}' is built in and declares its own promise.")
        table = {key: plain(value) for key, value in table.items()}
    label = _default_label(name, table) if label is None else checked(str, label, "A label")
    return Entry(name, label, table, promise)


def _default_label(name: Any, parameters: Mapping[str, Any]) -> str:
    given = ", ".join(
        f"{key}={short_name(value) if callable(value) else value}"
        for key, value in parameters.items()
    )
    return short_name(name) + (f"({given})" if given else "")


def build_method(task: Task, entry: Entry) -> tuple[Method, Reference | None]:
    if is_builtin(entry.name):
        return task.builtin_method(entry.name, entry.parameters), None
    function = BlackBox(find_reference(entry.name), entry.parameters)
    function.check_call(task.user_arguments)
    apply = partial(task.apply_user_method, function)
    promise, stated = entry.promise or "at least", entry.promise is not None
    method = Method(apply, promise, task.user_needs, stated=stated, vectorised=False)
    return method, function.reference


def build_model(task: Task, entry: Entry) -> tuple[Model, Reference | None]:
    if is_builtin(entry.name):
        return task.builtin_model(entry.name, entry.parameters), None
    reference = find_reference(entry.name)
    with reference.importable():
        return task.user_model(user_estimator(reference, entry.parameters), entry.label), reference
