"""A study's design in words, with every parameter that its numbers depend on."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..inference.analysis import Analysis
from ..store.manifest import Manifest
from ..store.paths import renamed, short_names
from .words import joined

_MOST_DESCRIPTIONS = 6


def design(analysis: Analysis) -> Iterator[tuple[str, str]]:
    """Titles and texts."""
    manifest = analysis.manifest
    study = renamed(manifest.study, short_names(manifest.study))
    descriptions = list(dict.fromkeys(cell.description for cell in manifest.cells))
    for description in descriptions[:_MOST_DESCRIPTIONS]:
        yield "Data", f"{description}."
    for table in study["data"] if isinstance(study["data"], list) else [study["data"]]:
        yield "Data parameters", _assignments(table | _unshared(manifest, table)) or "see the grid"
    yield "Split", _split(manifest)
    yield "Split parameters", _assignments(study["split"]) or "see the grid"
    for factor in manifest.factors:
        values = dict.fromkeys(str(cell.factors[factor]) for cell in manifest.cells)
        yield f"Varied: {factor}", ", ".join(values)
    for kind, labels in (("model", manifest.models), ("method", manifest.methods)):
        own = manifest.parameters.get(kind, {})
        named = (f"{n} ({_assignments(renamed(own[n]))})" if own.get(n) else n for n in labels)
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


def _unshared(manifest: Manifest, table: Mapping[str, Any]) -> dict[str, str]:
    """The defaults that differ between the cells of one [data], as those of several sources do."""
    values: dict[str, dict[str, None]] = {}
    for part in manifest.parts if "name" not in table else ():
        for key, value in part.settings.items():
            if key.startswith("data.") and key not in manifest.factors and value is not None:
                values.setdefault(key.removeprefix("data."), {})[str(value)] = None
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
