"""The methods, models and metrics that a study lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.errors import InputError, unknown
from ..core.method import Method, Model
from ..core.parameters import checked, plain
from ..methods.custom import check_promise
from ..methods.user_scores import PLAIN, check_form
from ..metrics.custom import Extra, user_metric
from ..tasks.inputs import features
from ..tasks.task import Task
from ..usercode.reference import Reference, find_reference, is_builtin, short_name


@dataclass(frozen=True)
class Entry:
    name: Any  # built-in, `module:name`, or an object
    label: str
    parameters: Mapping[str, Any]
    promise: str | None = None
    optional: bool = False  # a default, which is left out where it cannot run
    form: str = ""  # if there is one, `name` is a user's score, which that form calibrates

    def as_written(self) -> Any:
        """The shortest form that a study file could hold."""
        table = {"score": self.name, "form": self.form} if self.form else {"name": self.name}
        table |= self.parameters
        if self.label != _default_label(self.name, self.parameters, self.form):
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
    if kind == "method" and "score" in table and "name" not in table:
        return _score_entry(table)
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


def _score_entry(table: dict[str, Any]) -> Entry:
    score, form, label = table.pop("score"), table.pop("form", PLAIN), table.pop("label", None)
    check_form(form)
    if is_builtin(score) or not (isinstance(score, str) or callable(score)):
        raise InputError(
            f"`score` takes your own function, as module:name; not {score!r}. A built-in score "
            'takes its form as a suffix, as in "lac-classwise".'
        )
    if "promise" in table:
        raise InputError("A score makes the promise of its form. Leave out `promise`.")
    label = _default_label(score, table, form) if label is None else checked(str, label, "A label")
    return Entry(score, label, table, form=form)


def _default_label(name: Any, parameters: Mapping[str, Any], form: str = "") -> str:
    given = ", ".join(
        f"{key}={short_name(value) if callable(value) else value}"
        for key, value in parameters.items()
        if not (key == "quantile" and isinstance(value, Mapping))
    )
    return (
        short_name(name)
        + (f"-{form}" if form not in ("", PLAIN) else "")
        + (f"({given})" if given else "")
    )


def build_method(task: Task, entry: Entry) -> tuple[Method[Any], Reference | None]:
    if is_builtin(entry.name):
        return task.methods.builtin(entry.name, entry.parameters), None
    reference = find_reference(entry.name)
    if entry.form:
        if not task.methods.users_scores:
            raise InputError(
                f"A score alone is for sets. Give '{entry.label}' as a method instead."
            )
        return task.methods.users_scores(reference, entry.form, entry.parameters), reference
    return task.methods.users.method(reference, entry.parameters, entry.promise), reference


def build_model(task: Task, entry: Entry) -> tuple[Model[Any], Reference | None]:
    if is_builtin(entry.name):
        return task.models.builtin(entry.name, entry.parameters), None
    reference = find_reference(entry.name)
    with reference.importable():
        return task.models.users(reference, entry.parameters, entry.label), reference


def build_metric(task: Task, entry: Entry) -> tuple[Extra | None, Reference | None]:
    """One of the usual metrics needs nothing built. Asking for it only brings it into view."""
    if not is_builtin(entry.name):
        reference = find_reference(entry.name)
        return user_metric(reference, entry.parameters, features), reference
    usual = [name for name in list(task.metrics.per_seed)[2:] if name != "tied"]
    if entry.name not in (*task.metrics.optional, *usual):
        raise unknown("metric", entry.name, [*task.metrics.optional, *usual])
    if entry.label != entry.name:
        raise InputError(f"The metric '{entry.name}' takes no parameters and no label.")
    return (None if entry.name in usual else Extra(task.metrics.optional[entry.name])), None
