"""A study's stored numbers with all that is found from them, which is what a report may read."""

import hashlib
import math
import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..core.arrays import Floats
from ..core.levels import leading
from ..core.sampling import ORDER, SHUFFLED
from ..store.folder import read_manifest
from ..store.manifest import Manifest
from ..store.paths import as_argument
from ..tasks import TASKS
from ..tasks.task import Task
from .bounds import FEWEST_SEEDS
from .choice import Choice, across_models, choices, to_qualify
from .differences import Difference, differences
from .evidence import evidence_of
from .findings import Evidence, Finding, SummaryRow, grouped, unsteady_in
from .judging import summary_rows, values_of
from .quantities import Quantities
from .stopping import Stopping
from .tally import Tally


@dataclass(frozen=True, eq=False)
class Analysis:
    manifest: Manifest
    tally: Tally
    folder: Path | None = None  # where the study is stored

    @property
    def task(self) -> Task:
        return TASKS[self.manifest.task]

    @cached_property
    def quantities(self) -> Quantities:
        return Quantities(self.manifest, self.tally)

    @cached_property
    def rows(self) -> list[SummaryRow]:
        """One for each of the manifest's arms."""
        rows = summary_rows(self.manifest, self.tally, self.quantities)
        ran = {(*row.arm.setting, row.method): row for row in rows if row.seeds}
        for position, row in enumerate(rows):
            if not row.evidence.repeated:
                twin = self.yardstick(row.arm.cell), row.arm.model, row.arm.alpha, row.method
                rows[position] = replace(row, shuffled=ran.get(twin))
        judged = grouped((row for row in rows if row.overall), _across_cells)
        for position, row in enumerate(rows):
            if not row.arm.claims and (others := judged.get(_across_cells(row))):
                rows[position] = replace(row, elsewhere=_most_alike(row, others))
        families: dict[object, list[SummaryRow]] = {}
        for position, row in enumerate(rows if self.manifest.has_levels else ()):
            family = families.setdefault((row.arm.cell, row.arm.model, row.method), [])
            rows[position] = replace(row, together=family)
            family.append(rows[position])
        return rows

    @cached_property
    def own_rows(self) -> list[SummaryRow]:
        """Without the yardsticks, of which no advice speaks."""
        return [row for row in self.rows if not row.evidence.is_yardstick]

    @cached_property
    def by_evidence(self) -> dict[type[Evidence], list[SummaryRow]]:
        return grouped(self.rows, lambda row: type(row.evidence))

    @cached_property
    def unsteady(self) -> set[str]:
        return unsteady_in(self.rows)

    @cached_property
    def findings(self) -> list[Finding]:
        return [finding for row in self.rows for finding in row.findings]

    @cached_property
    def settings(self) -> dict[tuple[int, str, float], list[SummaryRow]]:
        """The rows of each cell, model and alpha."""
        return grouped(self.rows, lambda row: row.arm.setting)

    @cached_property
    def differences(self) -> list[Difference]:
        compared, settings = [q.name for q in self.quantities.compared], self.settings.values()
        return [
            pair for rows in settings for pair in differences(rows, compared, self.tally, self.task)
        ]

    @cached_property
    def choices(self) -> list[Choice]:
        """One for each setting and aim, whether or not it has a method to recommend."""
        settings = grouped(self.own_rows, lambda row: row.arm.setting)
        broken = [row for row in self.own_rows if row.broken]
        doubted, suspects = {row.arm.cell for row in broken}, {row.method for row in broken}
        vouching = {other for row in self.own_rows for other in row.elsewhere}
        return [
            choice if vouching.isdisjoint(choice.rows) else to_qualify(choice)
            for (cell, *_), rows in settings.items()
            for choice in choices(
                rows, self.quantities, cell in doubted, suspects, self.tally, self.task
            )
        ]

    @cached_property
    def decisions(self) -> list[Choice]:
        """One for each data set, alpha and aim, across the models. The answer speaks of these."""
        every = list(dict.fromkeys(self.decision_of.values()))
        return [own for own in every if not own.only_qualifies] or every

    @cached_property
    def decision_of(self) -> dict[SummaryRow, Choice]:
        """No one can ship an oracle, so it is no rival of a model that is fitted."""

        def question(choice: Choice) -> tuple[object, ...]:
            row = choice.rows[0]
            aim = row.aim.claim.aim if row.vouching else None
            asked = () if self.manifest.has_levels else (row.arm.alpha, aim)
            return self.manifest.data_set(row.arm.cell), *asked, choice.shape

        found: dict[SummaryRow, Choice] = {}
        for rivals in grouped(self.choices, question).values():
            leads = [own for own in rivals if self.is_leading(own.rows[0])]
            real = [own for own in leads if own.rows[0].arm.model not in self.manifest.oracles]
            decision = across_models(real or leads or rivals)
            found |= {row: decision for own in rivals for row in own.rows}
        return found

    @cached_property
    def chosen(self) -> set[SummaryRow]:
        return {row for own in self.decision_of.values() if own.chosen for row in own.chosen.levels}

    def is_leading(self, row: SummaryRow) -> bool:
        """Whether it speaks for the other `levels` of its row."""
        return not row.together or row.arm.alpha == leading(self.manifest.alphas)

    def score_of(self, row: SummaryRow) -> float:
        """That of all its levels together. Lower is better, and one that is unknown comes last."""
        score = row.mean(self.quantities.of_levels[0].name)
        return math.inf if math.isnan(score) else score

    @cached_property
    def choices_in(self) -> dict[tuple[int, str, float], list[Choice]]:
        """By setting. A yardstick has none."""
        return grouped(self.choices, lambda choice: choice.setting)

    @cached_property
    def choice_of(self) -> dict[SummaryRow, Choice]:
        return {row: choice for choice in self.choices for row in choice.rows}

    @cached_property
    def recommended(self) -> set[SummaryRow]:
        rows = (row for choice in self.choices for row in choice.recommended)
        return {level for row in rows if self.is_leading(row) for level in row.levels}

    @cached_property
    def unmet(self) -> list[Choice]:
        """One for each setting in which no eligible method meets the study's requirements."""
        if not self.manifest.requirements:
            return []
        settings = (own for own in self.choices_in.values() if self.is_leading(own[0].rows[0]))
        failing = (own for own in settings if not any(choice.eligible for choice in own))
        return [min(own, key=lambda choice: choice.distance(choice.nearest)) for own in failing]

    @property
    def stamp(self) -> str:
        """Changes whenever a report of this analysis would."""
        state = self.manifest.model_dump_json().encode() + self.tally.done.tobytes()
        state += (self.tally.errors > 0).tobytes() + ascii(sorted(self.tally.messages)).encode()
        state += os.fsencode(as_argument(self.folder) if self.folder else "")  # as commands name it
        return hashlib.sha256(state).hexdigest()[:16]

    def yardstick(self, cell: int) -> int:
        """For a cell that has one seed, the cell with its rows dealt at random. Else the same."""
        own, factors = self.manifest.cells[cell], [cell.factors for cell in self.manifest.cells]
        return cell if evidence_of(own).repeated else factors.index(own.factors | {ORDER: SHUFFLED})

    def per_seed(self, quantity: str, row: SummaryRow) -> Floats:
        """In the order of the seeds, without those that have no value."""
        values = values_of(row, quantity, self.tally)
        return values[~np.isnan(values)]


