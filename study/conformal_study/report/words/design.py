"""A study's design in words, with every parameter that its numbers depend on."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...inference.analysis import Analysis
from ...store.manifest import Manifest
from ...store.paths import renamed, short_names
from .phrases import joined
from .series import periods

_MOST_DESCRIPTIONS = 6
# The defaults that depend on the rows, and are therefore stored as None.
_DERIVED = {
    "window": "the number of calibration rows",
    "gamma": "the smaller of 0.005 and 0.05 over the most test rows with one time stamp",
    "eta": "a tenth of the range of the finite calibration scores, over the most test rows with "
    "one time stamp",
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
    yield "Split", _split(manifest)
    for sentence in periods(manifest):
        yield "Times", sentence
    split = study["split"] | _unshared(manifest, "split", study["split"])
    yield "Split parameters", _assignments(split) or "see the grid"
    for factor in manifest.factors:
        values = dict.fromkeys(str(cell.factors[factor]) for cell in manifest.cells)
        yield f"Varied: {factor}", ", ".join(values)
    for kind, labels in (("model", manifest.models), ("method", manifest.methods)):
        own = manifest.parameters.get(kind, {})
        named = (f"{n} ({_assignments(_spelled(own[n]))})" if own.get(n) else n for n in labels)
        yield f"{kind.title()}s", "; ".join(named)
    yield "α", f"{joined(map(str, manifest.alphas))}, the share of test rows that may be missed"
    how = " until every verdict was decided or the limit reached" * manifest.until_decided
    yield (
        "Seeds",
        f"{analysis.tally.seeds:,}{how}, from root seed {study['root_seed']}; all methods "
        "see the same ones",
    )
    yield (
        "Tolerance",
        f"{manifest.tolerance:g}, by which coverage may lie below its target and still hold",
    )
    for notice in manifest.notices:
        yield "Notice", notice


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


def _split(manifest: Manifest) -> str:
    def span(name: str) -> str:
        counts = [getattr(cell, name) for cell in manifest.cells]
        return f"{min(counts):,}" + f" to {max(counts):,}" * (min(counts) < max(counts))

    units = joined(dict.fromkeys(f"{cell.unit}s" for cell in manifest.cells), link="or")
    training = f"{span('n_train')} {units} train the model, " * any(
        c.n_train for c in manifest.cells
    )
    order = "in time order" if manifest.cells[0].order else "at random in each seed"
    return (
        f"{training}{span('n_calibration')} {units} calibrate each method's threshold, and "
        f"{span('n_test')} are tested. They are dealt {order}."
    )
