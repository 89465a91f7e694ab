"""Time four interval methods beside MAPIE, after checking that both give the same numbers."""

import sys
import warnings
from functools import partial
from pathlib import Path

import conformal_study as cs
import numpy as np
import pandas as pd
from conformal_study.core.draw import Sizes
from conformal_study.core.sampling import Sampling
from conformal_study.core.streams import Streams
from conformal_study.methods.refitting import fold_of_rows
from conformal_study.sources.generators import least_squares
from conformal_study.splits.dealing import dealer, shuffled
from mapie.conformity_scores import AbsoluteConformityScore
from mapie.regression import CrossConformalRegressor, TimeSeriesRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit
from threadpoolctl import threadpool_limits
from timing import in_turns, processor_seconds, use_one_core

sys.path.insert(0, str(Path(__file__).parent.parent / "examples"))
import adapters

ALPHAS = [0.05, 0.1, 0.2]
RNG = np.random.default_rng(0)
PREDICTIONS = RNG.standard_normal(10_000)
LABELS = PREDICTIONS + RNG.standard_normal(10_000)
N, STEPS = 200, 2000


def ours(seeds, **settings):
    """Coverage and width: (seeds, alphas, 2)."""
    study = cs.Study(**{"seeds": seeds, "alpha": 0.1, **settings})
    found = cs.run(study, jobs=1).replications.query("cell == 0")
    return found[["coverage", "width"]].to_numpy().reshape(len(study.alpha), -1, 2).swapaxes(0, 1)


def measured(bounds, y):
    """From bounds (rows, 2, alphas) to (alphas, 2)."""
    lower, upper = bounds[:, 0].T, bounds[:, 1].T
    return np.column_stack(
        [((lower <= y) & (y <= upper)).mean(axis=1), (upper - lower).mean(axis=1)]
    )


def mapie_saved(seed):
    cal, test = np.split(shuffled(len(LABELS), Streams(0, seed)), 2)
    bounds = adapters.mapie_intervals(PREDICTIONS[cal], LABELS[cal], PREDICTIONS[test], 0.1)
    return measured(bounds[..., None], LABELS[test])


def mapie_cv_plus(seed):
    source, streams = least_squares(rows=2000), Streams(0, seed)
    split = dealer(source, Sampling(), lambda rows: Sizes(800, 200, 1000))
    draw = split.deal(source.make(split.sizes, streams), [streams])
    folds, levels = PredefinedSplit(fold_of_rows(draw, 10)), [1 - alpha for alpha in ALPHAS]
    model = CrossConformalRegressor(LinearRegression(), confidence_level=levels, cv=folds)
    model.fit_conformalize(draw.known.x, draw.known.y)
    return measured(model.predict_interval(draw.dealt.x[1000:])[1], draw.y_test[0])


def mapie_aci(seed):
    x, y, bounds = PREDICTIONS[: N + STEPS, None], LABELS[: N + STEPS], []
    score, estimator = AbsoluteConformityScore(sym=True), adapters.PassthroughRegressor().fit(None)
    model = TimeSeriesRegressor(estimator, method="aci", cv="prefit", conformity_score=score)
    model.fit(x[:N], y[:N])
    for step in (slice(t, t + 1) for t in range(N, N + STEPS)):
        bounds.append(model.predict(x[step], confidence_level=0.9, allow_infinite_bounds=True)[1])
        model.adapt_conformal_inference(x[step], y[step], gamma=0.005)
        model.update(x[step], y[step])
    return measured(np.concatenate(bounds), y[N:])


SERIES = {"t": np.arange(N + STEPS), "p": PREDICTIONS[: N + STEPS], "y": LABELS[: N + STEPS]}


def overlapping(rows=2000):
    """Three columns of six values, all of which change the noise."""
    frame = pd.DataFrame(RNG.integers(6, size=(rows, 3)), columns=BY)
    sd = 1 + 2 * (frame["first"] == 0) + (frame.second == 0) + 0.2 * frame.third
    return frame.assign(p=0.0, y=RNG.normal(0, sd))


BY = ["first", "second", "third"]
OVERLAPPING = overlapping()


def mapie_conditional(seed):
    cal, test = np.split(shuffled(len(OVERLAPPING), Streams(0, seed)), 2)
    p, y = OVERLAPPING.p.to_numpy(), OVERLAPPING.y.to_numpy()
    x = pd.get_dummies(OVERLAPPING[BY], columns=BY).to_numpy(float)
    bounds = adapters.mapie_conditional(p[cal], y[cal], p[test], 0.1, x[cal], x[test])
    return measured(bounds[..., None], y[test])


def cases():
    """The work, our study and its seeds, and one seed of MAPIE's and how many it runs."""
    saved = {"methods": "absolute", "data": {"predictions": PREDICTIONS, "label": LABELS}}
    yield "saved predictions, 10,000 rows, `absolute`", saved, 1000, mapie_saved, 200
    cv = {"methods": "cv+", "alpha": ALPHAS, "split": {"test": 1000}}
    cv["data"] = {"source": "least-squares", "rows": 2000}
    yield "`cv+`, 10 folds, `linear`, 1,000 and 1,000 rows, three alphas", cv, 20, mapie_cv_plus, 8
    aci = {"methods": "absolute-aci", "split": {"time": "t", "calibration": N}}
    aci["data"] = {"predictions": pd.DataFrame(SERIES), "label": "y"}
    yield "`absolute-aci`, 2,000 steps", aci, 50, mapie_aci, 1
    both = {"methods": "absolute-conditional", "by": BY}
    both["data"] = {"predictions": OVERLAPPING, "label": "y", "point": "p"}
    work = "`absolute-conditional`, three columns of six values, 1,000 and 1,000 rows"
    yield work, both, 50, mapie_conditional, 2


def main(rounds=3):
    print("| Work | Ours, ms a seed | MAPIE |\n|---|---|---|")
    for work, settings, seeds, theirs, their_seeds in cases():
        # For a few rows, MAPIE's conditional threshold lies above the exact solution.
        rtol = 5e-3 if theirs is mapie_conditional else 1e-9
        np.testing.assert_allclose(ours(1, **settings)[0], theirs(0), rtol=rtol, err_msg=work)

        def mapie(theirs=theirs, count=their_seeds):
            return [theirs(seed) for seed in range(count)]

        sides = partial(ours, seeds, **settings), mapie
        times = in_turns(rounds, *(partial(processor_seconds, side) for side in sides))
        own, other = 1000 * times / [seeds, their_seeds]
        print(f"| {work} | {own:.3g} | {other:,.4g} ({other / own:.1f}×) |", flush=True)


if __name__ == "__main__":
    use_one_core()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
