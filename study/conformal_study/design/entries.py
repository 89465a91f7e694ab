"""The methods, models and metrics that a study lists, and the sweeps among them."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.errors import InputError, unknown
from ..core.method import Method, Model
from ..core.parameters import checked, plain
from ..core.quantity import COST, FIT, HIGHER, LOWER, OTHER, RAW, ZERO, Quantity
from ..methods.forms import PLAIN
from ..methods.rules import read_form
from ..methods.user_forms import find_form
from ..store.manifest import Swept
from ..tasks.task import Task
from ..usercode.reference import Reference, find_reference, is_builtin, is_users, short_name
from .grid import check_values, combinations, without

DIRECTIONS = {"lower": LOWER, "higher": HIGHER, "zero": ZERO}
SWEEP = "sweep"
_OUR_KEYS = {"method": ("promise", "latex"), "model": ("latex",), "metric": ("better", "latex")}


@dataclass(frozen=True)
class Entry:
    name: Any  # built-in, `module:name`, or an object
    label: str
    parameters: Mapping[str, Any]
    promise: Any = None  # a name, a table or a list of tables, which its task reads
    optional: bool = False  # a default, which is left out where it cannot run
    form: Any = ""  # if there is one, `name` is a score, and one of the two is the user's
    latex: Any = None  # its label in mathematics
    better: Any = None  # of a metric: one of DIRECTIONS
    swept: Swept | None = None  # until a sweep is expanded, it is among the parameters

    @property
    def is_builtin(self) -> bool:
        return is_builtin(self.name) and is_builtin(self.form)

    def as_written(self) -> Any:
        """The shortest form that a study file could hold."""
        table = {"score": self.name, "form": self.form} if self.form else {"name": self.name}
        table |= self.parameters
        if self.label != _default_label(self.name, self.parameters, self.form):
            table["label"] = self.label
        ours = {"promise": self.promise or None, "better": self.better, "latex": self.latex}
        table |= {key: value for key, value in ours.items() if value is not None}
        return table if len(table) > 1 else self.name


def as_default(name: str) -> Entry:
    """One that the user has not asked for, so that it is left out where it cannot run."""
    return Entry(name, name, {}, optional=True)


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
    label, ours = table.pop("label", None), {key: table.pop(key, None) for key in _OUR_KEYS[kind]}
    if kind == "method" and "score" in table and "name" not in table:
        name, form = table.pop("score"), table.pop("form", PLAIN)
        _check_score(name, form, ours["promise"])
    else:
        name, form = table.pop("name", None), ""
        if not (isinstance(name, str) or callable(name) or hasattr(name, "fit")):
            raise InputError(f"A {kind} is a name, or a table with the key 'name'; not {given!r}.")
        if is_builtin(name):
            if ours.get("promise"):
                raise InputError(f"'{name}' is built in and declares its own promise.")
            table = {key: plain(value) for key, value in table.items()}
    label = _default_label(name, table, form) if label is None else checked(str, label, "A label")
    return Entry(name=name, label=label, parameters=table, form=form, **ours)


def _check_score(score: Any, form: Any, promise: Any) -> None:
    if not is_users(form):
        read_form(form)
    if not (is_users(score) or (is_users(form) and is_builtin(score))):
        raise InputError(
            f"`score` takes your own function, as module:name; not {score!r}. A built-in score "
            'takes a built-in form as a suffix, as in "lac-classwise".'
        )
    if promise is not None and not is_users(form):
        raise InputError("A score makes the promise of its form. Leave out `promise`.")


def check_our_keys(entry: Entry, sweeps: bool) -> None:
    """A user's parameter of the same name would silently not get the value."""
    given = {"latex": entry.latex is not None, "better": entry.better is not None, SWEEP: sweeps}
    for key in (key for key in given if given[key]):
        for code in _code_of(entry):
            if callable(code.target) and code.takes(key):  # an estimator's instance is no callable
                raise InputError(
                    f"The key `{key}` is reserved in an entry, so '{code.name}' cannot get it as "
                    "a parameter. Give the parameter another name."
                )
    if entry.better not in [None, *DIRECTIONS]:
        raise InputError(f'`better` is "lower", "higher" or "zero", not {entry.better!r}.')
    if entry.latex is not None:
        what = f"`latex` of '{entry.label}'"
        if fault := _fault_in(checked(str, entry.latex, what)):
            raise InputError(f"{what} cannot be {entry.latex!r}: {fault}.")


def _code_of(entry: Entry) -> list[Reference]:
    form = [find_form(entry.form).reference] if is_users(entry.form) else []
    return form if is_builtin(entry.name) else [find_reference(entry.name), *form]


def _unescaped(latex: str) -> str:
    return re.sub(r"\\.", "", latex)


def as_mathematics(latex: str) -> str:
    """A label that has dollar signs says by itself where its mathematics is."""
    return latex if "$" in _unescaped(latex) else f"${latex}$"


