"""How often the advice names a method or a model that is clearly worse, over many fresh studies."""

import warnings

import conformal_study as cs
import joblib
import numpy as np
import pandas as pd
from scipy.special import softmax

STUDIES = 200


def summary(**settings):
    with warnings.catch_warnings(action="ignore"):
        return cs.run(cs.Study(alpha=0.1, **settings), jobs=1).summary.set_index("method")


def larger_sets(seed):
    rng = np.random.default_rng(seed)
    p = softmax(2 * rng.standard_normal((500, 4)), axis=1)
    y = (p.cumsum(axis=1)[:, :-1] <= rng.random((500, 1))).sum(axis=1)
    methods = ["aps", "raps", "saps", "margin", "lac"]
    return summary(
        data={"probabilities": p, "label": y}, methods=methods, seeds=200
    ).recommended.aps


def one_width(seed):
    rng = np.random.default_rng(seed)
    guess = rng.uniform(0.2, 5, 2000)
    frame = pd.DataFrame({"guess": guess, "y": rng.normal(guess, guess)})
    data = {"predictions": frame, "label": "y"}
    return summary(data=data, methods="absolute", seeds=200).recommended.absolute


def steady_errors(seed):
    rng = np.random.default_rng(seed)
    guess = rng.uniform(0.2, 5, 2000)
    data = {"predictions": pd.DataFrame({"guess": guess, "y": rng.normal(guess)}), "label": "y"}
    return not summary(data=data, methods="absolute", seeds=200).recommended.absolute


def noisier_model(seed):
    rng = np.random.default_rng(seed)
    signal = rng.normal(0, 10, 1000)
    frame = pd.DataFrame(
        {"y": rng.normal(signal), "poor": rng.normal(signal, 0.66), "good": signal}
    )
    data, grid = {"predictions": frame, "label": "y"}, {"data.point": ["poor", "good"]}
    return summary(data=data, grid=grid, methods="absolute", seeds=200).chosen.iloc[0]


def gambler(data, alpha):
    return {"right": 1, "cost": 0.5 + 1000 * (data < 0.005)}


def steady(data, alpha):
    return {"right": 1, "cost": 1}


def dear_seed(seed):
    promise = {"quantity": "right", "at_least": 0.5}
    return summary(
        task="experiment",
        root_seed=seed,
        data={"source": lambda rng: rng.random()},
        methods=[
            {"name": own, "label": own.__name__, "promise": promise} for own in (gambler, steady)
        ],
        metrics={"name": "cost", "better": "lower"},
    ).recommended.gambler


CASES = {
    "recommends `aps` among five methods on 500 rows, though `lac` is smaller": larger_sets,
    "recommends `absolute` where the errors grow with the prediction": one_width,
    "does not recommend it where they do not": steady_errors,
    "chooses the first of two models, whose errors are a fifth larger": noisier_model,
    "recommends a method that costs half as much, but 1,000 in one seed of 200": dear_seed,
}


def main():
    print(f"| The advice | Of {STUDIES} studies |\n|---|---|")
    for name, case in CASES.items():
        share = np.mean(joblib.Parallel(-1)(map(joblib.delayed(case), range(STUDIES))))
        print(f"| {name} | {share:.1%} |", flush=True)


if __name__ == "__main__":
    main()