def _across_cells(row: SummaryRow) -> tuple[str, str, float]:
    return row.arm.model, row.method, row.arm.alpha


def _most_alike(row: SummaryRow, others: list[SummaryRow]) -> list[SummaryRow]:
    """A test's power at one sample size counts if its size is right at that one."""
    factors = row.cell.factors.items()
    by_distance = grouped(others, lambda own: sum(own.cell.factors[k] != v for k, v in factors))
    return by_distance[min(by_distance)]


def repeated_draws(analysis: Analysis) -> str:
    """A notice, or nothing. A generator that always gives the same rows is a fixed data set."""
    for digests in analysis.tally.draws.values():
        drawn = digests[digests != 0]
        if 1 < (distinct := len(np.unique(drawn))) < len(drawn):
            return (
                f"The verdicts cannot be trusted, because {len(drawn):,} seeds drew only "
                f"{distinct:,} different data sets: let your generator draw from the `rng` that it "
                "is given, and not from one of its own."
            )
    for rows in grouped(analysis.rows, lambda row: row.arm.cell).values():
        # Without a random split, only the user's functions can make one seed differ from another.
        if rows[0].cell.sampling.is_random:
            continue
        values = (analysis.per_seed(name, row) for name in analysis.quantities for row in rows)
        enough = max(row.seeds for row in rows) >= FEWEST_SEEDS
        if enough and all((own == own[:1]).all() for own in values):
            return (
                "Every seed gave the same numbers, so the verdicts may rest on a single draw: "
                "check that your functions draw from the `rng` that they are given."
            )
    return ""


def read_analysis(folder: Path) -> Analysis:
    manifest = read_manifest(folder)
    return Analysis(manifest, Stopping(manifest, folder).tally, folder.absolute())
