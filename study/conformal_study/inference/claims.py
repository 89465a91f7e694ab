"""Every claim of a study with its verdict: one row for each arm, claim and group."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..core.claims import CLASS, OVERALL
from ..readers.labels import label_order
from ..store.manifest import ClaimRecord, Manifest
from .tally import Tally
from .verdict import (
    FAMILY_ERROR,
    INCONCLUSIVE,
    Evidence,
    Judgement,
    judge,
    judge_at_any_look,
    judge_long_run,
    least_spread,
    within_reach,
)

_COLUMNS = (
    *("claim", "group", "target", "coverage", "coverage_se", "promised", "verdict"),
    *("coverage_lower", "coverage_upper", "seeds_needed", "rows", "cell"),
)


@dataclass(frozen=True)
class _Case:
    """One claim about one group of rows, ready for the judge."""

    arm: int
    claim: ClaimRecord
    group: str
    evidence: Evidence
    floor: float
    rows: int  # test rows, over all seeds
    failed: int  # seeds


def judge_claims(manifest: Manifest, tally: Tally) -> pd.DataFrame:
    """The index gives each row's arm. An arm's first row is the one that the summary shows."""
    cases, rows = _all_cases(manifest, tally), []
    for case, error in cases:
        arm, claim, evidence = manifest.arms[case.arm], case.claim, case.evidence
        target, found = _judged(manifest, tally, case, error)
        standard_error = evidence.spread / math.sqrt(max(evidence.seeds, 1))
        rows.append(
            (
                *keys_of(manifest, case.arm).values(),
                *(claim.grouping, case.group, target, evidence.coverage, standard_error),
                *(claim.promised, found.verdict, found.lower, found.upper, found.seeds_needed),
                *(case.rows, arm.cell),
            )
        )
    arms = [case.arm for case, _ in cases]
    return pd.DataFrame(rows, arms, [*keys_of(manifest, 0), *_COLUMNS])


def open_rows(manifest: Manifest, tally: Tally) -> int:
    """The rows of the summary whose verdict or promised claims more seeds may yet decide."""
    waiting: set[int] = set()
    for case, error in _all_cases(manifest, tally):
        if (
            case.arm not in waiting
            and _is_awaited(manifest, case, error)
            and _judged(manifest, tally, case, error)[1].verdict == INCONCLUSIVE
        ):
            waiting.add(case.arm)
    return len(waiting)


def _is_awaited(manifest: Manifest, case: _Case, error: float) -> bool:
    arm, claim = manifest.arms[case.arm], case.claim
    if not case.evidence.seeds or manifest.cells[arm.cell].one_series:
        return False
    if claim.grouping == OVERALL:
        return claim is arm.claims[0]
    if not (claim.promised and manifest.waits_for_groups):
        return False
    return within_reach(
        case.evidence, claim.target, manifest.tolerance, case.floor, error, manifest.seeds
    )


def _all_cases(manifest: Manifest, tally: Tally) -> list[tuple[_Case, float]]:
    """Each with its share of the risk.

    The summary's verdicts share one error rate and all others another, so that the number of
    classes cannot change an overall verdict.
    """
    cases = [case for arm in range(len(manifest.arms)) for case in _cases(manifest, tally, arm)]
    families = len(manifest.arms), len(cases) - len(manifest.arms)
    return [
        (case, FAMILY_ERROR / families[case.claim is not manifest.arms[case.arm].claims[0]])
        for case in cases
    ]


def _judged(manifest: Manifest, tally: Tally, case: _Case, error: float) -> tuple[float, Judgement]:
    """The target and the verdict. A long-run claim's target is the mean of the seeds' bounds."""
    failed = case.failed
    if case.claim.long_run:
        coverage, bounds = (
            tally.metrics[name][case.arm] for name in ("coverage", "long_run_bound")
        )
        ran = ~np.isnan(coverage)
        target = float(bounds[ran].mean()) if ran.any() else case.claim.target
        return target, judge_long_run(coverage[ran], bounds[ran], failed)
    if manifest.cells[manifest.arms[case.arm].cell].one_series:
        return case.claim.target, Judgement(INCONCLUSIVE)  # and more seeds would not help
    target = case.claim.target
    if manifest.until_decided and case.claim.grouping == OVERALL:
        coverage = tally.metrics["coverage"][case.arm]
        shares = coverage[~np.isnan(coverage)]
        return target, judge_at_any_look(shares, failed, target, manifest.tolerance, error)
    return target, judge(case.evidence, failed, target, manifest.tolerance, case.floor, error)


def keys_of(manifest: Manifest, arm: int) -> dict[str, Any]:
    """The first columns of every table."""
    own = manifest.arms[arm]
    keys = {"model": own.model, "method": own.method, "alpha": own.alpha}
    return manifest.cells[own.cell].factors | keys


def _cases(manifest: Manifest, tally: Tally, position: int) -> Iterator[_Case]:
    """A group that no test row belongs to has no case."""
    arm, sums = manifest.arms[position], tally.by_group(position)
    cell, coverage = manifest.cells[arm.cell], tally.metrics["coverage"][position]
    overall = Evidence.of_shares(coverage[~np.isnan(coverage)])
    failed = int(np.count_nonzero(tally.errors[position]))
    for claim in arm.claims:
        if claim.grouping == OVERALL:
            floor = least_spread(arm.alpha, cell.n_calibration, cell.n_test)
            rows = int(tally.by_size[position].sum())
            yield _Case(position, claim, "", overall, floor, rows, failed)
            continue
        names = [name for grouping, name in sums if grouping == claim.grouping]
        if claim.grouping == CLASS:
            names.sort(key=lambda name: (label_order(name), name))
        for name in names:
            *counts, calibrating = sums[claim.grouping, name].tolist()
            if (evidence := Evidence(overall.seeds, *counts)).occurring:
                n, m = calibrating / evidence.seeds, evidence.m / evidence.seeds
                floor = least_spread(arm.alpha, n, m)
                yield _Case(position, claim, name, evidence, floor, int(evidence.m), failed)
