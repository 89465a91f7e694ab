"""The methods and models that a study lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.errors import InputError
from ..core.method import Method, Model
from ..core.parameters import checked, plain
from ..methods.custom import check_promise
from ..tasks.task import Task
from ..usercode.reference import Reference, find_reference, is_builtin, short_name


@dataclass(frozen=True)
class Entry:
    name: Any  # built-in, `module:name`, or an object
    label: str
    parameters: Mapping[str, Any]
    promise: str | None = None
    optional: bool = False  # a default, which is left out where it cannot run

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
    if promise is not None:
        check_promise(promise)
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
        if not (key == "quantile" and isinstance(value, Mapping))
    )
    return short_name(name) + (f"({given})" if given else "")


def build_method(task: Task, entry: Entry) -> tuple[Method[Any], Reference | None]:
    if is_builtin(entry.name):
        return task.methods.builtin(entry.name, entry.parameters), None
    reference = find_reference(entry.name)
    return task.methods.users.method(reference, entry.parameters, entry.promise), reference


def build_model(task: Task, entry: Entry) -> tuple[Model[Any], Reference | None]:
    if is_builtin(entry.name):
        return task.models.builtin(entry.name, entry.parameters), None
    reference = find_reference(entry.name)
    with reference.importable():
        return task.models.users(reference, entry.parameters, entry.label), reference
