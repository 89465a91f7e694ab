"""How often a study of a file says something of new data that is false, over many fresh files."""

import warnings
from functools import partial

import conformal_study as cs
import joblib
import numpy as np
import pandas as pd
from scipy.special import softmax

FILES, ROWS, SEEDS, CLASSES, ALLOWED = 200, 2100, 500, 4, 0.05


def subgroups(rng, rows_each, ratio=1.0):
    """Five subgroups. The errors of the first are `ratio` times as large as the others'."""
    person = np.arange(ROWS) // rows_each
    subgroup, own = rng.integers(5, size=ROWS)[person], rng.standard_normal(ROWS)[person]
    y = (own + 0.3 * rng.standard_normal(ROWS)) * np.where(subgroup == 0, ratio, 1)
    frame = pd.DataFrame({"y": y, "guess": 0.0, "g": subgroup, "id": person})
    data = {"predictions": frame, "label": "y", "point": "guess"}
    claims = study(data=data, by="g", methods="absolute").claims.query("claim == 'g'")
    return (claims.verdict == "violated").any(), (claims.population_verdict == "violated").any()


def favouring(p, first):
    """The classes are alike, so a score that favours two is as good as one for the other two."""
    return -p * np.where(np.arange(CLASSES) // 2 == first, 2, 1)


def scores(rng, rows_each, methods):
    person = np.arange(ROWS) // rows_each
    logits = 2 * rng.standard_normal((ROWS, CLASSES))[person]
    p = softmax(logits + 0.3 * rng.standard_normal((ROWS, CLASSES)), axis=1)
    y = (p.cumsum(axis=1)[:, :-1] <= rng.random((ROWS, 1))[person]).sum(axis=1)
    frame = pd.DataFrame(p).add_prefix("p")
    data = {"probabilities": frame.assign(y=y, id=person), "label": "y", "columns": list(frame)}
    # There is no comparison where one of the two is violated, as a plain score can be on groups.
    gap = study(data=data, methods=methods).comparisons.query("metric == 'avgC'")
    return (gap.lower * gap.upper > 0).any(), (
        gap.population_lower * gap.population_upper > 0
    ).any()


def study(**settings):
    with warnings.catch_warnings(action="ignore"):
        return cs.run(cs.Study(alpha=0.1, seeds=SEEDS, **settings), jobs=1)


EQUAL = [{"score": favouring, "first": first} for first in (0, 1)]
FALSE = {
    "A column of noise has a violated subgroup": partial(subgroups, rows_each=1),
    "The same, constant within an id of 7 rows": partial(subgroups, rows_each=7),
    "One of two equally good scores is better": partial(scores, rows_each=1, methods=EQUAL),
    "The same, with an id of 7 rows": partial(scores, rows_each=7, methods=EQUAL),
}
TRUE = {
    "A subgroup with 1.3 times the errors is violated": partial(subgroups, rows_each=1, ratio=1.3),
    "`lac` and `aps` differ in size": partial(scores, rows_each=1, methods=["lac", "aps"]),
}


def main():
    print("| The study says | That is | For the file | For new data |\n" + "|---" * 4 + "|")
    too_often = False
    for name, case in (FALSE | TRUE).items():
        calls = (joblib.delayed(case)(np.random.default_rng(file)) for file in range(FILES))
        of_file, of_population = np.mean(joblib.Parallel(-1)(calls), axis=0)
        truth = "false" if name in FALSE else "true"
        print(f"| {name} | {truth} | {of_file:.1%} | {of_population:.1%} |", flush=True)
        too_often |= name in FALSE and of_population > ALLOWED
    if too_often:
        raise SystemExit(f"A false statement was made of more than {ALLOWED:.0%} of the files.")


if __name__ == "__main__":
    main()