def _fault_in(latex: str) -> str:
    """What would break the whole table, and not only this label."""
    bare = _unescaped(latex)
    depths = [0, *itertools.accumulate({"{": 1, "}": -1}.get(letter, 0) for letter in bare)]
    faults = {
        "it is empty": not latex.strip(" $"),
        "it has a control character, which may be a lost backslash. Use single quotes in a study "
        "file, and a raw string in Python": not latex.isprintable(),
        "its braces do not match": min(depths) < 0 or depths[-1] > 0,
        "its dollar signs must come in pairs, as in $a$": bare.count("$") % 2 or "$$" in latex,
        "%, & and # need a backslash before them": re.search("[%&#]", bare),
        "it has a backslash too many": "\\\\" in latex or "\\" in bare,
    }
    return next((fault for fault, found in faults.items() if found), "")


def with_parameters(entry: Entry, parameters: Mapping[str, Any]) -> Entry:
    """Its label follows them, unless the user has given one."""
    if entry.label == _default_label(entry.name, entry.parameters, entry.form):
        entry = replace(entry, label=_default_label(entry.name, parameters, entry.form))
    return replace(entry, parameters=parameters)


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
) -> tuple[Method[Any, Any], Reference | None, Reference | None]:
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
    if not entry.form:
        assert reference
        claims = task.methods.promises(entry.promise)
        return task.methods.users(reference, entry.parameters, claims), reference, None
    if not task.methods.composed:
        raise InputError(
            f"Scores and forms are for sets and intervals, so give '{entry.label}' as a method."
        )
    claims = task.methods.promises(entry.promise or "none")
    method = task.methods.composed(reference or entry.name, entry.form, entry.parameters, claims)
    return method, reference, find_form(entry.form).reference if is_users(entry.form) else None


def build_model(task: Task, entry: Entry) -> tuple[Model[Any], Reference | None]:
    assert task.models
    if is_builtin(entry.name):
        return task.models.builtin(entry.name, entry.parameters), None
    reference = find_reference(entry.name)
    with reference.importable():
        return task.models.users(reference, entry.parameters, entry.label), reference


def build_metric(task: Task, entry: Entry) -> tuple[Quantity, Reference | None]:
    if is_builtin(entry.name):
        return _named_quantity(task, entry), None
    if not task.users_metric:
        raise InputError(
            f'In the task "{task.name}", a metric is the name of a number that your methods '
            f"return. Let them compute '{entry.label}'."
        )
    reference = find_reference(entry.name)
    quantity = task.users_metric(reference, entry.parameters)
    return replace(quantity, name=entry.label), reference


def _named_quantity(task: Task, entry: Entry) -> Quantity:
    """Asking for one that is measured anyway only brings it into view."""
    known = {q.name: q for q in task.quantities if q.role in (COST, OTHER) and q.with_error}
    if known and entry.name not in known:
        raise unknown("metric", entry.name, sorted(known, key=lambda n: not known[n].on_request))
    if entry.label != entry.name or (known and entry.better):
        raise InputError(f"The metric '{entry.name}' takes no parameters and no label.")
    measures = {own.name: own for own in task.measures}
    if entry.name in measures and measures[entry.name].role in (RAW, FIT):
        raise InputError(f"The mean of '{entry.name}' is no measure of an estimator. Try bias.")
    return (known | measures).get(entry.name, Quantity(entry.name))


def expanded(kind: str, entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """The entries as they run. Checking them may import the user's code."""
    found: list[Entry] = []
    for place, entry in enumerate(entries):
        sweeps = kind == "method" and SWEEP in entry.parameters
        check_our_keys(entry, sweeps)
        found += _swept(entry, place) if sweeps else [entry]
    return read_entries(kind, found)  # which refuses a label that now occurs twice


def _swept(entry: Entry, place: int) -> list[Entry]:
    """Each has the label, and so the stored results, that it would have if it were written out."""
    rest = with_parameters(entry, without(entry.parameters, SWEEP))
    found = []
    for point in combinations(_values(entry.parameters[SWEEP], rest)):
        parameters: dict[str, Any] = {}
        for key, value in entry.parameters.items():
            parameters |= point if key == SWEEP else {key: value}
        one = with_parameters(entry, parameters)
        if one.label == entry.label:  # the user's own label
            one = replace(one, label=f"{entry.label}({assignments(point)})")
        shown = {key: _recorded(key, value) for key, value in point.items()}
        found.append(replace(one, swept=Swept(entry=place, label=rest.label, values=shown)))
    return found


def _values(sweep: Any, entry: Entry) -> dict[str, list[Any]]:
    if not (isinstance(sweep, Mapping) and sweep and all(isinstance(key, str) for key in sweep)):
        raise InputError(
            f"`sweep` of '{entry.label}' is a table of parameters and their values, such as "
            f"sweep = {{ penalty = [0.01, 0.1] }}; not {sweep!r}."
        )
    found = {}
    for key, given in sweep.items():
        if key in entry.parameters:
            raise InputError(f"'{entry.label}' both sets and sweeps '{key}'. Leave one out.")
        several = isinstance(given, list | tuple | range | np.ndarray)
        found[key] = [
            plain(value) if entry.is_builtin or np.isscalar(value) else value
            for value in (given if several else [given])
        ]
    check_values(found, f"The sweep of '{entry.label}'")
    return found


def _recorded(key: str, value: Any) -> int | float | str:
    """A number, or else the text that the label has."""
    if type(value) in (int, float):
        return value
    return assignments({key: value}).removeprefix(f"{key}=")
