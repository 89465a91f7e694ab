"""A finished simulation, with one row for each repetition, method and scenario."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..core.arrays import Floats, Ints
from ..core.errors import InputError, listing, unknown, warn
from ..core.estimates import ESTIMATE, GIVEN, LOWER, SE, TRUTH, UPPER, Estimates, Scenario
from ..core.groupings import combined
from ..core.parameters import Name
from ..core.rows import Column
from ..core.source import Request
from .datafile import as_sheet
from .files import as_names, name_of, open_data
from .result_columns import COMPARE, REPETITION, columns_of, described
from .sheet import Sheet, name_key, tidy

MOST_METHODS, MOST_SCENARIOS = 100, 1000
_FEWEST_IN_A_SCENARIO = 10  # repetitions; a column whose values have fewer is no factor
_NUMBERED = 0.6  # repetitions are taken to be counted if they fill this share of their range
_RUN = 20  # so many different numbers never recur in the same order by chance
_IF_FAILED = (
    "To leave out a repetition that failed would flatter a method, so give it a row with an empty "
    "estimate."
)


@dataclass(frozen=True, eq=False)
class _Coded:
    """A column that sorts the rows."""

    codes: Ints  # each row's position in `values`
    values: list[Any]  # numbers rising, and text as it first occurs


@dataclass(frozen=True, eq=False)
class _Table:
    sheet: Sheet
    methods: _Coded
    scenarios: _Coded  # each value is a dict, by column
    repetitions: _Coded

    def where(self, scenario: int) -> str:
        """In brackets, or nothing if there is only one."""
        said = [f"{name} = {value}" for name, value in self.scenarios.values[scenario].items()]
        return f" ({', '.join(said)})" if said else ""


def read_results(
    given: Any, truth: str | float | None, named: Mapping[str, Name], request: Request
) -> tuple[list[Scenario], str]:
    """With a description. `named` has the columns that the user names, by their keys in [data]."""
    expected = [str(name) for name in (*named.values(), *request.by) if name is not None]
    sheet = as_sheet(open_data(given, request.header, expected), name_of(given), by_name=True)
    sheet = sheet.without_empty_rows()
    columns = columns_of(sheet, truth, named, request)
    dropped = set(map(sheet.find, as_names(request.drop)))
    if REPETITION not in columns and sheet.saved_index not in {"", *dropped}:
        _refuse_removed_rows(sheet, sheet.saved_index)
    if request.models:
        methods = _methods(sheet, columns)
        sheet = sheet.only(np.isin(methods.codes, _chosen(methods, request.models, sheet)))
    numbers = _numbers(sheet, columns, truth)
    if LOWER in columns and request.alphas[1:]:
        raise InputError(f"The intervals of {sheet.name} have one level, so give one alpha.")
    table = _table(sheet, columns, request.by, dropped)
    scenarios = list(_scenarios(table, numbers))
    counts = [own.repetitions for own in scenarios]
    if min(counts) < max(counts):
        warn(
            f"A scenario{table.where(int(np.argmin(counts)))} has only {min(counts):,} "
            f"repetitions, where another has {max(counts):,}. {_IF_FAILED}"
        )
    said = f"the results in {sheet.name}"
    said += "" if TRUTH in columns else f" for a truth of {truth:.12g}"
    about = described(sheet, columns, scenarios[0].values)
    return scenarios, f"{said}; {len(sheet.frame):,} rows, with {about}"


def _has_gaps(count: int, span: float) -> bool:
    return _NUMBERED * span <= count < span


def _refuse_removed_rows(sheet: Sheet, column: str) -> None:
    """R and pandas keep the numbers that the rows had before any were removed."""
    numbers = sheet.numbers_unless_codes(column)
    if numbers is not None and _has_gaps(len(numbers), span := float(np.ptp(numbers)) + 1):
        raise InputError(
            f"The row numbers of {sheet.name} show that {span - len(numbers):,.0f} rows are gone. "
            f'{_IF_FAILED} If none failed, pass --drop "{column}".'
        )


def _coded(sheet: Sheet, column: str) -> _Coded:
    """Values that differ only in their spelling are one. A missing one is called NA."""
    codes, distinct = pd.factorize(sheet.cells(column), use_na_sentinel=False)
    firsts = sheet.only(~pd.Series(codes).duplicated().to_numpy())
    numbers = None if distinct.dtype.kind in "bmM" else firsts.numbers_unless_codes(column)
    if numbers is not None and np.isfinite(numbers).all():
        rising, merged = np.unique(numbers, return_inverse=True)
        whole = (rising % 1 == 0).all()
        return _Coded(merged[codes], list(map(int if whole else float, rising.tolist())))
    texts = ["NA" if pd.isna(value) else tidy(value) or "NA" for value in distinct]
    merged = pd.factorize(pd.Series(map(name_key, texts)))[0]
    return _Coded(merged[codes], [texts[at] for at in np.unique(merged, return_index=True)[1]])


def _methods(sheet: Sheet, columns: Mapping[str, str]) -> _Coded:
    """A file of one method is called after its estimates."""
    if COMPARE not in columns:
        return _Coded(np.zeros(len(sheet.frame), int), [columns.get(ESTIMATE, "interval")])
    found = _coded(sheet, columns[COMPARE])
    names = list(map(str, found.values))
    if "NA" in names:
        sheet.refuse(found.codes == names.index("NA"), "the method has no name", columns[COMPARE])
    return _Coded(found.codes, names)


def _chosen(methods: _Coded, names: Sequence[str], sheet: Sheet) -> list[int]:
    places = {name_key(name): place for place, name in enumerate(methods.values)}
    for name in (name for name in names if name_key(name) not in places):
        raise unknown(f"method of {sheet.name}", name, methods.values)
    return [places[name_key(name)] for name in names]


def _numbers(sheet: Sheet, columns: Mapping[str, str], truth: Any) -> dict[str, Floats]:
    found = {key: sheet.required_numbers(columns[key]) for key in (TRUTH, *GIVEN) if key in columns}
    if TRUTH in columns:
        sheet.refuse(~np.isfinite(found[TRUTH]), "the truth must be a number", columns[TRUTH])
    elif not math.isfinite(truth):
        raise InputError(f"The truth must be a finite number, not {truth}.")
    else:
        found[TRUTH] = np.full(len(sheet.frame), float(truth))
    if SE in found:
        fault = "a standard error cannot be negative. If that marks a failure, empty the cell"
        sheet.refuse(found[SE] < 0, fault, columns[SE])
    if LOWER in found:
        sheet.refuse(found[LOWER] > found[UPPER], "the lower bound lies above the upper one")
    return found


def _table(
    sheet: Sheet, columns: Mapping[str, str], by: Sequence[str], dropped: set[str]
) -> _Table:
    """Without a column for them, a method's repetitions are numbered in the order of its rows."""
    methods = _methods(sheet, columns)
    _check_limit(methods, MOST_METHODS, f"methods in the column '{columns.get(COMPARE)}'")
    factors = {name: _coded(sheet, name) for name in map(sheet.find, by)}
    numbered = _coded(sheet, columns[REPETITION]) if REPETITION in columns else None
    if numbered and "NA" in numbered.values:
        unnumbered = numbered.codes == numbered.values.index("NA")
        sheet.refuse(unnumbered, "the repetition has no number", columns[REPETITION])
    scenarios = _combined(factors, len(sheet.frame))
    if TRUTH in columns and _is_factor(sheet, columns[TRUTH], methods, scenarios):
        factors[columns[TRUTH]] = _coded(sheet, columns[TRUTH])
        scenarios = _combined(factors, len(sheet.frame))
    _check_limit(scenarios, MOST_SCENARIOS, f"scenarios in {listing(factors)}")
    taken = {*columns.values(), *factors, *dropped}
    unnamed = (column for column in sheet.frame if column not in taken)
    if others := [own for own in unnamed if _is_factor(sheet, own, methods, scenarios)]:
        flags = " ".join(f"--by {own}" for own in others)
        compare = "" if COMPARE in columns else " If one names the methods, pass it to --compare."
        raise InputError(
            f"In {sheet.name}, {listing(others)} {'seem' if others[1:] else 'seems'} to tell "
            f"scenarios apart, and a mix of those could hide one that fails. Pass {flags}, or "
            f"--drop for a column that makes no difference.{compare}"
        )
    if not numbered:
        codes = pd.Series(methods.codes).groupby([scenarios.codes, methods.codes]).cumcount()
        numbered = _Coded(codes.to_numpy(), list(range(1, codes.max() + 2)))
    return _Table(sheet, methods, scenarios, numbered)


