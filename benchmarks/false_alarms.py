"""How often two halves of one file fail the check on a second file."""

import warnings

import conformal_study as cs
import joblib
import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import softmax

RUNS, ROWS, ALLOWED = 30_000, 2100, 0.001


def outputs():
    """Probabilities of four classes, one of them rare, and errors that are alike within an id."""
    rng, person = np.random.default_rng(0), np.arange(ROWS) // 7
    p = softmax(2 * rng.standard_normal((ROWS, 4)) + [0, 0, 0, -3], axis=1)
    kind = (p.cumsum(axis=1)[:, :-1] <= rng.random((ROWS, 1))).sum(axis=1)
    y = rng.standard_normal(ROWS)[person] + 0.3 * rng.standard_normal(ROWS)
    site = rng.choice(3, ROWS, p=[0.7, 0.2, 0.1])
    return pd.DataFrame(p).add_prefix("p").assign(kind=kind, site=site, y=y, guess=0.0, id=person)


FILE = outputs()
SETS = "probabilities", ["p0", "p1", "p2", "p3", "kind", "site"], {"label": "kind"}
INTERVALS = "predictions", ["y", "guess"], {"label": "y", "point": "guess"}
WITH_ID = "predictions", ["y", "guess", "id"], INTERVALS[2]
FORMS = ["lac", "aps", "lac-pac", "lac-classwise", "lac-mondrian"]
# Each with the number of rows that stay together, and the study's keys.
CASES = {
    "`absolute` alone": (INTERVALS, 1, {"methods": "absolute"}),
    "`lac`, `aps` and three forms: 12 claims": (SETS, 1, {"methods": FORMS, "by": "site"}),
    "`absolute`, with 7 rows to an id and each id in one half": (
        WITH_ID,
        7,
        {"methods": "absolute"},
    ),
}


def fails(case, run):
    """Whether the check fails, and whether it does so without a word on repeated ids."""
    (key, columns, keys), together, settings = case
    turn = np.random.default_rng(run).permutation(ROWS // together)[np.arange(ROWS) // together]
    first = turn < ROWS // together // 2
    data = {key: FILE.loc[first, columns], "test_file": FILE.loc[~first, columns], **keys}
    with warnings.catch_warnings(action="ignore"):
        study = cs.Study(data=data, alpha=0.1, seeds=1, root_seed=run, **settings)
        results = cs.run(study, jobs=1)
    failed = (results.claims.verdict == "violated").any()
    return failed, failed and "chance could explain it" not in repr(results)


def main():
    print(f"| The study | Failed, of {RUNS:,} runs | With no word on ids |\n|---|---|---|")
    too_often = False
    for name, case in CASES.items():
        runs = joblib.Parallel(-1)(joblib.delayed(fails)(case, run) for run in range(RUNS))
        failed, unexplained = np.sum(runs, axis=0)
        print(f"| {name} | {failed:,} | {unexplained:,} |", flush=True)
        too_often |= stats.binom.sf(unexplained - 1, RUNS, ALLOWED) < 0.01
    if too_often:
        raise SystemExit(f"Clearly more than {ALLOWED:.1%} of the runs failed.")


if __name__ == "__main__":
    main()
