"""A finished simulation: repeated seeds, of which no more can be run here."""

import math
from dataclasses import replace

from ...core.estimates import REPETITIONS
from ..findings import Case
from ..verdict import INCONCLUSIVE, Judgement
from .repeated_seeds import RepeatedSeeds, seeds_by_betting


class FinishedSimulation(RepeatedSeeds):
    seed_name = "repetition"
    can_run_more = False

    @property
    def most_seeds(self) -> float:
        return self.cell.facts[REPETITIONS]

    def judge(self, case: Case) -> Judgement:
        """Its bounds stay valid if repetitions are added until they decide."""
        found = super().judge(case)
        needed = seeds_by_betting(case) if found.verdict == INCONCLUSIVE else math.inf
        return replace(found, seeds_needed=needed) if needed < math.inf else found
