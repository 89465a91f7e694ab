"""The cells, methods and seeds of a finished simulation, which only its file can say."""

from dataclasses import replace

from ..core.errors import InputError, listing, warn
from ..readers.sheet import name_key
from ..tasks.experiment.finished import name_of
from .entries import Entry
from .grid import MAX_CELLS
from .opening import Opener
from .study import Study, design_of, named_rivals, redesigned


def with_scenarios(study: Study, opener: Opener) -> Study:
    design = design_of(study)
    found = [
        (cell, place, scenario)
        for cell in design.asked
        for place, (scenario, _) in enumerate(opener(cell).source.scenarios)
    ]
    if len(found) > MAX_CELLS:
        raise InputError(f"The study has {len(found):,} scenarios; the limit is {MAX_CELLS:,}.")
    first, cells = found[0][2], []
    for cell, place, scenario in found:
        for part, kind in (("methods", "methods"), ("values", "columns of scenarios")):
            if odd := getattr(scenario, part).keys() ^ getattr(first, part).keys():
                raise InputError(f"The files differ in their {kind}: {listing(sorted(odd))}.")
        factors = {f"data.{column}": value for column, value in scenario.values.items()}
        cells.append(replace(cell, factors=cell.factors | factors, scenario=place))
    seeds = max(scenario.repetitions for *_, scenario in found)
    if "seeds" in design.given and study.seeds not in ("auto", seeds):
        warn("`seeds` is ignored, since every repetition of a finished simulation is judged.")
    return redesigned(study, cells, seeds=seeds, methods=_entries(study, list(first.methods)))


def _entries(study: Study, labels: list[str]) -> tuple[Entry, ...]:
    """One that the study lists keeps its label, and has the name as the file spells it."""
    names = {name_key(label): name_of(label) for label in labels}
    if not (listed := named_rivals(study)):
        return tuple(Entry(name_of(own), own, {}, optional=True) for own in labels)
    pairs = zip(study.methods, listed, strict=True)
    return tuple(replace(entry, name=names[name_key(name)]) for entry, name in pairs)
