"""How often two parts of one file fail the check on a second file."""

import warnings

import conformal_study as cs
import joblib
import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import softmax

RUNS, ROWS, ALLOWED = 10_000, 2100, 0.001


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
GROUPS = {"methods": "absolute-hierarchical"}
# Each with the rows that stay together, the second file's share of them, and the study's keys.
CASES = {
    "`absolute` alone": (INTERVALS, 1, 0.5, {"methods": "absolute"}),
    "`lac`, `aps` and three forms: 12 claims": (SETS, 1, 0.5, {"methods": FORMS, "by": "site"}),
    "`absolute-hierarchical`, with 150 groups in each file": (WITH_ID, 7, 0.5, GROUPS),
    "the same, with 285 groups and 15": (WITH_ID, 7, 0.05, GROUPS),
}


def fails(case, run):
    (key, columns, keys), together, share, settings = case
    turn = np.random.default_rng(run).permutation(ROWS // together)[np.arange(ROWS) // together]
    first = turn >= round(share * ROWS / together)
    data = {key: FILE.loc[first, columns], "test_file": FILE.loc[~first, columns], **keys}
    with warnings.catch_warnings(action="ignore"):
        study = cs.Study(data=data, alpha=0.1, seeds=1, root_seed=run, **settings)
        return (cs.run(study, jobs=1).claims.verdict == "violated").any()


def main():
    print(f"| The study | Failed, of {RUNS:,} runs |\n|---|---|")
    too_often = False
    for name, case in CASES.items():
        runs = joblib.Parallel(-1)(joblib.delayed(fails)(case, run) for run in range(RUNS))
        print(f"| {name} | {sum(runs):,} |", flush=True)
        too_often |= stats.binom.sf(sum(runs) - 1, RUNS, ALLOWED) < 0.01
    if too_often:
        raise SystemExit(f"Clearly more than {ALLOWED:.1%} of the runs failed.")


if __name__ == "__main__":
    main()
