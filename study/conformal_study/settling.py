"""Which rows to test, where a study does not say.

A random split of one file makes any conformal promise true, whatever the file holds. So its
columns decide whether that split resembles real use: first the dates, and then a repeated id.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from .core.errors import DATES, IN_ORDER, SETTLED, InputError, warn
from .core.levels import LEVELS, leading
from .core.rows import CUTOFF, FEWEST_GROUPS, GROUP, RESAMPLE, ROW, SUBGROUPS, TIME
from .core.sampling import SECOND
from .core.schema import Hints
from .core.source import Source
from .design.aims import aimed
from .design.data import is_saved
from .design.entries import as_default
from .design.grid import Setting
from .design.opening import Opener
from .design.resolve import resolve
from .design.scenarios import with_scenarios
from .design.splitting import as_shares, with_keys, with_yardsticks
from .design.study import Study, default_methods, design_of, redesigned
from .engine.plan import Plan
from .engine.worker import run_batch
from .inference.bounds import FEWEST_SEEDS
from .inference.evidence.one_series import falls_short
from .inference.findings import SummaryRow, grouped
from .inference.judging import summary_rows
from .inference.quantities import Quantities
from .inference.tally import Tally
from .store.manifest import Manifest, Notice
from .tasks.experiment import FINISHED

_MOST_DATES = 3  # columns that are tried
_FORECASTS_TIMES_SEEDS = 5_000_000


def settle_and_resolve(study: Study, digests: bool) -> tuple[Plan, Manifest]:
    if design_of(study).task is FINISHED:
        opener = Opener(study)
        return resolve(with_scenarios(study, opener), opener, digests)
    settler = Settler(study)
    study = settler.study
    cells, design = settler.settled(design_of(study).asked), design_of(study)
    study = redesigned(study, with_yardsticks(cells))
    sources = [settler.opener(cell).source for cell in cells]
    offers = {own for source in sources for own in source.offers if own == SUBGROUPS}
    offers |= frozenset.intersection(*(source.offers for source in sources))
    changes: dict[str, object] = {}
    if all(entry.optional for entry in study.methods):
        changes["methods"] = aimed(
            design.task, study.aim, default_methods(design_of(study), offers)
        )
    if study.seeds != "auto" and "seeds" not in design.given:
        # In time order they only shuffle the rows for comparison, which is slow for online forms.
        unasked = not any(cell.sampling.in_time for cell in design.asked)
        if all(cell.sampling.in_time for cell in cells) and (unasked or LEVELS in offers):
            changes["seeds"] = FEWEST_SEEDS
        elif LEVELS in offers:
            changes["seeds"] = min(study.seeds, _seeds_for_levels(sources))
    study = redesigned(study, design_of(study).cells, **changes)
    return resolve(study, settler.opener, digests, list(dict.fromkeys(settler.notices)))


def _seeds_for_levels(sources: Sequence[Source]) -> int:
    """Every level is a study of its own, and with many rows a few seeds decide it."""
    forecasts = max(len(rows) * max(1, len(rows.rivals)) for s in sources if (rows := s.fixed))
    return max(FEWEST_SEEDS, round(_FORECASTS_TIMES_SEEDS // forecasts, -1))


def _with_the_levels(study: Study, opener: Opener) -> Study:
    """Unless the study names its alphas, it has those that its files have quantiles for."""
    design = design_of(study)
    if "alpha" in design.given:
        return study
    files = [opener(cell).source.fixed for cell in design.cells if is_saved(cell.data)]
    if not (each := [set(rows.alphas) for rows in files if rows and rows.alphas]):
        return study
    if not (alphas := tuple(sorted(set.intersection(*each)))):
        raise InputError("The forecasts have no interval in common, so they cannot be compared.")
    most = design.task.defaults.most_seeds(alphas, study.tolerance)
    most = study.max_seeds if "max_seeds" in design.given else most
    return redesigned(study, design.cells, alpha=alphas, max_seeds=most)


@dataclass(frozen=True)
class _Probe:
    column: str
    row: SummaryRow  # of the plainest method, run once in the order of that column


class Settler:
    def __init__(self, study: Study) -> None:
        self.opener, self._task = Opener(study), design_of(study).task
        self.study = _with_the_levels(study, self.opener)
        if self.study is not study:
            self.opener = Opener(self.study, self.opener)
        self.notices: list[Notice] = []

    def settled(self, cells: Sequence[Setting]) -> list[Setting]:
        """The cells of one data set are settled together, so that they can be compared."""
        found = list(cells)
        for places in grouped(range(len(cells)), lambda at: self._family(cells[at])).values():
            dates = self._telling_dates([cells[place] for place in places])
            for place in places:
                cell = with_keys(self._task, cells[place], time=dates) if dates else cells[place]
                found[place] = self._with_groups(self._with_cutoffs(cell))
        return found

    def _family(self, cell: Setting) -> tuple[object, ...]:
        keys = (repr(cell.split.get(key)) for key in (GROUP, TIME))
        return cell.factors.get("data"), self._hints(cell).dates, *keys

    def _hints(self, cell: Setting) -> Hints:
        rows = self.opener(cell).source.example
        return rows.hints if rows else Hints()

    def _note(self, cell: Setting, text: str, changes: bool = False, kind: str = SETTLED) -> None:
        """One that `changes` the study is also a warning, since an error may follow from it."""
        text = f"Data “{cell.factors['data']}”: {text}" if "data" in cell.factors else text
        if (notice := Notice(text=text, kind=kind)) not in self.notices and changes:
            warn(text, kind)
        self.notices.append(notice)

    def _with_cutoffs(self, cell: Setting) -> Setting:
        if not (column := self._hints(cell).cutoff):
            return cell
        if not cell.probing:
            said = f"The column “{column}” is taken for the time at which each forecast was made"
            self._note(cell, f"{said} (if it is not, pass --horizon 1).", changes=True)
        return with_keys(self._task, cell, **{CUTOFF: column})

    def _with_groups(self, cell: Setting) -> Setting:
        column, count = (hints := self._hints(cell)).repeated_id, hints.id_values
        if not column or cell.split[GROUP] is not None:
            return cell
        said = f"The column “{column}” looks like a repeated id"
        if count < FEWEST_GROUPS:
            self._note(cell, f"{said}, but has only {count} values, so this speaks only of those.")
            return cell
        said += f", so each of its {count:,} values is tested as a new group"
        self._note(cell, f"{said} (pass --no-group if only the same ones will return).", True)
        sizes = as_shares(cell, self.opener(cell).source.count, count)
        return replace(with_keys(self._task, cell, group=column, **sizes), guessed=True)

    def _telling_dates(self, cells: Sequence[Setting]) -> str:
        """The column in whose order the plainest method falls short, if there is one."""
        first = cells[0]
        said_which = first.split.get(TIME) is not None or first.sampling.tested == SECOND
        if said_which or self.opener(first).source.fixed is None:
            return ""
        files = [own[0] for own in grouped(cells, lambda cell: cell.data_key).values()]
        columns = self._hints(first).dates[:_MOST_DATES]
        probes = [own for cell in files for column in columns for own in self._probes(cell, column)]
        if not probes:
            return ""
        worst = min(probes, key=lambda own: (not falls_short(own.row), own.row.aim.lead))
        aim = worst.row.aim
        phrases = next(q.phrases for q in self._task.quantities if q.name == aim.claim.quantity)
        said = (
            f"In the order of the dates in the column “{worst.column}”, {worst.row.method} "
            f"{phrases.does.format(value=f'{aim.mean.value:.3f}')}"
        )
        said += f" at α = {worst.row.arm.alpha:g}" * (len(self.study.alpha) > 1)
        if not falls_short(worst.row):
            why = "chance can explain" if aim.lead < 0 else "reaches its target"
            self._note(first, f"{said}, which {why}, so the split ignores them.", kind=IN_ORDER)
            return ""
        said = f"This study tests the later rows, since {worst.row.method} falls short in the order"
        said += f" of the column “{worst.column}” (pass --no-time if that order does not matter)."
        self._note(first, said, changes=True)
        return worst.column

    def _probes(self, cell: Setting, column: str) -> Iterator[_Probe]:
        """One for each model, alpha and aim."""
        source = self.opener(cell).source
        assert source.fixed
        keys: dict[str, object] = {TIME: column, RESAMPLE: None, "leakage": None}
        if cell.sampling.unit == GROUP:
            keys |= as_shares(cell, source.count, len(source.fixed))
        timed = with_keys(self._task, cell, **keys)
        try:
            with warnings.catch_warnings(action="ignore"):
                rows = self._run_once(self._with_cutoffs(replace(timed, probing=True)))
        except InputError as error:
            said = f"The column “{column}” looks like dates, but their order cannot be tried."
            self._note(cell, f"{said} {error}", changes=True, kind=DATES)
            return
        ran = (row for row in rows if row.seeds and row.aim.readings.sums.m)
        for own in grouped(ran, lambda row: (row.arm.setting, row.aim.claim.aim)).values():
            yield _Probe(column, own[0])

    def _run_once(self, cell: Setting) -> list[SummaryRow]:
        cell = replace(cell, sampling=replace(cell.sampling, unit=ROW))
        names, alphas = self._task.methods.probes, self.study.alpha
        if (given := self._task.methods.as_given) and LEVELS in self.opener(cell).source.offers:
            names, alphas = (given.repair,), (leading(alphas),)
        methods = tuple(map(as_default, names))
        once = {"alpha": alphas, "metrics": (), "require": (), "seeds": 1}
        study = redesigned(self.study, [cell], methods=methods, **once)
        plan, manifest = resolve(study, self.opener, digests=False)
        (tally := Tally(manifest)).extend(1)
        tally.add(run_batch(plan, range(1)))
        return summary_rows(manifest, tally, Quantities(manifest, tally))
