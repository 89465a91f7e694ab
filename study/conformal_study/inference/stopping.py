"""How many seeds a study reports: a fixed number, or with `seeds = "auto"` as many as decide it."""

import math
from collections.abc import Iterator
from pathlib import Path

from ..core.arrays import Bools
from ..core.claims import EVERY_SEED, OVERALL
from ..store.manifest import Manifest
from ..store.results import read_batches, rewrite, stored_seeds
from ..tasks import TASKS
from .bounds import FEWEST_SEEDS
from .evidence.repeated_seeds import seeds_by_betting, within_reach
from .findings import Case, grouped
from .judging import cases_of
from .tally import Tally
from .verdict import INCONCLUSIVE, VIOLATED, as_share

_SURE_TO_RANK = 10  # times the fewest seeds on which a task ranks costs


def looks(most_seeds: int) -> Iterator[int]:
    """30, 38, 48, 60 and so on, each a quarter more, and last `most_seeds`."""
    seeds = FEWEST_SEEDS
    while seeds < most_seeds:
        yield seeds
        seeds = -(-5 * seeds // 4)
    yield most_seeds


def fewest_to_hold(manifest: Manifest) -> float:
    """Before so many seeds, no valid rule can say "holds" of a method that just keeps its word.

    Until then the seeds may all have missed a rare, total failure that is worth the tolerance.
    """
    needed: float = 0
    for case in cases_of(manifest, Tally(manifest)):
        claim = as_share(case.claim)
        room = claim.as_coverage(claim.target)
        if _is_awaited(manifest, case) and claim.tolerance < room:
            missed = math.log1p(-claim.tolerance / room)
            needed = max(needed, math.log(case.risk) / missed if missed else math.inf, FEWEST_SEEDS)
    return needed


def open_rows(manifest: Manifest, tally: Tally) -> int:
    """The rows of the summary whose verdict or promised claims more seeds may yet decide."""
    waiting: set[int] = set()
    cases = cases_of(manifest, tally)
    for case in cases:
        if case.position in waiting or not (
            case.readings.sums.seeds and _is_awaited(manifest, case)
        ):
            continue
        if _is_decidable(manifest, case) and case.judge().verdict == INCONCLUSIVE:
            waiting.add(case.position)
    return len(waiting | _unranked(manifest, tally, cases))


def _is_decidable(manifest: Manifest, case: Case) -> bool:
    """An estimator that fails too often keeps its bounds apart, however many seeds are run."""
    if case.kind != OVERALL:
        return within_reach(case, manifest.seeds)
    may_be_stuck = TASKS[manifest.task].measures and case.readings.failed and not case.claim.delta
    return not may_be_stuck or seeds_by_betting(case) <= manifest.seeds


def _unranked(manifest: Manifest, tally: Tally, cases: list[Case]) -> set[int]:
    """Rivals whose cost may yet be changed by a rare, dear seed. So may an estimator's figures."""
    enough = _SURE_TO_RANK * (task := TASKS[manifest.task]).fewest_to_rank
    if task.measures and tally.seeds < enough:
        return {arm for arm in range(len(manifest.arms)) if tally.succeeded(arm).any()}
    if tally.seeds >= enough or not (manifest.waits_for_advice and manifest.better):
        return set()
    promises = (own for own in cases if own.claim is own.arm.claims[0] and own.readings.sums.seeds)
    standing = (own for own in promises if own.judge().verdict != VIOLATED)
    rivals = grouped(standing, lambda own: (own.arm.setting, own.claim.aim)).values()
    return {case.position for own in rivals if len(own) > 1 for case in own}


def _is_awaited(manifest: Manifest, case: Case) -> bool:
    claims = case.arm.claims
    if case.claim.estimated or case.claim.sense == EVERY_SEED or not case.evidence.repeated:
        return False
    if case.claim.grouping == OVERALL:
        awaits_first = manifest.waits_for_advice or claims[-1].sense != EVERY_SEED
        return case.claim.promised or (case.claim is claims[0] and awaits_first)
    return case.claim.promised and manifest.waits_for_groups


class Stopping:
    """A study's tally, which takes in more seeds whenever a look leaves some rows open.

    Only the per-seed numbers decide where it stops, so that is the same in every run and reading.
    """

    def __init__(self, manifest: Manifest, folder: Path | None, repair: bool = False) -> None:
        self._manifest, self._folder, self._repair = manifest, folder, repair
        self._looks = list(looks(manifest.seeds)) if manifest.until_decided else [manifest.seeds]
        self.tally, self.open_rows = Tally(manifest), len(manifest.arms)
        self._extend()
        self.lacking()

    def lacking(self) -> Bools:
        """(arms, seeds): what must be run before the next look. Nothing, once the study stops."""
        while not (lacking := self.tally.lacking()).any() and self._looks:
            self.open_rows = open_rows(self._manifest, self.tally)
            if self.open_rows:
                self._extend()
            else:
                self._looks.clear()
        return lacking

    def _extend(self) -> None:
        added = range(self.tally.seeds, self._looks.pop(0))
        self.tally.extend(added.stop)
        if self._folder:
            for batch in read_batches(self._folder, self._manifest, added, self._repair):
                self.tally.add(batch)


def forget_failures(manifest: Manifest, folder: Path) -> bool:
    """Whether any were worth another try, among all stored seeds, asked for now or not."""
    tally, seeds = Tally(manifest), stored_seeds(folder)
    tally.extend(seeds.stop)
    for batch in read_batches(folder, manifest, seeds):
        tally.add(batch)
    arms = zip(manifest.arms, tally.worth_retrying(), strict=True)
    if failures := {arm.key: marks for arm, marks in arms if marks.any()}:
        rewrite(folder, manifest, failures)
    return bool(failures)
