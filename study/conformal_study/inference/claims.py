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


def judge_claims(manifest: Manifest, tally: Tally) -> pd.DataFrame:
    """The index gives each row's arm. An arm's first row is the one that the summary shows."""
    cases = [case for arm in range(len(manifest.arms)) for case in _cases(manifest, tally, arm)]
    failed = np.count_nonzero(tally.errors, axis=1).tolist()
    # The summary's verdicts share one error rate and all others another, so that the number of
    # classes cannot change an overall verdict.
    families = len(manifest.arms), len(cases) - len(manifest.arms)
    rows = []
    for case in cases:
        arm, claim, evidence = manifest.arms[case.arm], case.claim, case.evidence
        error = FAMILY_ERROR / families[claim is not arm.claims[0]]
        target, found = _judged(manifest, tally, case, failed[case.arm], error)
        standard_error = evidence.spread / math.sqrt(max(evidence.seeds, 1))
        rows.append(
            (
                *keys_of(manifest, case.arm).values(),
                *(claim.grouping, case.group, target, evidence.coverage, standard_error),
                *(claim.promised, found.verdict, found.lower, found.upper, found.seeds_needed),
                *(case.rows, arm.cell),
            )
        )
    return pd.DataFrame(rows, [case.arm for case in cases], [*keys_of(manifest, 0), *_COLUMNS])


def open_rows(manifest: Manifest, tally: Tally) -> int:
    """The inconclusive rows of the summary, but for those that more seeds cannot decide."""
    count, error = 0, FAMILY_ERROR / len(manifest.arms)
    for position, arm in enumerate(manifest.arms):
        case = next(_cases(manifest, tally, position))
        if case.evidence.seeds and not manifest.cells[arm.cell].one_series:
            failed = int(np.count_nonzero(tally.errors[position]))
            count += _judged(manifest, tally, case, failed, error)[1].verdict == INCONCLUSIVE
    return count


def _judged(
    manifest: Manifest, tally: Tally, case: _Case, failed: int, error: float
) -> tuple[float, Judgement]:
    """The target and the verdict. A long-run claim's target is the mean of the seeds' bounds."""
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
    if manifest.until_decided and case.claim is manifest.arms[case.arm].claims[0]:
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
    for claim in arm.claims:
        if claim.grouping == OVERALL:
            floor = least_spread(arm.alpha, cell.n_calibration, cell.n_test)
            yield _Case(position, claim, "", overall, floor, int(tally.by_size[position].sum()))
            continue
        names = [name for grouping, name in sums if grouping == claim.grouping]
        if claim.grouping == CLASS:
            names.sort(key=lambda name: (label_order(name), name))
        for name in names:
            *counts, calibrating = sums[claim.grouping, name].tolist()
            if (evidence := Evidence(overall.seeds, *counts)).occurring:
                n, m = calibrating / evidence.seeds, evidence.m / evidence.seeds
                floor = least_spread(arm.alpha, n, m)
                yield _Case(position, claim, name, evidence, floor, int(evidence.m))
