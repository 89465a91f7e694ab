"""A study's design in words, with every parameter that its numbers depend on."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...core.claims import BREACHES, GROUPED, SECOND_FILE
from ...inference.analysis import Analysis
from ...inference.findings import SummaryRow
from ...store.manifest import Manifest
from ...store.paths import renamed, short_names
from ..phrases import joined, seeds_of, span
from .evidence import wording
from .findings import claimed

_MOST_DESCRIPTIONS = 6
# The defaults that depend on the rows, and are therefore stored as None.
_DERIVED = {
    "window": "the number of calibration rows",
    "gamma": "the smaller of 0.005 and 0.05 over the most test rows that wait for their value",
    "eta": "the calibration threshold, times the smaller of 0.1 and 2 over the most test rows that "
    "wait for their value",
}


def design(analysis: Analysis) -> Iterator[tuple[str, str]]:
    """Titles and texts."""
    manifest = analysis.manifest
    study = renamed(manifest.study, short_names(manifest.study))
    descriptions = list(dict.fromkeys(cell.description for cell in manifest.cells))
    for description in descriptions[:_MOST_DESCRIPTIONS]:
        yield "Data", f"{description}."
    for table in study["data"] if isinstance(study["data"], list) else [study["data"]]:
        unshared = {} if "name" in table else _unshared(manifest, "data", table)
        yield "Data parameters", _assignments(table | unshared) or "see the grid"
    if manifest.cells[0].n_test:
        yield "Split", _split(analysis)
        split = study["split"] | _unshared(manifest, "split", study["split"])
        yield "Split parameters", _assignments(split) or "see the grid"
    for factor in manifest.factors:
        values = dict.fromkeys(str(cell.factors[factor]) for cell in manifest.cells)
        yield f"Varied: {factor}", ", ".join(values)
    for kind, labels in (("model", manifest.models), ("method", manifest.methods)):
        own = manifest.parameters.get(kind, {})
        named = (f"{n} ({_assignments(_spelled(own[n]))})" if own.get(n) else n for n in labels)
        if any(labels):
            yield f"{kind.title()}s", "; ".join(named)
    yield "α", f"{joined(map(str, manifest.alphas))}, {analysis.task.words.alpha}"
    how = " until every verdict was decided or the limit reached" if manifest.until_decided else ""
    done, wanted = analysis.tally.progress()
    if done < wanted:
        how = f" are asked for and {seeds_of(analysis.rows)} have run"
    evidence = analysis.rows[0].evidence
    origin = f"root seed {study['root_seed']}" if evidence.can_run_more else "the file"
    yield (
        f"{evidence.seed_name.title()}s",
        f"{analysis.tally.seeds:,}{how}, from {origin}; all methods see the same ones",
    )
    if "truth" in study:
        yield "Truth", str(study["truth"])
    if tolerances := [f"{claim.tolerance:g}" for claim in manifest.claims]:
        missed = f"by which {claimed(analysis)} may miss its target and still hold"
        yield "Tolerance", f"{joined(tolerances, link='or')}, {missed}"
    if manifest.requirements:
        yield "Requirements", joined(map(str, manifest.requirements))
    for notice in manifest.notices:
        yield "Notice", notice.text


def _spelled(parameters: Mapping[str, Any]) -> dict[str, Any]:
    named = renamed(parameters)
    return {key: _DERIVED.get(key) if value is None else value for key, value in named.items()}


def _unshared(manifest: Manifest, section: str, table: Mapping[str, Any]) -> dict[str, str]:
    """The defaults that differ between cells, as those of several sources do."""
    values: dict[str, dict[str, None]] = {}
    for part in manifest.parts:
        for key, value in part.settings.items():
            own, _, name = key.partition(".")
            if own == section and {key, name}.isdisjoint(manifest.factors) and value is not None:
                values.setdefault(name, {})[str(value)] = None
    return {key: " or ".join(each) for key, each in values.items() if key not in table}


def _assignments(table: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in table.items() if value is not None)


def _split(analysis: Analysis) -> str:
    cells = analysis.manifest.cells
    train, calibration, test = (
        span([getattr(cell, f"n_{part}") for cell in cells])
        for part in ("train", "calibration", "test")
    )
    units = joined((f"{cell.sampling.unit}s" for cell in cells), link="or")
    training = f"{train} {units} train the model, " if any(cell.n_train for cell in cells) else ""
    return (
        f"{training}{calibration} {units} calibrate each method's threshold, and {test} are "
        f"tested. They are dealt {cells[0].sampling.words}."
    )


def on_the_design(analysis: Analysis) -> Iterator[str]:
    """The details: what the design does to promises and to means."""
    cells = analysis.manifest.cells
    breaches = dict.fromkeys(breach for cell in cells for breach in cell.breaches)
    breaches.pop(SECOND_FILE, None)  # it has sentences of its own
    for breach in breaches:
        yield f"Under {breach}, {BREACHES[breach]}."
    if breaches:
        yield (
            "Unless it is made for that, a built-in method promises nothing when the calibration "
            "and test rows are not exchangeable, which means that their order tells something. A "
            "promise that you state for your own method is judged all the same."
        )
    rates = [own.name for own in analysis.quantities.claimed if not (own.aim and own.aim.chosen)]
    if GROUPED in breaches and rates:
        yield (
            f"In the overall {joined(rates)}, each test "
            "group counts the same, however many rows it has. Unless a -hierarchical form is "
            "made for it, a class or subgroup pools its rows, so a large group counts for more "
            "there, and a new group with few rows may fare worse."
        )
    if any(cell.sampling.weighted for cell in cells):
        said = "Every mean over the test rows is weighted"
        if any(not math.isnan(row.effective_rows) for row in analysis.rows):
            said += (
                ", and coverage is pooled over all seeds. The effective number of calibration "
                "rows, (Σw)²/Σw², is how many equal rows they are worth"
            )
        yield f"{said}."
        if any(not quantity.meaning for quantity in analysis.quantities.values()):
            yield "A metric of your own is weighted only if it names the parameter `weights`."


def how_tested(analysis: Analysis, rows: Sequence[SummaryRow]) -> str:
    """For the title of a table of these rows."""
    if not any(row.evidence.repeated for row in rows):
        return f"as tested{wording(analysis, rows[0]).tested}"
    dealt = f"{span([row.cell.n_calibration for row in rows])} calibration"
    said = f"{seeds_of(rows)} with {dealt} {rows[0].cell.sampling.unit}s"
    if worth := [round(row.effective_rows) for row in rows if not math.isnan(row.effective_rows)]:
        return f"{said}, worth {span(worth)} effective rows"
    return said if rows[0].cell.n_calibration else seeds_of(rows)