def _check_limit(found: _Coded, most: int, what: str) -> None:
    if len(found.values) > most:
        raise InputError(f"There are {len(found.values):,} {what}, and the limit is {most:,}.")


def _combined(factors: Mapping[str, _Coded], rows: int) -> _Coded:
    """The combinations that occur. The last column changes fastest."""
    if not factors:
        return _Coded(np.zeros(rows, int), [{}])
    each, codes = combined([Column(own.codes, tuple(own.values)) for own in factors.values()])
    return _Coded(codes, [dict(zip(factors, values, strict=True)) for values in each])


def _is_factor(sheet: Sheet, column: str, methods: _Coded, scenarios: _Coded) -> bool:
    """Whether it splits every method's rows by design. Chance gives no parts of round sizes."""
    codes, values = pd.factorize(sheet.frame[column].astype(str), use_na_sentinel=False)
    if len(values) * _FEWEST_IN_A_SCENARIO > len(codes):
        return False
    parts = pd.Series(codes).groupby([scenarios.codes, codes, methods.codes]).size()
    sizes = parts.unstack(fill_value=0)  # a row for each scenario and value
    split = sizes[sizes.index.get_level_values(0).duplicated(keep=False)].to_numpy()
    if not split.size or split.min() < _FEWEST_IN_A_SCENARIO:
        return False
    return bool(np.ptp(split) == 0 or not (split % _FEWEST_IN_A_SCENARIO).any())


