"""The methods, models and metrics that a study lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..core.errors import InputError, unknown
from ..core.method import Method, Model
from ..core.parameters import checked, plain
from ..core.quantity import COST, HIGHER, LOWER, OTHER, Quantity
from ..methods.user_forms import find_form
from ..methods.user_scores import PLAIN, check_form
from ..store.manifest import Swept
from ..tasks.task import Task
from ..usercode.reference import Reference, find_reference, is_builtin, is_users, short_name

DIRECTIONS = {"lower": LOWER, "higher": HIGHER}


@dataclass(frozen=True)
class Entry:
    name: Any  # built-in, `module:name`, or an object
    label: str
    parameters: Mapping[str, Any]
    promise: Any = None  # a name, a table or a list of tables, which its task reads
    optional: bool = False  # a default, which is left out where it cannot run
    form: Any = ""  # if there is one, `name` is a score, and one of the two is the user's
    better: str = ""  # of a metric: "lower" or "higher"
    # These two are among the parameters until the entry is spelled out.
    latex: str = ""
    swept: Swept | None = None

    @property
    def is_builtin(self) -> bool:
        return is_builtin(self.name) and is_builtin(self.form)

    def as_written(self) -> Any:
        """The shortest form that a study file could hold."""
        table = {"score": self.name, "form": self.form} if self.form else {"name": self.name}
        table |= self.parameters
        if self.label != _default_label(self.name, self.parameters, self.form):
            table["label"] = self.label
        if self.promise:
            table["promise"] = self.promise
        if self.better:
            table["better"] = self.better
        return table if len(table) > 1 else self.name


def read_entries(kind: str, given: Sequence[Any]) -> tuple[Entry, ...]:
    return distinct(kind, tuple(_entry(kind, item) for item in given))


def distinct(kind: str, entries: tuple[Entry, ...]) -> tuple[Entry, ...]:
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
    if is_builtin(name):
        if promise:
            raise InputError(f"'{name}' is built in and declares its own promise.")
        table = {key: plain(value) for key, value in table.items()}
    label = _default_label(name, table) if label is None else checked(str, label, "A label")
    entry = Entry(name, label, table, promise)
    return _with_direction(entry) if kind == "metric" and is_builtin(name) else entry


def _with_direction(entry: Entry) -> Entry:
    """The entry with `better` taken out of its parameters."""
    parameters = dict(entry.parameters)
    if (better := parameters.pop("better", None)) is None:
        return entry
    if better not in list(DIRECTIONS):
        raise InputError(f'`better` is "lower" or "higher", not {better!r}.')
    return replace(with_parameters(entry, parameters), better=better)


def with_parameters(entry: Entry, parameters: Mapping[str, Any]) -> Entry:
    """Its label follows them, unless the user has given one."""
    if entry.label == _default_label(entry.name, entry.parameters, entry.form):
        entry = replace(entry, label=_default_label(entry.name, parameters, entry.form))
    return replace(entry, parameters=parameters)


def _score_entry(table: dict[str, Any]) -> Entry:
    score, form, label = table.pop("score"), table.pop("form", PLAIN), table.pop("label", None)
    promise, users_form = table.pop("promise", None), is_users(form)
    if not users_form:
        check_form(form)
    if not (is_users(score) or (users_form and is_builtin(score))):
        raise InputError(
            f"`score` takes your own function, as module:name; not {score!r}. A built-in score "
            'takes a built-in form as a suffix, as in "lac-classwise".'
        )
    if promise is not None and not users_form:
        raise InputError("A score makes the promise of its form. Leave out `promise`.")
    label = _default_label(score, table, form) if label is None else checked(str, label, "A label")
    return Entry(score, label, table, promise, form=form)


def assignments(parameters: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{key}={short_name(value) if callable(value) else value}"
        for key, value in parameters.items()
        if not (key == "quantile" and isinstance(value, Mapping))
    )


def _default_label(name: Any, parameters: Mapping[str, Any], form: Any = "") -> str:
    given = assignments(parameters)
    return (
        short_name(name)
        + (f"-{short_name(form)}" if form not in ("", PLAIN) else "")
        + (f"({given})" if given else "")
    )


def build_method(
    task: Task, entry: Entry
) -> tuple[Method[Any], Reference | None, Reference | None]:
    """With the user's method or score, and the user's form."""
    if entry.is_builtin:
        if not task.methods.builtin:
            raise InputError(
                f"The task \"{task.name}\" has no built-in method such as '{entry.name}'. "
                "Name your function with its module, as in mine:method."
            )
        try:
            return task.methods.builtin(entry.name, entry.parameters), None, None
        except InputError as error:
            for key in (key for key, value in entry.parameters.items() if isinstance(value, list)):
                hint = f"To try several values, write sweep = {{ {key} = [...] }}."
                raise InputError(f"{error} {hint}") from None
            raise
    reference = None if is_builtin(entry.name) else find_reference(entry.name)
    if entry.form and reference and not task.methods.users_scores:
        raise InputError(
            f"A score alone is for sets and intervals. Give '{entry.label}' as a method instead."
        )
    if is_users(entry.form):
        if not task.methods.users_forms:
            raise InputError(f'The task "{task.name}" has no scores for a form to calibrate.')
        form = find_form(entry.form, task.methods.promises(entry.promise or "none"))
        method = task.methods.users_forms(reference or entry.name, form, entry.parameters)
        return method, reference, form.reference
    assert reference
    if entry.form and task.methods.users_scores:
        return task.methods.users_scores(reference, entry.form, entry.parameters), reference, None
    claims = task.methods.promises(entry.promise)
    return task.methods.users(reference, entry.parameters, claims), reference, None


def build_model(task: Task, entry: Entry) -> tuple[Model[Any], Reference | None]:
    assert task.models
    if is_builtin(entry.name):
        return task.models.builtin(entry.name, entry.parameters), None
    reference = find_reference(entry.name)
    with reference.importable():
        return task.models.users(reference, entry.parameters, entry.label), reference


def build_metric(task: Task, entry: Entry) -> tuple[Entry, Quantity, Reference | None]:
    """With the entry as it is to be read, since only a user's function tells whose `better` is."""
    if is_builtin(entry.name):
        return entry, _named_quantity(task, entry), None
    if task.quantities and not task.users_metric:
        raise InputError(f'The task "{task.name}" takes no metric of your own. Leave it out.')
    if not task.users_metric:
        raise InputError(
            f'In the task "{task.name}", a metric is the name of a number that your methods '
            f"return. Let them compute '{entry.label}'."
        )
    reference = find_reference(entry.name)
    if not reference.accepts("better"):
        entry = _with_direction(entry)
    elif not reference.takes("better") and entry.parameters.get("better") in list(DIRECTIONS):
        entry = replace(entry, better=entry.parameters["better"])  # and `**keywords` get it too
    quantity = task.users_metric(reference, entry.parameters)
    return entry, replace(quantity, name=entry.label), reference


def _named_quantity(task: Task, entry: Entry) -> Quantity:
    """Asking for one that is measured anyway only brings it into view."""
    known = {q.name: q for q in task.quantities if q.role in (COST, OTHER) and q.with_error}
    if known and entry.name not in known:
        raise unknown("metric", entry.name, sorted(known, key=lambda n: not known[n].on_request))
    if entry.label != entry.name or (known and entry.better):
        raise InputError(f"The metric '{entry.name}' takes no parameters and no label.")
    return known.get(entry.name, Quantity(entry.name))