def _scenarios(table: _Table, numbers: Mapping[str, Floats]) -> Iterator[Scenario]:
    order = np.lexsort([table.methods.codes, table.repetitions.codes, table.scenarios.codes])
    _refuse_repeated(table, order)
    each = np.split(order, np.flatnonzero(np.diff(table.scenarios.codes[order])) + 1)
    for scenario, rows in enumerate(each):
        _refuse_missing(table, scenario, rows)
    names = table.methods.values
    _refuse_gaps(table, [table.repetitions.codes[rows[:: len(names)]] for rows in each])
    given = [_given(numbers, table.methods.codes == method) for method in range(len(names))]
    for scenario, rows in enumerate(each):
        methods = {
            name: {key: numbers[key][rows[method :: len(names)]] for key in given[method]}
            for method, name in enumerate(names)
        }
        _refuse_copies(table, scenario, rows[:: len(names)], methods[names[0]])
        yield Scenario(table.scenarios.values[scenario], methods, len(rows) // len(names))


def _given(numbers: Mapping[str, Floats], rows: Any) -> list[str]:
    """What a method gives at all. One without any standard error, say, has not failed."""
    keys = {key for key, values in numbers.items() if not np.isnan(values[rows]).all()}
    keys |= {LOWER, UPPER} if keys & {LOWER, UPPER} else set()
    keys |= {ESTIMATE} if SE in keys or LOWER not in keys else set()
    return [key for key in numbers if key in keys] if keys <= numbers.keys() else list(numbers)


def _refuse_repeated(table: _Table, order: Ints) -> None:
    sheet, parts = table.sheet, (table.repetitions, table.methods, table.scenarios)
    if not (same := np.all([np.diff(own.codes[order]) == 0 for own in parts], axis=0)).any():
        return
    one, other = order[same.argmax() :][:2]
    repetition, method = (own.values[own.codes[one]] for own in parts[:2])
    raise InputError(
        f"{sheet.name} has repetition {repetition} of {method}"
        f"{table.where(table.scenarios.codes[one])} twice, in {sheet.place(one)} and "
        f"{sheet.place(other)}. If those are of different scenarios or methods, name the columns "
        "that say so, with --by or --compare. Otherwise remove the copy, or number them apart."
    )


def _refuse_missing(table: _Table, scenario: int, rows: Ints) -> None:
    names, repetitions = table.methods.values, table.repetitions.codes[rows]
    present, counts = np.unique(repetitions, return_counts=True)
    if (counts == len(names)).all():
        return
    first = present[(counts < len(names)).argmax()]
    there = table.methods.codes[rows][repetitions == first]
    method = np.setdiff1d(range(len(names)), there)[0]
    lacking = len(present) - np.count_nonzero(table.methods.codes[rows] == method)
    said = f"{table.sheet.name} has no row for {names[method]}"
    if lacking == len(present):
        raise InputError(
            f"{said} in one scenario{table.where(scenario)}. Choose the methods that all scenarios "
            "have with --method, or split the file."
        )
    more = f", nor in {lacking - 1:,} more" if lacking > 1 else ""
    raise InputError(
        f"{said} in repetition {table.repetitions.values[first]}{table.where(scenario)}{more}, "
        f"though it has for {listing((names[own] for own in there), 5)}. {_IF_FAILED} If it ran "
        "fewer by design, keep only the repetitions that all methods have."
    )


def _refuse_gaps(table: _Table, each: Sequence[Ints]) -> None:
    """Repetitions that every method lacks. They are counted in each scenario, or through all."""
    if not isinstance(table.repetitions.values[0], int):
        return
    numbers = np.array(table.repetitions.values, float)
    through = sum(map(len, each)) == len(numbers)
    for scenario, own in enumerate([numbers] if through else [numbers[codes] for codes in each]):
        start = own[0] if own[0] > _RUN else numbers[0]
        if _has_gaps(len(own), span := own[-1] - start + 1):
            first = np.setdiff1d(np.arange(start, own[-1]), own)[0]
            raise InputError(
                f"{table.sheet.name} has no row for repetition {first:.0f}"
                f"{'' if through else table.where(scenario)}, and lacks {span - len(own):,.0f} of "
                f"those from {start:.0f} to {own[-1]:.0f}. {_IF_FAILED} If none failed, leave that "
                "column out with --drop."
            )


def _refuse_copies(table: _Table, scenario: int, rows: Ints, given: Estimates) -> None:
    """Workers that start from one seed give the same repetitions again, under other numbers."""
    values = given.get(ESTIMATE, given.get(LOWER))
    assert values is not None
    known = np.flatnonzero(np.isfinite(values))
    if len(np.unique(start := values[known[:_RUN]])) < _RUN:
        return
    for again in np.flatnonzero(values[known] == start[0])[1:]:
        if np.array_equal(values[known[again : again + _RUN]], start):
            one, other = (table.sheet.place(rows[known[at]]) for at in (0, again))
            raise InputError(
                f"In {table.sheet.name}, the repetitions from {other} on{table.where(scenario)} "
                f"are copies of those from {one} on, so they would count twice. Give each run of "
                "the simulation a seed of its own, or remove the copies."
            )
